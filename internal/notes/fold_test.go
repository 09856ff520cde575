package notes

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/schema"
)

// changeOf changes one field of a ConfigMap, whose name may start with a namespace.
func changeOf(target, name, path, old, next string, warnings ...string) impact.Change {
	change := impact.Change{Target: target, Kind: "ConfigMap", Name: name, Action: impact.Update, Warnings: warnings,
		Fields: []impact.Field{{Path: path, Old: old, New: next, Action: impact.Update}}}
	if namespace, name, found := strings.Cut(name, "/"); found {
		change.Namespace, change.Name = namespace, name
	}
	return change
}

func withField(change impact.Change, path string) impact.Change {
	change.Fields = append(change.Fields, impact.Field{Path: path, Old: "1", New: "2", Action: impact.Update})
	return change
}

func foldedText(changes ...impact.Change) string {
	var lines []string
	outline := NewOutline(impact.Plan{Changes: changes}, false)
	for _, item := range outline.Items {
		lines = append(lines, outline.Heading(item, Printable))
		for _, line := range outline.Lines(item) {
			lines = append(lines, line.Text)
		}
		lines = append(lines, item.Warnings...)
	}
	return strings.Join(lines, " | ")
}

func TestFoldingClaimsNothingUntrue(t *testing.T) {
	label := func(target, name string) impact.Change { return changeOf(target, name, "v", "1", "2") }
	templated := func(target, name, path string) impact.Change {
		change := changeOf(target, name, path, "1", "2")
		change.Source.File = "templates/env.yaml"
		return change
	}
	a, b, c := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	annotated := func(key string) []impact.Change {
		return []impact.Change{changeOf("x", "m", "metadata.annotations."+key, a, b), changeOf("y", "m", "metadata.annotations."+key, a, c)}
	}
	flagged := func(target, first, flag string) impact.Change {
		args := func(value string) []any { return []any{first, "--" + strings.Repeat("x", 50), flag, value} }
		change := label(target, "m")
		change.Fields[0].Old, change.Fields[0].New = args("a"), args("b")
		return change
	}
	pointed := func(target, db string) impact.Change { return changeOf(target, target+"-web", "db", "x", db+"-db") }
	under := func(target, section string) impact.Change {
		return changeOf(target, "m", "v", "["+section+"]\na\nb\nauth=on\n", "["+section+"]\na\nb\nauth=off\n")
	}
	for name, test := range map[string]struct {
		changes []impact.Change
		want    string
	}{
		"the same lines in different sections": {
			[]impact.Change{under("x", "public"), under("y", "admin")},
			`~ ConfigMap m (update) in x, y | in x: | v: | ... | a | b | auth=on | auth=off | in y: | v: | ... | a | b | auth=on | auth=off`},
		"each target's own prefix in a large value": {
			[]impact.Change{changeOf("dev", "dev-web", "v", "a\nb\n", "a\ndev-db\n"), changeOf("qa", "qa-web", "v", "a\nb\n", "a\nqa-db\n")},
			`~ ConfigMap dev-web (update) in dev, qa, also named qa-web (each with its own prefix below) | v: | a | b | dev-db`},
		"one target has another's prefix in a value": {
			[]impact.Change{pointed("dev", "dev"), pointed("prod", "dev"), pointed("qa", "qa")},
			`~ ConfigMap dev-web (update) in dev, prod, also named prod-web | db: "x" -> "dev-db" | ~ ConfigMap qa-web (update) in qa | db: "x" -> "qa-db"`},
		"a longer prefix comes in one target and goes in another": {
			[]impact.Change{changeOf("dev", "dev-shop-web", "db", "dev-db", "dev-shop-db"), changeOf("qa", "qa-shop-web", "db", "qa-shop-db", "qa-db")},
			`~ ConfigMap dev-shop-web (update) in dev | db: "dev-db" -> "dev-shop-db" | ~ ConfigMap qa-shop-web (update) in qa | db: "qa-shop-db" -> "qa-db"`},
		"and a further field too": {
			[]impact.Change{withField(pointed("dev", "dev"), "v"), withField(pointed("qa", "qa"), "v"), withField(withField(pointed("prod", "dev"), "v"), "w")},
			`~ ConfigMap dev-web (update) in dev, qa, prod, also named prod-web, qa-web | v: "1" -> "2" | ` +
				`in dev, qa (each with its own prefix below): | db: "x" -> "dev-db" | in prod: | db: "x" -> "dev-db" | w: "1" -> "2"`},
		"other objects have the first target's value in both": {
			[]impact.Change{pointed("dev", "dev"), pointed("qa", "qa"), changeOf("dev", "a", "db", "x", "dev-db"), changeOf("qa", "a", "db", "x", "dev-db"),
				changeOf("dev", "b", "db", "x", "dev-db"), changeOf("qa", "b", "db", "x", "dev-db")},
			`~ ConfigMap dev-web (update) in dev, qa, also named qa-web (each with its own prefix below) | db: "x" -> "dev-db" | ` +
				`~ ConfigMap a (update) in dev, qa | db: "x" -> "dev-db" | ~ ConfigMap b (update) in dev, qa | db: "x" -> "dev-db"`},
		"lists that differ away from the change": {
			[]impact.Change{flagged("x", "--quiet", "--mode"), flagged("y", "--debug", "--mode")},
			`~ ConfigMap m (update) in x, y | v: | ... | - --mode | - a | - b`},
		"the same values for different flags": {
			[]impact.Change{flagged("x", "--quiet", "--mode"), flagged("y", "--quiet", "--zone")},
			`~ ConfigMap m (update) in x, y | in x: | v: | ... | - --mode | - a | - b | in y: | v: | ... | - --zone | - a | - b`},
		"objects keep their own targets": {
			[]impact.Change{label("dev", "a"), label("dev", "b"), label("dev", "c"), label("prod", "c")},
			`~ ConfigMap a, ConfigMap b (update) in dev; ConfigMap c in dev, prod | v: "1" -> "2"`},
		"too many sets of targets": {
			[]impact.Change{label("w", "a"), label("x", "b"), label("y", "c"), label("z", "d")},
			`~ ConfigMap a, ConfigMap b, ConfigMap c, ConfigMap d (update) spread over 4 targets | v: "1" -> "2"`},
		"a shared change keeps the other names": {
			[]impact.Change{label("x", "a"), label("x", "b"), label("x", "pay-api"), label("y", "a"), label("y", "b"), label("y", "shop-api")},
			`~ ConfigMap a, ConfigMap b, ConfigMap pay-api (update) in x, y, also named shop-api | v: "1" -> "2"`},
		"a warning of one target": {
			[]impact.Change{label("dev", "a"), changeOf("prod", "a", "v", "1", "2", "Left stale.")},
			`~ ConfigMap a (update) in dev, prod | v: "1" -> "2" | In prod: Left stale.`},
		"a shared warning has no action": {
			[]impact.Change{changeOf("", "a", "v", "0", "1", "W."), changeOf("", "b", "v", "0", "2", "W."), changeOf("", "c", "v", "0", "3", "W.")},
			`~ ConfigMap a (update) | v: "0" -> "1" | ~ ConfigMap b (update) | v: "0" -> "2" | ~ ConfigMap c (update) | v: "0" -> "3" | ` +
				`! ConfigMap a, ConfigMap b, ConfigMap c | W.`},
		"a value with each target's prefix": {
			[]impact.Change{changeOf("dev", "dev-web", "db", "x", "dev-db"), changeOf("prod", "prod-web", "db", "x", "prod-db")},
			`~ ConfigMap dev-web (update) in dev, prod, also named prod-web (each with its own prefix below) | db: "x" -> "dev-db"`},
		"one object under two prefixes, with a further field under one": {
			[]impact.Change{label("dev", "dev-web"), withField(label("prod", "prod-web"), "w")},
			`~ ConfigMap dev-web (update) in dev, prod, also named prod-web | v: "1" -> "2" | in prod: | w: "1" -> "2"`},
		"an object is joined with the one whose name ends most alike": {
			[]impact.Change{withField(label("dev", "dev-web-env"), "u"), withField(label("prod", "prod-db-env"), "password"), withField(label("prod", "prod-web-env"), "w")},
			`~ ConfigMap dev-web-env (update) in dev, prod, also named prod-web-env | v: "1" -> "2" | in dev: | u: "1" -> "2" | in prod: | w: "1" -> "2" | ` +
				`~ ConfigMap prod-db-env (update) in prod | v: "1" -> "2" | password: "1" -> "2"`},
		"and so it is among those of one template": {
			[]impact.Change{templated("x", "x-web-env", "u"), templated("y", "y-db-env", "password"), templated("y", "y-web-env", "w")},
			`~ ConfigMap x-web-env (update) in x, y, also named y-web-env | in x: | u: "1" -> "2" | in y: | w: "1" -> "2" | ` +
				`~ ConfigMap y-db-env (update) in y | password: "1" -> "2"`},
		"one gains the prefix and one loses it": {
			[]impact.Change{changeOf("dev", "dev-web", "db", "db", "dev-db"), changeOf("prod", "prod-web", "db", "prod-db", "db")},
			`~ ConfigMap dev-web (update) in dev | db: "db" -> "dev-db" | ~ ConfigMap prod-web (update) in prod | db: "prod-db" -> "db"`},
		"a namespace in an image is no prefix": {
			[]impact.Change{changeOf("dev", "dev/web", "image", "x", "dev/app"), changeOf("prod", "prod/web", "image", "x", "prod/app")},
			`~ ConfigMap dev/web (update) in dev, prod, also named prod/web | in dev: | image: "x" -> "dev/app" | in prod: | image: "x" -> "prod/app"`},
		"one object in two namespaces, with a further field in one": {
			[]impact.Change{label("dev", "dev/web"), label("prod", "prod/web"), withField(label("test", "test/web"), "w")},
			`~ ConfigMap dev/web (update) in dev, prod, test, also named prod/web, test/web | v: "1" -> "2" | in test: | w: "1" -> "2"`},
		"a shared change has the names of its own target": {
			[]impact.Change{label("dev", "dev/a"), withField(label("prod", "prod/a"), "w"), changeOf("prod", "prod/b", "w", "1", "2"), changeOf("prod", "prod/c", "w", "1", "2")},
			`~ ConfigMap dev/a (update) in dev, prod, also named prod/a | v: "1" -> "2" | ~ ConfigMap prod/a, ConfigMap prod/b, ConfigMap prod/c (update) in prod | w: "1" -> "2"`},
		"a checksum": {annotated("checksum"), `~ ConfigMap m (update) in x, y | metadata.annotations.checksum: "aaaaaaaa..." -> "bbbbbbbb..."`},
		"a commit is no checksum": {annotated("commitHash"), `~ ConfigMap m (update) in x, y | in x: | metadata.annotations.commitHash: "` + a + `" -> "` + b +
			`" | in y: | metadata.annotations.commitHash: "` + a + `" -> "` + c + `"`},
	} {
		if diff := cmp.Diff(test.want, foldedText(test.changes...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestEveryReplacedObjectIsNamed(t *testing.T) {
	var plan impact.Plan
	for _, target := range []string{"a", "b", "c", "d", "e"} {
		plan.Changes = append(plan.Changes, impact.Change{Target: target, Kind: "PersistentVolumeClaim", Name: target + "-data", Action: impact.Delete})
	}
	outline := NewOutline(plan, false)
	for _, text := range []string{outline.whatBreaks(), outline.whatBreaksByName()} {
		if len(outline.Items) != 1 || strings.Count(text, "-data") != len(plan.Changes) {
			t.Errorf("a name is lost:\n%s", text)
		}
	}
}

func TestEachTargetKeepsItsReasonForAReplace(t *testing.T) {
	replace := func(target, path string) impact.Change {
		return impact.Change{Target: target, Kind: "StatefulSet", Name: "db", Action: impact.Replace, Fields: []impact.Field{{Path: path, Action: impact.Replace, Why: "it is fixed"}}}
	}
	got := NewOutline(impact.Plan{Changes: []impact.Change{replace("x", "one"), replace("y", "two")}}, false).whatBreaks()
	if want := ": `one` changes in `x`, and it is fixed; `two` changes in `y`, and it is fixed\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestAFindingNeedsNoValuesIfOneTargetHasItWithout(t *testing.T) {
	plain := impact.Finding{Code: impact.KubeVersion, Level: impact.Warning, Target: "b", Subject: "s"}
	probed := plain
	probed.Target, probed.Values = "a", schema.Tree{"rare": true}
	if folded := FoldedFindings(impact.Plan{Findings: []impact.Finding{probed, plain}}); len(folded) != 1 || folded[0].Values != nil {
		t.Errorf("got %+v", folded)
	}
}
