package fleet

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/kustomize"
)

// Built is what a Kustomize build gives. Its trees are shared with other builds.
type Built struct {
	Objects []manifest.Object
	Read    Digests
	// Remote holds the URLs of the bases and files that it was built without. The build may have failed for that.
	Remote []string

	derived *sync.Map
}

// Derive does some further work on a build once for each key, since the same build is met again on each walk.
func Derive[T any](built Built, key Digest, work func() (T, error)) (T, error) {
	once, _ := built.derived.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (T, error))()
}

// Build runs Kustomize in a folder, with a kustomization in place of the folder's own, if that has one.
// Any file of the source may be loaded. Bad input is a diag.List, and comes with what was read.
func (c *Checkout) Build(ctx context.Context, files Files, folder string, kustomization types.Kustomization) (Built, error) {
	return c.buildWith(ctx, files, keyOf(folder, kustomization), func() (types.Kustomization, error) { return kustomization, nil })
}

// BuildEdited is Build with the folder's own kustomization, or an empty one, as edit leaves it. edits stands for all that
// edit does, so that a build which is known takes no parsing.
func (c *Checkout) BuildEdited(ctx context.Context, files Files, folder string, edits Digest, edit func(types.Kustomization) types.Kustomization) (Built, error) {
	own := Digests{}
	if name, found := KustomizationIn(files, folder); found {
		data, err := files.ReadFile(name)
		if err != nil {
			return Built{}, err
		}
		own[name] = sha256.Sum256(data)
	}
	return c.buildWith(ctx, files, buildKey{folder, DigestOf(own, edits)}, func() (types.Kustomization, error) {
		kustomization, _, err := ReadKustomization(files, folder)
		return edit(kustomization), err
	})
}

func (c *Checkout) buildWith(ctx context.Context, files Files, key buildKey, read func() (types.Kustomization, error)) (Built, error) {
	if made := builds.find(key, files); made != nil {
		return made.in(files)
	}
	made := c.store.find(key, files)
	if made == nil {
		kustomization, err := read()
		if err != nil {
			return Built{}, err
		}
		watched := &watchedFiles{Files: files, kinds: map[string]Kind{}, contents: Digests{}}
		result, err := kustomize.BuildIn(ctx, watched, key.folder, kustomization)
		made = &build{Result: result, kinds: watched.kinds, contents: watched.contents}
		if err := made.faults.Collect(err); err != nil {
			return Built{}, err
		}
		if made.faults == nil {
			c.store.add(key, made)
		}
	}
	if made.faults == nil {
		builds.add(key, made)
	}
	return made.in(files)
}

// ReadKustomization returns a folder's kustomization, and false if it has none.
func ReadKustomization(files Files, folder string) (types.Kustomization, bool, error) {
	name, found := KustomizationIn(files, folder)
	if !found {
		return types.Kustomization{}, false, nil
	}
	data, err := files.ReadFile(name)
	if err != nil {
		return types.Kustomization{}, true, err
	}
	kustomization, err := kustomize.Parse(files.Place(name).Shown, data)
	return kustomization, true, err
}

// KustomizationIn names a folder's kustomization file, if it has one.
func KustomizationIn(files Files, folder string) (string, bool) {
	return kustomize.FileAmong(folder, func(name string) bool { return files.Kind(name) == File })
}

// build is a result, with all the answers about files that led to it.
type build struct {
	kustomize.Result
	faults   diag.List
	kinds    map[string]Kind
	contents Digests // by their names in the source
	derived  sync.Map
}

func (b *build) holdsFor(files Files) bool {
	for name, kind := range b.kinds {
		if files.Kind(name) != kind {
			return false
		}
	}
	for name, digest := range b.contents {
		if data, err := files.ReadFile(name); err != nil || sha256.Sum256(data) != digest {
			return false
		}
	}
	return true
}

// in gives the build's names as they are from the config's folder.
func (b *build) in(files Files) (Built, error) {
	built, faults := Built{Objects: slices.Clone(b.Objects), Read: Digests{}, Remote: b.Remote, derived: &b.derived}, slices.Clone(b.faults)
	for i, object := range built.Objects {
		built.Objects[i].Source.File = files.Place(object.Source.File).Shown
	}
	for name, digest := range b.contents {
		built.Read.note(files.Place(name), digest)
	}
	for i, fault := range faults {
		if _, wasRead := b.contents[fault.File]; wasRead {
			faults[i].File = files.Place(fault.File).Shown
		}
	}
	return built, faults.Err()
}

type buildKey struct {
	folder        string
	kustomization Digest
}

func keyOf(folder string, kustomization types.Kustomization) buildKey {
	return buildKey{folder, sha256.Sum256([]byte(JSONText(kustomization)))}
}

// builds serves the whole process: a walk may take several passes, and the two sides of a plan share most of their files.
var builds buildCache

type buildCache struct {
	mutex sync.Mutex
	known map[buildKey][]*build
	count int
}

func (c *buildCache) find(key buildKey, files Files) *build {
	c.mutex.Lock()
	candidates := c.known[key]
	c.mutex.Unlock()
	if at := slices.IndexFunc(candidates, func(b *build) bool { return b.holdsFor(files) }); at >= 0 {
		return candidates[at]
	}
	return nil
}

func (c *buildCache) add(key buildKey, made *build) {
	const mostKept = 10_000
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.known == nil || c.count == mostKept {
		c.known, c.count = map[buildKey][]*build{}, 0
	}
	c.known[key], c.count = append(c.known[key], made), c.count+1
}

// watchedFiles notes what a build asks.
type watchedFiles struct {
	Files
	kinds    map[string]Kind
	contents Digests
}

func (w *watchedFiles) Stat(name string) (exists, isFolder bool) {
	w.kinds[name] = w.Kind(name)
	return w.kinds[name] != Missing, w.kinds[name] == Folder
}

func (w *watchedFiles) ReadFile(name string) ([]byte, error) {
	w.kinds[name] = w.Kind(name)
	data, err := w.Files.ReadFile(name)
	if err == nil {
		w.contents[name] = sha256.Sum256(data)
	}
	return data, err
}

// Patch applies a kustomization that has no resources to objects, which keep their Source and Origin.
func Patch(ctx context.Context, objects []manifest.Object, kustomization types.Kustomization) ([]manifest.Object, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	files, byName := memoryFiles{}, map[string]manifest.Object{}
	for i, object := range objects {
		name := strconv.Itoa(i) + ".yaml"
		files[name], byName[name] = manifest.AppendYAML(nil, object.Tree), object
		kustomization.Resources = append(slices.Clip(kustomization.Resources), name)
	}
	result, err := kustomize.BuildIn(ctx, files, ".", kustomization)
	var faults diag.List
	if err := faults.Collect(err); err != nil {
		return nil, err
	}
	for i := range faults {
		faults[i].Position, faults[i].Remedy = diag.Position{}, "mend the patches"
	}
	for i, object := range result.Objects {
		from := byName[path.Base(object.Source.File)]
		result.Objects[i].Source, result.Objects[i].Origin = from.Source, from.Origin
	}
	return result.Objects, faults.Err()
}

// memoryFiles is one folder.
type memoryFiles map[string][]byte

func (m memoryFiles) Stat(name string) (exists, isFolder bool) {
	return m[name] != nil || name == ".", name == "."
}

func (m memoryFiles) ReadFile(name string) ([]byte, error) {
	if m[name] == nil {
		return nil, fs.ErrNotExist
	}
	return m[name], nil
}

// WithMetadata returns an object with further labels or annotations, as field says. They win over its own.
func WithMetadata(object manifest.Object, field string, added map[string]any) manifest.Object {
	if len(added) == 0 {
		return object
	}
	all := map[string]any{}
	maps.Copy(all, manifest.Map(object.Tree, "metadata", field))
	maps.Copy(all, added)
	return withMetadataField(object, field, all)
}

func withMetadataField(object manifest.Object, field string, value any) manifest.Object {
	tree, metadata := maps.Clone(object.Map()), map[string]any{}
	maps.Copy(metadata, manifest.Map(tree, "metadata"))
	metadata[field], tree["metadata"], object.Tree = value, metadata, tree
	return object
}
