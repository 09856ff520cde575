package followup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/schema"
)

// Audience says which consumers a run covers and how to reach them.
type Audience struct {
	Config   *schema.Config
	Producer forge.Repo
	// Folder is the slash path from the top of the producer's repository to the config's folder; empty at the top.
	// It is part of each pull request's branch, so that two configs in one repository keep to their own.
	Folder string
	// Home reaches the producer and Downstream its consumers. Folders need neither.
	Home, Downstream forge.Forge

	Local        string   // a folder to take in place of the config's downstream
	Only         []string // consumers, as the config or discovery names them, each with an optional #ENV
	Shard, Total int      // part Shard, from 1, of Total; zero for all
	Progress     func(done, total int)
	// Signer is the "Name <address>" for Signed-off-by lines, where the config asks for them.
	Signer string
}

// Validate finds the bad input that a follow-up and Status would, as far as that needs no request.
func (a Audience) Validate(units []*schema.Config) error {
	_, err := a.offers(unreleased(units))
	return err
}

// NeedsForge reports whether any consumer of the units may be a repository.
func (a Audience) NeedsForge(units []*schema.Config) bool {
	return slices.ContainsFunc(units, func(unit *schema.Config) bool {
		return slices.ContainsFunc(a.entries(unit), func(entry schema.Consumer) bool { return entry.Dir == "" && a.mayRead(unit, entry) })
	})
}

// HasConsumers reports whether any of the units has a consumer.
func (a Audience) HasConsumers(units []*schema.Config) bool {
	return slices.ContainsFunc(units, func(unit *schema.Config) bool { return len(a.entries(unit)) > 0 })
}

func unreleased(units []*schema.Config) []Released {
	releases := make([]Released, len(units))
	for i, unit := range units {
		releases[i].Unit = unit
	}
	return releases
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
		if sibling != unit {
			charts[path.Join(sibling.Folder, chartfile.Name)] = sibling.ChartFile()
		}
	}
	return len(rules.Find(charts, unit.Release.Tag).Pins) > 0
}

func sameConsumer(a, b string) bool {
	return strings.EqualFold(path.Clean(filepath.ToSlash(a)), path.Clean(filepath.ToSlash(b)))
}

// names reports whether an argument of Only stands for a consumer. Without #ENV it stands for all its environments.
func names(only, name, env string) bool {
	return sameConsumer(only, name) || env != "" && sameConsumer(only, withEnv(name, env))
}

func withEnv(name, env string) string {
	if env == "" {
		return name
	}
	return name + "#" + env
}

func (a Audience) selects(name, env string) bool {
	return len(a.Only) == 0 || slices.ContainsFunc(a.Only, func(only string) bool { return names(only, name, env) })
}

// mayRead reports whether a run may have to read an entry's consumers: to cover them, or because a later wave waits for them.
func (a Audience) mayRead(unit *schema.Config, entry schema.Consumer) bool {
	mayCover := func(entry schema.Consumer) bool {
		return entry.Org != "" && !a.onlyListed(unit) || entry.Org == "" && a.selects(entry.Repo+entry.Dir, entry.Env)
	}
	return mayCover(entry) || slices.ContainsFunc(a.entries(unit), func(later schema.Consumer) bool { return waveOf(later) > waveOf(entry) && mayCover(later) })
}

// onlyListed reports whether Only names nothing that would have to be discovered.
func (a Audience) onlyListed(unit *schema.Config) bool {
	return len(a.Only) > 0 && !slices.ContainsFunc(a.Only, func(only string) bool {
		return !slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool { return names(only, entry.Repo+entry.Dir, entry.Env) })
	})
}
