package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// environmentName fits a branch's name, and has no -- which parts that name.
var environmentName = lazyregexp.New(`^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$`)

// rollout checks the keys that give a consumer its environment and its wave.
func (v *validator) rollout(consumer Consumer) {
	if consumer.has("env") && !environmentName.MatchString(consumer.Env) {
		v.Add(consumer.At("env"), "name", fmt.Sprintf("%q cannot be the name of an environment", consumer.Env), "use letters and digits, with single dots, dashes or underscores between them")
	}
	v.notEmpty(consumer.Place, map[string]int{"files": len(consumer.Files)})
	v.globs(consumer.Place, "files", consumer.Files)
	if consumer.has("wave") && consumer.Wave == 0 {
		v.Add(consumer.At("wave"), "value", "waves count from 1", "write 1 for the first")
	}
	for i, name := range consumer.Except {
		if owner, _, _ := strings.Cut(name, "/"); consumer.has("org") && (!repositoryName.MatchString(name) || !strings.EqualFold(owner, consumer.Org)) {
			v.Add(consumer.AtItem("except", i), "value", fmt.Sprintf("%q is no repository of %s", name, consumer.Org), "write it as "+consumer.Org+"/REPO")
		}
	}
}

// environments refuses two entries for one branch or folder that plainly share their files or their pull request.
func (v *validator) environments(consumers []Consumer, base string) {
	earlier := map[[3]string][]Consumer{}
	for _, c := range consumers {
		if c.Org != "" {
			continue
		}
		key := [3]string{strings.ToLower(c.Repo), c.Dir, cmp.Or(c.Base, base)}
		for _, other := range earlier[key] {
			switch name := c.Repo + c.Dir; {
			case c.Env == "" && other.Env == "", v.reported(c.At("env")):
			case strings.EqualFold(c.Env, other.Env):
				v.Add(c.At("env"), "environment", fmt.Sprintf("%s has the environment %s twice", name, c.Env), "make it one entry with all its files")
			case len(c.Files) == 0 || len(other.Files) == 0 || slices.Equal(c.Files, other.Files):
				v.Add(c.At("env"), "environment", fmt.Sprintf("this entry for %s shares its files with the one on line %d", name, other.start.Line), "give each entry an env, and files of its own")
			}
		}
		earlier[key] = append(earlier[key], c)
	}
}

func (v *validator) retractions(c *Config) {
	if c.onlyListsComponents() && c.Release.has("retract") {
		v.Add(c.Release.At("retract"), "misplaced-key", "the root has no versions of its own to retract", "move it to a "+ConfigFile+" in the component's folder")
	}
	for _, entry := range c.Release.Retract {
		v.notEmpty(entry.Place, map[string]int{"why": len(strings.TrimSpace(entry.Why))})
		if _, err := semver.StrictNewVersion(strings.TrimPrefix(entry.Version, "v")); err != nil && entry.has("version") {
			v.Add(entry.At("version"), "value", fmt.Sprintf("%q is not a full version", entry.Version), "write it like 1.0.2, with one entry for each version")
		}
	}
}
