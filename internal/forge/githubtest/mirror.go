package githubtest

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// mirror is a bare git repository on disk.
type mirror struct {
	dir     string
	written map[string]bool
	packer  *zlib.Writer // one for all objects, as each takes a megabyte
}

// Mirror keeps a bare copy of the repository on disk, updated on each change of a ref, and returns
// its file:// URL for git clone and git fetch. Pushes to it are not seen.
func (r *Repo) Mirror() string {
	defer r.server.locked()()
	if r.mirror == nil {
		packer, _ := zlib.NewWriterLevel(nil, zlib.NoCompression) // the level is valid
		r.mirror = &mirror{dir: filepath.Join(r.server.tb.TempDir(), r.name.Owner, r.name.Name+".git"), written: map[string]bool{}, packer: packer}
		err := errors.Join(
			r.mirror.write("HEAD", []byte("ref: "+heads+r.defaultBranch+"\n")),
			r.mirror.write("config", []byte("[core]\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n\tallowFilter = true\n")),
			os.Mkdir(filepath.Join(r.mirror.dir, "refs"), 0o777),
			os.Mkdir(filepath.Join(r.mirror.dir, "objects"), 0o777))
		if err != nil {
			r.server.tb.Fatal(err)
		}
		for ref := range r.refs {
			r.syncMirror(ref)
		}
	}
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(r.mirror.dir), "/")
}

func (r *Repo) syncMirror(ref string) {
	if r.mirror == nil {
		return
	}
	var err error
	for id, o := range r.objects {
		err = errors.Join(err, r.mirror.writeObject(id, o))
	}
	if id := r.refs[ref]; id != "" {
		err = errors.Join(err, r.mirror.write(ref, []byte(id+"\n")))
	} else {
		err = errors.Join(err, os.RemoveAll(filepath.Join(r.mirror.dir, ref)))
	}
	if err != nil {
		r.server.tb.Errorf("mirror %s: %v", r.name, err)
	}
}

func (m *mirror) writeObject(id string, o *gitObject) error {
	if m.written[id] {
		return nil
	}
	m.written[id] = true
	var packed bytes.Buffer
	m.packer.Reset(&packed)
	_, err := m.packer.Write(o.encode())
	return errors.Join(err, m.packer.Close(), m.write("objects/"+id[:2]+"/"+id[2:], packed.Bytes()))
}

// write renames into place, as git may be reading meanwhile.
func (m *mirror) write(name string, data []byte) error {
	path, staged := filepath.Join(m.dir, name), filepath.Join(m.dir, "staged")
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(staged, data, 0o666), os.Rename(staged, path))
}
