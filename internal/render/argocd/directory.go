package argocd

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

type directoryOptions struct {
	Recurse          bool
	Include, Exclude string
}

// fits matches as Argo CD does: a * also passes slashes, and a bad pattern matches nothing.
func fits(pattern, name string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(name)
}

func (o directoryOptions) filesIn(files fleet.Files, folder string) (names []string) {
	if o.Recurse {
		names = fleet.Walk(files, folder)
	} else {
		for _, entry := range files.List(folder) {
			if !entry.IsFolder {
				names = append(names, path.Join(folder, entry.Name))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		inFolder := strings.TrimPrefix(name, folder+"/")
		return o.Exclude != "" && fits(o.Exclude, inFolder) || o.Include != "" && !fits(o.Include, inFolder)
	})
}

func (r reader) directory(files fleet.Files, folder string) (found output, _ error) {
	var faults diag.List
	for _, name := range r.source.Directory.filesIn(files, folder) {
		if path.Ext(name) == ".jsonnet" {
			noteFolder(files, folder, r.app.Read)
			return output{why: "Jsonnet makes its objects", fix: noRemedy}, nil
		} else if !isManifest(name) {
			continue
		}
		objects, err := r.manifest(files, name)
		if err := faults.Collect(err); err != nil {
			return found, err
		}
		found.objects = append(found.objects, objects...)
	}
	return found, faults.Err()
}

// manifest passes over YAML that does not look like objects. In a file that does, Argo CD refuses what is none.
func (r reader) manifest(files fleet.Files, name string) ([]manifest.Object, error) {
	data, err := files.ReadFile(name)
	has := func(text string) bool { return bytes.Contains(manifest.Decode(data), []byte(text)) }
	if err != nil || has("+argocd:skip-file-rendering") {
		return nil, err
	}
	objects, err := manifest.Parse(files.Place(name).Shown, data)
	firstOther := slices.IndexFunc(objects, func(object manifest.Object) bool { return object.ID().Kind == "" })
	if (err != nil || firstOther == 0) && path.Ext(name) != ".json" && (!has("apiVersion:") || !has("kind:") || !has("metadata:")) {
		return nil, nil
	}
	_, _ = r.app.Read.ReadFile(files, name) // it has just been read
	if firstOther >= 0 {
		return nil, diag.New(objects[firstOther].Source, "missing-key", "this document has no kind", "add one, or leave the file out with directory.exclude")
	}
	return objects, err
}
