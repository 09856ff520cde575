package pin

import (
	"regexp"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Rules is a list of pin rules, ready to run. It is safe for concurrent use.
type Rules struct {
	list []*rule
	// own is set for the rules under version:. A golden's hash depends on every place that they find,
	// so they must never find more, or less, than they did when golden format 1 was fixed.
	own        bool
	repository Repository
}

type rule struct {
	schema.Pin
	index int
	own   bool // as in Rules
	// reads tells from its path whether a file of this rule's globs can hold a pin.
	reads func(name string) bool
	// mentioned is true of every file that holds a pin, given in lower case. Other files are not parsed.
	mentioned func(lower []byte) bool
	// names finds the producer in a file that cannot be parsed. It is nil where the rule itself names the files.
	names *regexp.Regexp
	// finders each search one document. There are none for match, which searches text.
	finders []finder
	path    manifest.Path
	match   *regexp.Regexp
}

type finder func(*search, value)

// Compile prepares the rules under pins:, which schema has validated. The error is a diag.List.
func Compile(pins []schema.Pin) (*Rules, error) { return compileAll(pins, false) }

// CompileOwn is Compile for the rules under version:, which know fewer kinds of file and fewer spellings.
func CompileOwn(pins []schema.Pin) (*Rules, error) { return compileAll(pins, true) }

func compileAll(pins []schema.Pin, own bool) (*Rules, error) {
	rules := &Rules{own: own}
	var problems diag.List
	for i, pin := range pins {
		r, err := compileRule(pin, i, own)
		if err != nil {
			problems.Add(pin.At(""), "value", err.Error(), "write the rule as docs/pins.md shows")
		}
		rules.list = append(rules.list, r)
	}
	return rules, problems.Err()
}

func compileRule(pin schema.Pin, index int, own bool) (r *rule, err error) {
	r = &rule{Pin: pin, index: index, own: own, reads: func(string) bool { return true }, mentioned: func([]byte) bool { return true }}
	switch {
	case pin.Key != "":
		r.lookFor(pin.Key, IsWorkflowOrAction, (*search).keys)
	case pin.Uses != "":
		r.lookFor(pin.Uses, IsWorkflowOrAction, (*search).uses)
	case pin.Chart != "":
		r.lookFor(pin.Chart, r.isManifest, (*search).charts)
		r.inConsumers(mentionsChart(pin.Chart), isTerraform, (*search).ociCharts, (*search).terraformCharts)
	case pin.Source != "":
		name := withoutHost(address(pin.Source))
		r.lookFor(name, r.isManifest, (*search).sources)
		r.inConsumers(mentionsSource(name), func(file string) bool { return isTerraform(file) || isDockerfile(file) || mayBeJob(file) },
			(*search).generatorRevisions, (*search).terraformModules, (*search).fileURLs, (*search).jobArtifacts)
	case pin.Image != "":
		name := withoutHost(imageName(pin.Image))
		r.lookFor(name, r.isManifest, (*search).images)
		r.inConsumers(mentionsImage(name), func(file string) bool { return IsWorkflowOrAction(file) || isDockerfile(file) },
			(*search).workflowImages)
		r.readsJobs()
	case pin.Match != "":
		r.match, err = compileMatch(pin.Match)
	default:
		r.path, err = manifest.ParsePath(pin.Path)
		r.finders = []finder{(*search).paths}
	}
	return r, err
}

func (r *rule) lookFor(name string, reads func(string) bool, find finder) {
	r.reads, r.finders, r.mentioned = reads, []finder{find}, mentionsBase(name)
	r.names = regexp.MustCompile(`(?i)(?:^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `(?:$|[^\w-])`)
}

// inConsumers adds the kinds of file and the spellings that only the rules under pins: know.
func (r *rule) inConsumers(mentioned func([]byte) bool, alsoReads func(string) bool, finders ...finder) {
	if r.own {
		return
	}
	r.mentioned, r.finders = mentioned, append(r.finders, finders...)
	r.reads = func(name string) bool {
		return r.isManifest(name) || alsoReads(name) && (r.namesFiles() || !isInstalled(name))
	}
}

func (r *rule) find(s *search, root value) {
	for _, find := range r.finders {
		find(s, root)
	}
}

// knowsSyntaxOf is true of the rules that read a file in its own language. The others take any file for YAML.
func (r *rule) knowsSyntaxOf(name string) bool {
	return r.findsInObjects() || r.Image != "" && mayBeJob(name)
}

// findsInObjects is true of the rules that know Kubernetes objects, and so can follow a patch to its object.
func (r *rule) findsInObjects() bool { return !r.own && r.Chart+r.Source+r.Image != "" }
