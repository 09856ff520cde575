package golden

import (
	"path"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
	"github.com/goldpin/goldpin/schema"
)

// Stored returns the objects in a unit's golden files, by the name of their target. Digests hold no objects.
func Stored(unit *schema.Config) (map[string][]manifest.Object, error) {
	folders, err := Request{Config: unit}.subfolders(unit.Golden.Dir)
	if err != nil {
		return nil, err
	}
	objects := map[string][]manifest.Object{}
	for _, folder := range folders {
		files, err := readFolder(unit, folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !file.owned || file.isDigests {
				continue
			}
			if file.parse(); file.damage != nil {
				return nil, diag.New(file.damage.Position, "damaged-golden", file.damage.Problem, "run `goldpin update`")
			}
			objects[path.Base(folder)] = append(objects[path.Base(folder)], file.object)
		}
	}
	return objects, nil
}

// AsStored returns a rendered object as its golden would hold it, so that it can be compared with those of Stored.
func AsStored(unit *schema.Config, target string, object manifest.Object) manifest.Object {
	stored, _ := secret.ForGolden(AsHashed(unit, target, object))
	return stored
}

// AsHashed returns what a hash or a digest covers of a rendered object. That may hold secrets that AsStored hides.
func AsHashed(unit *schema.Config, target string, object manifest.Object) manifest.Object {
	return canonical(object, ignoredIn(unit.Label(target), unit.Golden.Ignore))
}
