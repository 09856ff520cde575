package schema

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/diag"
)

var oddValues = []string{
	"~", "''", "a", ".", "..", "/a", "'*'", "'['", "'![a'", "'{name}'", "'{version}'", "apps/*", "'**'", "a/b", "-1", "true", "[]", "{}", "[~]", "[[a]]", "{a: ~}", "&x a", "*x",
}

// randomValue writes YAML that mostly fits the type, so that the faults lie deep in it.
func randomValue(random *rand.Rand, of reflect.Type) string {
	var items []string
	switch kind := of.Kind(); {
	case random.IntN(8) == 0 || of == reflect.TypeFor[Tree]():
	case kind == reflect.Struct:
		for _, key := range keysOf(of) {
			if random.IntN(3) == 0 {
				items = append(items, keyName(key)+": "+randomValue(random, key.Type))
			}
		}
		return "{" + strings.Join(items, ", ") + "}"
	case kind == reflect.Map:
		return "{a: " + randomValue(random, of.Elem()) + "}"
	case kind == reflect.Slice:
		return "[" + randomValue(random, of.Elem()) + "]"
	}
	return oddValues[random.IntN(len(oddValues))]
}

func TestAnyConfigLoadsOrHasFaultsWithPlacesAndRemedies(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(11, 0))
	if err := os.MkdirAll(filepath.Join(dir, "apps", "a"), 0o777); err != nil {
		t.Fatal(err)
	}
	inBoth := 0
	for range 2000 {
		root, own := randomValue(random, reflect.TypeFor[Config]()), randomValue(random, reflect.TypeFor[Config]())
		if strings.HasPrefix(root, "{") && !strings.Contains(root, "components:") {
			root = "{components: apps/*, " + root[1:]
		}
		if err := os.WriteFile(filepath.Join(dir, "apps", "a", ConfigFile), []byte(own), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Parse(filepath.Join(dir, ConfigFile), []byte(root))
		faults, isBadInput := errors.AsType[diag.List](err)
		if err != nil && !isBadInput {
			t.Fatalf("%s\n%s\n%v", root, own, err)
		}
		files := map[string]bool{}
		for _, fault := range faults {
			if files[fault.File] = true; fault.File == "" || fault.Remedy == "" {
				t.Fatalf("%s\n%s\n%v", root, own, fault)
			}
		}
		if len(files) == 2 {
			inBoth++
		}
	}
	if inBoth < 200 {
		t.Errorf("only %d runs had faults in both files", inBoth)
	}
}
