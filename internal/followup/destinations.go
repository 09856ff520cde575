package followup

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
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
	key        string // tells it from every other
	name       string
	folder     local.Folder
	repository forge.Repository // only its name, until it is read
	discovered bool
	forge      forge.Forge
	branch     string
	tasks      []task
}

func (d *destination) isRead() bool { return d.discovered || d.repository.URL != "" }

// task is what there is to do at a destination for one unit.
type task struct {
	*offer
	entry schema.Consumer
	prune bool
	// beforeEnv marks the prune of a follow-up from before the destination had environments. It is reported only if there is one.
	beforeEnv bool
	// envs is the entries of all the unit's environments at the destination.
	envs []schema.Consumer
	// gate is nil in the first wave.
	gate *gate
}

// taskKey is the same for a task each time that a run comes to it.
type taskKey struct {
	destination string
	unit        *schema.Config
	env         string
}

func (d *destination) keyOf(t task) taskKey { return taskKey{d.key, t.Unit, t.entry.Env} }

// withTasks returns copies of the destinations that have any task to keep, with only those.
func withTasks(destinations []*destination, keep func(*destination, task) bool) (kept []*destination) {
	for _, d := range destinations {
		narrowed := *d
		if narrowed.tasks = slices.DeleteFunc(slices.Clone(d.tasks), func(t task) bool { return !keep(d, t) }); len(narrowed.tasks) > 0 {
			kept = append(kept, &narrowed)
		}
	}
	return kept
}

// destinationList is the consumers that a run covers.
type destinationList struct {
	audience     Audience
	destinations []*destination
	// all also has those that Only and the shard leave out, for which later waves still wait.
	all []*destination
	// unlisted is the tasks of the org entries whose repositories could not be listed.
	unlisted []task
	byKey    map[string]*destination
	found    map[[2]string]discovery // by organisation and topic
	failures []Consumer
	warnings diag.List
}

// findDestinations lists the consumers of the offers, and asks the forge for those of an organisation.
func findDestinations(ctx context.Context, a Audience, offers []*offer, prune []string) (*destinationList, error) {
	l := &destinationList{audience: a, byKey: map[string]*destination{}, found: map[[2]string]discovery{}}
	for _, o := range offers {
		entries := slices.Clone(a.entries(o.Unit))
		// The first entry to find a repository gives it its settings. So a name comes before an organisation and, where
		// waves and merges depend on it, a topic comes before the whole organisation.
		if NeedsSchedule(o.Unit) {
			slices.SortStableFunc(entries, func(a, b schema.Consumer) int { return cmp.Compare(breadth(a), breadth(b)) })
		}
		for _, entry := range entries {
			if entry.Org == "" {
				l.add(l.named(entry), task{offer: o, entry: entry})
			}
		}
		for _, entry := range entries {
			if entry.Org != "" && a.mayRead(o.Unit, entry) {
				l.addDiscovered(ctx, task{offer: o, entry: entry})
			}
		}
	}
	for _, d := range l.destinations {
		d.tasks = withEnvs(d.tasks)
	}
	problems := append(l.checkOnly(), l.checkFolders()...)
	listed := l.byKey
	l.narrow()
	for _, name := range prune {
		problems = append(problems, l.addPruned(name, offers, listed)...)
	}
	return l, problems.Err()
}

// breadth is lower for an entry that is narrowed to names or to a topic.
func breadth(entry schema.Consumer) int {
	if entry.Org != "" && entry.Topic == "" {
		return 1
	}
	return 0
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
	if d.key = string(d.folder); d.key == "" {
		d.branch = cmp.Or(t.entry.Base, t.Unit.FollowUps.Base)
		d.key = repositoryKey(d.name, d.branch)
	}
	// An entry may name the default branch or leave it out. Only discovery tells that both are one.
	if usual := d.repository.DefaultBranch; d.discovered && cmp.Or(d.branch, usual) == usual && l.byKey[d.key] == nil {
		if same := cmp.Or(l.byKey[repositoryKey(d.name, "")], l.byKey[repositoryKey(d.name, usual)]); same != nil {
			d = same
		}
	}
	if l.byKey[d.key] == nil {
		l.byKey[d.key], l.destinations = d, append(l.destinations, d)
	}
	if d = l.byKey[d.key]; !slices.ContainsFunc(d.tasks, func(earlier task) bool { return earlier.offer == t.offer && displaces(earlier, t) }) {
		d.tasks = append(d.tasks, t)
	}
}

// displaces reports whether a unit's earlier task at a destination leaves no room for a later one. Only environments stand side by side.
func displaces(earlier, later task) bool {
	a, b := earlier.entry, later.entry
	return strings.EqualFold(a.Env, b.Env) || !later.prune && (a.Env == "" || b.Env == "" || a.Org == "" && b.Org != "")
}

func repositoryKey(name, branch string) string { return strings.ToLower(name) + "@" + branch }

func (l *destinationList) checkOnly() (problems diag.List) {
	var known []string
	for _, d := range l.destinations {
		known = append(known, d.name)
		for _, t := range d.tasks {
			if t.entry.Env != "" {
				known = append(known, withEnv(d.name, t.entry.Env))
			}
		}
	}
	for _, only := range l.audience.Only {
		if len(l.failures) == 0 && len(known) > 0 && !slices.ContainsFunc(known, func(name string) bool { return sameConsumer(only, name) }) {
			problems.Add(diag.Position{}, "unknown-consumer", fmt.Sprintf("--only names %q, which is no consumer", only), diag.Suggest(only, known))
		}
	}
	return problems
}

// narrow applies Only and the shard. Discovery may differ from one shard to the next,
// so a discovered consumer's shard depends on its name alone.
func (l *destinationList) narrow() {
	l.all, l.destinations, l.byKey = l.destinations, nil, map[string]*destination{}
	listed := 0
	for _, d := range withTasks(l.all, func(d *destination, t task) bool { return l.audience.selects(d.name, t.entry.Env) }) {
		place := int(crc32.ChecksumIEEE([]byte(strings.ToLower(d.name))) >> 1)
		if !d.discovered {
			place = listed
			listed++
		}
		if l.audience.Total == 0 || place%l.audience.Total == l.audience.Shard-1 {
			l.byKey[d.key], l.destinations = d, append(l.destinations, d)
		}
	}
}

func (l *destinationList) addPruned(argument string, offers []*offer, listed map[string]*destination) (problems diag.List) {
	name, base, _ := strings.Cut(argument, "@")
	name, env, _ := strings.Cut(name, "#")
	if _, err := forge.ParseRepo(name); err != nil {
		problems.Add(diag.Position{}, "usage", "--prune: "+err.Error(), "name a former consumer")
		return problems
	}
	if l.audience.Producer == (forge.Repo{}) {
		return diag.List{unknownProducer}
	}
	for _, o := range offers {
		entry := schema.Consumer{Repo: name, Base: base, Env: env}
		d := listed[repositoryKey(name, cmp.Or(base, o.Unit.FollowUps.Base))]
		if d != nil && slices.ContainsFunc(d.tasks, func(t task) bool { return t.offer == o && strings.EqualFold(t.entry.Env, env) }) {
			problems.Add(diag.Position{}, "usage", fmt.Sprintf("--prune names %s, which is still a consumer, so the next run would open its pull request again", withEnv(name, env)),
				"remove it from downstream, or remove its topic, first")
		} else if l.audience.Shard <= 1 {
			l.add(l.named(entry), task{offer: o, entry: entry, prune: true})
		}
	}
	return problems
}
