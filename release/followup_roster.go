package release

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/local"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/schema"
)

// stop is one consumer's branch or folder, which is read once for all its tasks.
type stop struct {
	name       string
	folder     local.Folder
	repository forge.Repository // only its name, unless discovered
	discovered bool
	forge      forge.Forge
	branch     string
	tasks      []task
}

// task is one component's business with a consumer.
type task struct {
	*product
	entry schema.Consumer
	prune bool
}

// roster is who a run visits.
type roster struct {
	Audience
	stops    []*stop
	byKey    map[string]*stop
	found    map[[2]string][]forge.Repository // by organisation and topic
	failures []Consumer
	warnings diag.List
}

// entries is a unit's downstream, and the producer itself if a sibling depends on the unit.
func (a Audience) entries(unit *schema.Config) []schema.Consumer {
	switch {
	case a.Local != "":
		return []schema.Consumer{{Dir: a.Local}}
	case a.Producer != forge.Repo{} && a.hasDependentSibling(unit):
		return append(slices.Clip(unit.Downstream), schema.Consumer{Repo: a.Producer.String()})
	}
	return unit.Downstream
}

func (a Audience) hasDependentSibling(unit *schema.Config) bool {
	rules, err := pin.Compile(unit.Pins)
	if unit.Chart == "" || err != nil {
		return false
	}
	charts := pin.Files{}
	for _, sibling := range a.Config.Units() {
		if name := path.Join(sibling.Folder, "Chart.yaml"); sibling != unit {
			charts[name], _ = os.ReadFile(filepath.Join(a.Config.Dir, name)) // a sibling that is no chart depends on none
		}
	}
	return len(rules.Find(charts, unit.Release.Tag).Pins) > 0
}

func sameConsumer(a, b string) bool {
	return strings.EqualFold(path.Clean(filepath.ToSlash(a)), path.Clean(filepath.ToSlash(b)))
}

func (a Audience) selects(name string) bool {
	return len(a.Only) == 0 || slices.ContainsFunc(a.Only, func(only string) bool { return sameConsumer(only, name) })
}

// onlyListed reports whether Only names nothing that would have to be discovered.
func (a Audience) onlyListed(unit *schema.Config) bool {
	return len(a.Only) > 0 && !slices.ContainsFunc(a.Only, func(only string) bool {
		return !slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool { return sameConsumer(only, entry.Repo+entry.Dir) })
	})
}

func (a Audience) roster(ctx context.Context, products []*product, prune []string) (*roster, error) {
	r := &roster{Audience: a, byKey: map[string]*stop{}, found: map[[2]string][]forge.Repository{}}
	for _, p := range products {
		entries := a.entries(p.Unit)
		// What is listed by name comes first, so that its settings win over its organisation's.
		for _, entry := range entries {
			if entry.Org == "" {
				r.add(r.listed(entry), task{product: p, entry: entry})
			}
		}
		for _, entry := range entries {
			if entry.Org != "" && !a.onlyListed(p.Unit) {
				for _, repository := range r.discover(ctx, entry) {
					r.add(&stop{name: repository.Repo.String(), repository: repository, discovered: true, forge: a.Downstream}, task{product: p, entry: entry})
				}
			}
		}
	}
	problems := r.checkOnly()
	listed := maps.Clone(r.byKey)
	r.narrow()
	for _, name := range prune {
		problems = append(problems, r.addPruned(name, products, listed)...)
	}
	return r, problems.Err()
}

func (r *roster) listed(entry schema.Consumer) *stop {
	if entry.Dir != "" {
		dir := filepath.FromSlash(entry.Dir)
		if r.Local == "" && !filepath.IsAbs(dir) {
			dir = filepath.Join(r.Config.Dir, dir)
		}
		return &stop{name: entry.Dir, folder: local.Folder(filepath.Clean(dir))}
	}
	owner, name, _ := strings.Cut(entry.Repo, "/")
	s := &stop{name: entry.Repo, repository: forge.Repository{Repo: forge.Repo{Owner: owner, Name: name}}, forge: r.Downstream}
	if entry.At("repo") == (diag.Position{}) && s.repository.Repo.Is(r.Producer) { // a sibling's, so the producer's own token will do
		s.forge = r.Home
	}
	return s
}

func (r *roster) add(s *stop, t task) {
	key := string(s.folder)
	if key == "" {
		s.branch = cmp.Or(t.entry.Base, t.Unit.FollowUps.Base)
		key = repositoryKey(s.name, s.branch)
	}
	if r.byKey[key] == nil {
		r.byKey[key], r.stops = s, append(r.stops, s)
	}
	if s = r.byKey[key]; !slices.ContainsFunc(s.tasks, func(other task) bool { return other.product == t.product }) {
		s.tasks = append(s.tasks, t)
	}
}

func repositoryKey(name, branch string) string { return strings.ToLower(name) + "@" + branch }

func (r *roster) discover(ctx context.Context, entry schema.Consumer) []forge.Repository {
	key := [2]string{strings.ToLower(entry.Org), entry.Topic}
	if found, done := r.found[key]; done {
		return found
	}
	found, err := r.Downstream.Discover(ctx, entry.Org, entry.Topic)
	if err != nil {
		failure := Consumer{Name: entry.Org + "/*"}
		failure.fail(err)
		r.failures = append(r.failures, failure)
	} else if len(found) == 0 {
		r.warnings.Add(entry.At("org"), "no-consumers", "this entry finds no repository", "check the topic, and that the token can see the repositories")
	}
	r.found[key] = found
	return found
}

func (r *roster) checkOnly() (problems diag.List) {
	var names []string
	for _, s := range r.stops {
		names = append(names, s.name)
	}
	for _, only := range r.Only {
		if len(r.failures) == 0 && len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return sameConsumer(only, name) }) {
			problems.Add(diag.Position{}, "unknown-consumer", fmt.Sprintf("--only names %q, which is no consumer", only), diag.Suggest(only, names))
		}
	}
	return problems
}

// narrow applies Only and the shard. Discovery may differ from one shard to the next,
// so a discovered consumer's shard depends on its name alone.
func (r *roster) narrow() {
	var kept []*stop
	listed := 0
	for _, s := range r.stops {
		if !r.selects(s.name) {
			continue
		}
		place := int(crc32.ChecksumIEEE([]byte(strings.ToLower(s.name))) >> 1)
		if !s.discovered {
			place = listed
			listed++
		}
		if r.Total == 0 || place%r.Total == r.Shard-1 {
			kept = append(kept, s)
		}
	}
	r.stops = kept
}

func (r *roster) addPruned(argument string, products []*product, listed map[string]*stop) (problems diag.List) {
	name, base, _ := strings.Cut(argument, "@")
	if _, err := forge.ParseRepo(name); err != nil {
		problems.Add(diag.Position{}, "usage", "--prune: "+err.Error(), "name a former consumer")
		return problems
	}
	if r.Producer == (forge.Repo{}) {
		return diag.List{unknownProducer}
	}
	for _, p := range products {
		entry := schema.Consumer{Repo: name, Base: base}
		s := listed[repositoryKey(name, cmp.Or(base, p.Unit.FollowUps.Base))]
		if s != nil && slices.ContainsFunc(s.tasks, func(t task) bool { return t.product == p && !t.prune }) {
			problems.Add(diag.Position{}, "usage", fmt.Sprintf("--prune names %s, which is still a consumer, so the next run would open its pull request again", name),
				"remove it from downstream, or remove its topic, first")
		} else if r.Shard <= 1 {
			r.add(r.listed(entry), task{product: p, entry: entry, prune: true})
		}
	}
	return problems
}
