package pin

import (
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/nomadjob"
)

var (
	otherToolsHCL = lazyregexp.New(`(?:^|[/.])(?:terragrunt|docker-bake|pkr|pkrvars|lock|tftest|tflint|vars)\.hcl$`)
	// jobTemplate matches the actions of Levant and Nomad Pack.
	jobTemplate = lazyregexp.New(`\[\[-? *[.$\w]`)
)

// mayBeJob is true of the name of a file that may hold a Nomad job in HCL.
func mayBeJob(name string) bool { return nomadjob.IsHCL(name) && !otherToolsHCL.MatchString(name) }

// isNoJob is true of a file with such a name that holds other HCL, or a template of a job.
func (s *search) isNoJob() bool {
	return mayBeJob(s.name) && (!nomadjob.HoldsJob(s.data) || jobTemplate.Match(s.data))
}

// readsJobs lets an image rule read job files. Under version: it reads only those that files: names.
func (r *rule) readsJobs() {
	reads := r.reads
	r.reads = func(name string) bool {
		return reads(name) || mayBeJob(name) && (r.namesFiles() || !r.own && !isInstalled(name))
	}
}

// inJobs visits the blocks of a type, however deep in a job they are.
func inJobs(root value, blockType string, visit func(block value)) {
	root.get("job").walk(func(v value) bool {
		if v.key == blockType {
			for _, block := range blocks(v) {
				visit(block)
			}
		}
		return v.key != blockType
	})
}

// written follows var.NAME and local.NAME to the value that the same file gives them.
func written(root, v value) value {
	if given, found := definition(root, v.text(), v); found && v.isExpression() {
		return given
	}
	return v
}

// definition returns the one value that a file gives to var.NAME or local.NAME. A marker on the line of its use counts for it.
func definition(root value, reference string, use value) (given value, found bool) {
	var candidates []value
	if name, ok := strings.CutPrefix(reference, "var."); ok {
		for _, variable := range blocks(root, "variable", name) {
			candidates = append(candidates, variable.get("default"))
		}
		candidates = append(candidates, blocks(root, "variables", name)...)
	} else if name, ok := strings.CutPrefix(reference, "local."); ok {
		candidates = blocks(root, "locals", name)
	}
	if len(candidates) != 1 || candidates[0].node == nil {
		return value{}, false
	}
	given = candidates[0]
	given.useLine = use.node.Line
	return given, true
}

// variableUse matches var.NAME and local.NAME, with the image before it where it is all of that image's tag.
var variableUse = lazyregexp.New(`"([^"\s$]+):\$\{ *((?:var|local)\.[\w-]+) *\}"|\b((?:var|local)\.[\w-]+)`)

// taskImages finds the image in each task's config.
func (s *search) taskImages(root value) {
	inJobs(root, "config", func(config value) {
		image := written(root, config.get("image"))
		if tag, found := s.tagInVariable(root, image); found {
			s.add(tag, imageTag)
		} else {
			s.imageReference(image)
		}
	})
}

// tagInVariable follows "IMAGE:${var.NAME}" to the variable's value, unless moving that would change something else too.
func (s *search) tagInVariable(root, image value) (tag value, found bool) {
	own := variableUse.FindStringSubmatch(`"` + image.text() + `"`)
	if own == nil || !s.isImage(own[1]) {
		return value{}, false
	}
	for _, use := range variableUse.FindAllStringSubmatch(string(s.data), -1) {
		if use[2]+use[3] == own[2] && !s.isImage(use[1]) {
			return value{}, false
		}
	}
	return definition(root, own[2], image)
}

// jobArtifacts finds the ref of each artifact, in a job's HCL or its JSON.
func (s *search) jobArtifacts(root value) {
	if mayBeJob(s.name) {
		inJobs(root, "artifact", func(artifact value) {
			s.artifact(written(root, artifact.get("source")), blocks(artifact.get("options"))[0])
		})
		return
	}
	for _, groups := range []value{root.get("Job", "TaskGroups"), root.get("TaskGroups")} {
		for _, group := range groups.items() {
			for _, task := range group.get("Tasks").items() {
				for _, artifact := range task.get("Artifacts").items() {
					s.artifact(artifact.get("GetterSource"), artifact.get("GetterOptions"))
				}
			}
		}
	}
}

func (s *search) artifact(source, options value) {
	want := address(s.rule.Source)
	url, _, _ := strings.Cut(source.text(), "?")
	inURL, isFile := refInURL(source.text(), want, s.run.tag)
	switch ref := options.get("ref"); {
	case ref.node != nil && inRepository(address(url), want):
		s.addRef(ref, 0, len(ref.text()), gitRef)
	case isFile && !refParameter.MatchString(source.text()):
		s.addURL(source, inURL, options.get("checksum").node != nil || strings.Contains(source.text(), "checksum="))
	default:
		s.remoteBase(source, want)
	}
}
