package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// Source is the files that a deployer builds from. Names are slash paths from its top.
type Source interface {
	Stat(name string) (exists, isFolder bool)
	ReadFile(name string) ([]byte, error)
}

// Result is what BuildIn gives.
type Result struct {
	// Objects have the place in the source where each is first written.
	Objects []manifest.Object
	// Remote holds the URLs that the kustomizations name. None is fetched.
	Remote []string
}

// Parse reads a kustomization as Flux does, which passes over unknown fields.
func Parse(name string, data []byte) (kustomization types.Kustomization, err error) {
	if err := pastLimit(name, data); err != nil {
		return kustomization, err
	}
	if err := yaml.Unmarshal(manifest.Decode(data), &kustomization); err != nil {
		_, syntax := manifest.ParseDocuments(name, data)
		return kustomization, cmp.Or(syntax, diag.New(diag.Position{File: name}, "kustomize", "this is no kustomization: "+err.Error(), "mend that field"))
	}
	return kustomization, nil
}

// FileAmong returns the first name of a kustomization file in a folder that exists, or else the usual one.
func FileAmong(folder string, exists func(name string) bool) (string, bool) {
	names := kustomizationsIn(folder)
	at := slices.IndexFunc(names, exists)
	return names[max(at, 0)], at >= 0
}

// BuildIn builds a folder of a source as a deployer does: with its own version of the folder's kustomization, with leave to
// load any file of the source, and with the objects in the order in which they are written.
func BuildIn(ctx context.Context, from Source, folder string, top types.Kustomization) (Result, error) {
	keepsOrigins := slices.Contains(top.BuildMetadata, types.OriginAnnotations)
	if !keepsOrigins {
		top.BuildMetadata = append(slices.Clip(top.BuildMetadata), types.OriginAnnotations)
	}
	root, err := filepath.Abs("/source")
	if err != nil {
		return Result{}, err
	}
	lent := &lentSource{from: from}
	files := &sourceDisk{from: lent, record: &disk{tree: source.Tree{Root: root}}, parsed: map[string][]manifest.Object{}}
	files.topName, _ = FileAmong(folder, func(name string) bool { exists, _ := from.Stat(name); return exists })
	if files.top, err = json.Marshal(top); err != nil {
		return Result{}, err
	}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions, options.Reorder = types.LoadRestrictionsNone, krusty.ReorderOptionNone
	resources, err := run(ctx, watchdog.Task{At: diag.Position{File: files.topName}}, options, files, files.record, files.record.tree.DiskPath(folder))
	if ctx.Err() != nil || watchdog.IsFault(err) {
		lent.takeBack()
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	result := Result{Remote: files.remote}
	if err != nil {
		return result, files.explain(err)
	}
	for _, built := range resources {
		objects, err := files.objectsOf(built, keepsOrigins)
		if err != nil {
			return Result{Remote: files.remote}, err
		}
		result.Objects = append(result.Objects, objects...)
	}
	return result, nil
}

// explain blames no kustomization that the deployer has made up, and suggests no command that would build another.
func (d *sourceDisk) explain(cause error) error {
	err := explain(cause, d.topName, d.record)
	faults, _ := errors.AsType[diag.List](err)
	for i, fault := range faults {
		if exists, _ := d.from.Stat(d.topName); !exists && fault.File == d.topName {
			faults[i].Position = diag.Position{}
		}
		if strings.HasPrefix(fault.Code, "kustomize") {
			faults[i].Remedy = "mend the kustomization, or what it names; no plugin and no helmCharts is run"
		}
	}
	return err
}

// lentSource can be taken back from a build that was given up, and may run on.
type lentSource struct {
	mutex sync.Mutex
	from  Source
}

func (l *lentSource) takeBack() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.from = nil
}

func (l *lentSource) Stat(name string) (exists, isFolder bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.from == nil {
		return false, false
	}
	return l.from.Stat(name)
}

func (l *lentSource) ReadFile(name string) ([]byte, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.from == nil {
		return nil, fs.ErrClosed
	}
	return l.from.ReadFile(name)
}

// sourceDisk shows a Source to Kustomize as a folder on disk. Kustomize calls no other methods than these.
type sourceDisk struct {
	filesys.FileSystem
	from    Source
	record  *disk
	topName string
	top     []byte
	remote  []string
	parsed  map[string][]manifest.Object
}

func (d *sourceDisk) stat(diskPath string) (name string, exists, isFolder bool) {
	if name = d.record.tree.Name(diskPath); name == d.topName {
		return name, true, false
	} else if !filepath.IsLocal(name) {
		return name, false, false
	}
	exists, isFolder = d.from.Stat(name)
	return name, exists, isFolder
}

func (d *sourceDisk) Exists(diskPath string) bool {
	_, exists, _ := d.stat(diskPath)
	return exists
}

func (d *sourceDisk) IsDir(diskPath string) bool {
	_, _, isFolder := d.stat(diskPath)
	return isFolder
}

func (d *sourceDisk) CleanedAbs(diskPath string) (filesys.ConfirmedDir, string, error) {
	switch name, exists, isFolder := d.stat(diskPath); {
	case !exists:
		return "", "", fmt.Errorf("the source has no %s: %w", name, fs.ErrNotExist)
	case isFolder:
		return filesys.ConfirmedDir(filepath.Clean(diskPath)), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(diskPath)), filepath.Base(diskPath), nil
}

func (d *sourceDisk) ReadFile(diskPath string) ([]byte, error) {
	name, exists, isFolder := d.stat(diskPath)
	if !exists || isFolder {
		return nil, fmt.Errorf("the source has no file %s: %w", name, fs.ErrNotExist)
	}
	data, err := d.from.ReadFile(name)
	if name == d.topName && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		err = cmp.Or(d.record.reads.count(name, data), manifest.CheckLimits(name, data))
	}
	if err == nil {
		if data != nil {
			d.record.read = append(d.record.read, file{name, data})
		}
		if name == d.topName {
			data = d.top
		}
		if urls := pluginURLs(data); urls != nil {
			d.remote = append(d.remote, urls...)
			err = diag.New(diag.Position{File: name}, "kustomize", "a plugin's config names a URL, which is not fetched", "copy the file into the repository")
		} else if isKustomization(name) {
			data, err = d.withoutRemote(name, data)
		}
	}
	if refusal, ok := errors.AsType[diag.List](err); ok {
		d.record.refused = refusal
	}
	return data, err
}

// remoteEntry matches what Kustomize would clone or download.
var remoteEntry = lazyregexp.New(`(?i)^([^=/]*=)?([a-z][a-z0-9+]*://|git::|gh:|github\.com[:/]|[a-z][a-z0-9-]*@[^/]+[:/])`)

// remoteIn returns the URL that an entry of a list or its path is, or "".
func remoteIn(item any) string {
	entry := cmp.Or(manifest.Text(item), manifest.Text(item, "path"))
	if remote := remoteEntry.FindStringSubmatch(entry); remote != nil {
		return strings.TrimPrefix(entry, remote[1])
	}
	return ""
}

// withoutRemote takes each URL out of the lists of a kustomization, and notes it.
func (d *sourceDisk) withoutRemote(name string, data []byte) ([]byte, error) {
	if err := pastLimit(name, data); err != nil {
		return nil, err
	}
	fields, known := kustomization(data), len(d.remote)
	isRemote := func(item any) bool {
		address := remoteIn(item)
		if address != "" {
			d.remote = append(d.remote, address)
		}
		return address != ""
	}
	for _, key := range manifest.Keys(fields) {
		d.record.setsOpenAPI = d.record.setsOpenAPI || strings.EqualFold(key, "openapi")
		if isRemote(manifest.Map(fields, key)) {
			delete(fields, key)
		}
		for _, generator := range manifest.List(fields, key) {
			for _, list := range []string{"files", "envs"} {
				if entries := manifest.List(generator, list); entries != nil {
					manifest.Map(generator)[list] = slices.DeleteFunc(entries, isRemote)
				}
			}
		}
		if entries := manifest.List(fields, key); entries != nil {
			fields[key] = slices.DeleteFunc(entries, isRemote)
		}
	}
	if len(d.remote) == known {
		return data, nil
	}
	return json.Marshal(fields)
}

func (d *sourceDisk) objectsOf(built *resource.Resource, keepsOrigin bool) ([]manifest.Object, error) {
	at := diag.Position{File: d.topName}
	if origin, _ := built.GetOrigin(); origin != nil { // a patch may have taken it away
		at.File = path.Join(path.Dir(d.topName), filepath.ToSlash(cmp.Or(origin.Path, origin.ConfiguredIn)))
	}
	document, err := built.MarshalJSON()
	if err != nil {
		return nil, diag.New(at, "kustomize", fmt.Sprintf("%s %s: %v", built.GetKind(), built.GetName(), err), "write each key as a string")
	}
	objects, err := manifest.Parse(at.File, document)
	for i, object := range objects {
		objects[i].Source = d.find(at, object)
		if annotations := manifest.Map(object.Tree, "metadata", "annotations"); !keepsOrigin {
			if delete(annotations, "config.kubernetes.io/origin"); len(annotations) == 0 {
				delete(manifest.Map(object.Tree, "metadata"), "annotations")
			}
		}
	}
	return objects, err
}

// find returns the place of the document in a file that an object was made from, whose name may have gained a prefix or a suffix.
func (d *sourceDisk) find(in diag.Position, object manifest.Object) diag.Position {
	written, known := d.parsed[in.File]
	if at := slices.IndexFunc(d.record.read, func(f file) bool { return f.name == in.File }); !known && at >= 0 {
		written, _ = manifest.Parse(in.File, d.record.read[at].data) // Kustomize has taken it, and the place is only a help
		d.parsed[in.File] = written
	}
	id, longest := object.ID(), -1
	for _, candidate := range written {
		if was := candidate.ID(); was.Kind == id.Kind && len(was.Name) > longest && strings.Contains(id.Name, was.Name) {
			in, longest = candidate.Source, len(was.Name)
		}
	}
	return in
}
