package followup

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/local"
	"github.com/goldpin/goldpin/schema"
)

// destination is one consumer's branch or folder, which is read once for all its tasks.
type destination struct {
	name       string
	folder     local.Folder
	repository forge.Repository // only its name, unless discovered
	discovered bool
	forge      forge.Forge
	branch     string
	tasks      []task
}

// task is what there is to do at a destination for one unit.
type task struct {
	*offer
	entry schema.Consumer
	prune bool
}

// destinationList is the consumers that a run covers.
type destinationList struct {
	audience     Audience
	destinations []*destination
	byKey        map[string]*destination
	found        map[[2]string][]forge.Repository // by organisation and topic
	failures     []Consumer
	warnings     diag.List
}

// findDestinations lists the consumers of the offers, and asks the forge for those of an organisation.
func findDestinations(ctx context.Context, a Audience, offers []*offer, prune []string) (*destinationList, error) {
	l := &destinationList{audience: a, byKey: map[string]*destination{}, found: map[[2]string][]forge.Repository{}}
	for _, o := range offers {
		entries := a.entries(o.Unit)
		// What is listed by name comes first, so that its settings win over its organisation's.
		for _, entry := range entries {
			if entry.Org == "" {
				l.add(l.named(entry), task{offer: o, entry: entry})
			}
		}
		for _, entry := range entries {
			if entry.Org != "" && !a.onlyListed(o.Unit) {
				for _, repository := range l.discover(ctx, entry) {
					l.add(&destination{name: repository.Repo.String(), repository: repository, discovered: true, forge: a.Downstream}, task{offer: o, entry: entry})
				}
			}
		}
	}
	problems := append(l.checkOnly(), l.checkFolders()...)
	listed := maps.Clone(l.byKey)
	l.narrow()
	for _, name := range prune {
		problems = append(problems, l.addPruned(name, offers, listed)...)
	}
	return l, problems.Err()
}

// checkFolders refuses a consumer's folder that a link puts outside the repository in which that link lies.
func (l *destinationList) checkFolders() (problems diag.List) {
	for _, d := range l.destinations {
		if d.folder != "" {
			_ = problems.Collect(boundary.CheckNamed(string(d.folder))) // it is a diagnostic
		}
	}
	return problems
}

func (l *destinationList) named(entry schema.Consumer) *destination {
	if entry.Dir != "" {
		dir := filepath.FromSlash(entry.Dir)
		if l.audience.Local == "" && !filepath.IsAbs(dir) {
			dir = filepath.Join(l.audience.Config.Dir, dir)
		}
		return &destination{name: entry.Dir, folder: local.Folder(filepath.Clean(dir))}
	}
	owner, name, _ := strings.Cut(entry.Repo, "/")
	d := &destination{name: entry.Repo, repository: forge.Repository{Repo: forge.Repo{Owner: owner, Name: name}}, forge: l.audience.Downstream}
	if entry.At("repo") == (diag.Position{}) && d.repository.Repo.Is(l.audience.Producer) { // a sibling's, so the producer's own token will do
		d.forge = l.audience.Home
	}
	return d
}

func (l *destinationList) add(d *destination, t task) {
	key := string(d.folder)
	if key == "" {
		d.branch = cmp.Or(t.entry.Base, t.Unit.FollowUps.Base)
		key = repositoryKey(d.name, d.branch)
	}
	if l.byKey[key] == nil {
		l.byKey[key], l.destinations = d, append(l.destinations, d)
	}
	if d = l.byKey[key]; !slices.ContainsFunc(d.tasks, func(other task) bool { return other.offer == t.offer }) {
		d.tasks = append(d.tasks, t)
	}
}

func repositoryKey(name, branch string) string { return strings.ToLower(name) + "@" + branch }

func (l *destinationList) discover(ctx context.Context, entry schema.Consumer) []forge.Repository {
	key := [2]string{strings.ToLower(entry.Org), entry.Topic}
	if found, done := l.found[key]; done {
		return found
	}
	found, err := l.audience.Downstream.Discover(ctx, entry.Org, entry.Topic)
	if err != nil {
		l.failures = append(l.failures, Consumer{Name: entry.Org + "/*"}.withError(err))
	} else if len(found) == 0 {
		l.warnings.Add(entry.At("org"), "no-consumers", "this entry finds no repository", "check the topic, and that the token can see the repositories")
	}
	l.found[key] = found
	return found
}

func (l *destinationList) checkOnly() (problems diag.List) {
	var names []string
	for _, d := range l.destinations {
		names = append(names, d.name)
	}
	for _, only := range l.audience.Only {
		if len(l.failures) == 0 && len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return sameConsumer(only, name) }) {
			problems.Add(diag.Position{}, "unknown-consumer", fmt.Sprintf("--only names %q, which is no consumer", only), diag.Suggest(only, names))
		}
	}
	return problems
}

// narrow applies Only and the shard. Discovery may differ from one shard to the next,
// so a discovered consumer's shard depends on its name alone.
func (l *destinationList) narrow() {
	var kept []*destination
	listed := 0
	for _, d := range l.destinations {
		if !l.audience.selects(d.name) {
			continue
		}
		place := int(crc32.ChecksumIEEE([]byte(strings.ToLower(d.name))) >> 1)
		if !d.discovered {
			place = listed
			listed++
		}
		if l.audience.Total == 0 || place%l.audience.Total == l.audience.Shard-1 {
			kept = append(kept, d)
		}
	}
	l.destinations = kept
}

func (l *destinationList) addPruned(argument string, offers []*offer, listed map[string]*destination) (problems diag.List) {
	name, base, _ := strings.Cut(argument, "@")
	if _, err := forge.ParseRepo(name); err != nil {
		problems.Add(diag.Position{}, "usage", "--prune: "+err.Error(), "name a former consumer")
		return problems
	}
	if l.audience.Producer == (forge.Repo{}) {
		return diag.List{unknownProducer}
	}
	for _, o := range offers {
		entry := schema.Consumer{Repo: name, Base: base}
		d := listed[repositoryKey(name, cmp.Or(base, o.Unit.FollowUps.Base))]
		if d != nil && slices.ContainsFunc(d.tasks, func(t task) bool { return t.offer == o && !t.prune }) {
			problems.Add(diag.Position{}, "usage", fmt.Sprintf("--prune names %s, which is still a consumer, so the next run would open its pull request again", name),
				"remove it from downstream, or remove its topic, first")
		} else if l.audience.Shard <= 1 {
			l.add(l.named(entry), task{offer: o, entry: entry, prune: true})
		}
	}
	return problems
}
