package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Folder is an export that has not been saved yet.
type Folder struct {
	// Files are in the order of their paths.
	Files []File
	// Notes are what the user has yet to do or to know.
	Notes []string
	// notBeside is a file whose folder this one cannot share.
	notBeside string
	// cluster and owner are the bundle's.
	cluster, owner string
	// movesPrune says that the engine deletes an object that leaves its file's stage.
	movesPrune bool
}

// A File is one file of a [Folder].
type File struct {
	// Path is relative, and has slashes.
	Path    string
	Content []byte
	Mode    fs.FileMode
}

// Saved is what [Folder.Save] changed, by the files' paths in the folder.
type Saved struct {
	Written []string
	Removed []string
	// Moved are the objects that are now in another stage. Unless the engine is told
	// not to prune them before you commit, it may delete them and make them again.
	Moved []corbel.Ref
}

const exportKind = "Export"

// storedExport has no digests, which would double every diff.
type storedExport struct {
	format.Header
	Cluster string   `json:"cluster,omitempty"`
	Owner   string   `json:"owner,omitempty"`
	Files   []string `json:"files"`
}

// Save writes the files that differ, and removes those that an earlier export wrote
// and this one does not have. It knows them by a list, .corbel-export, which is
// to be committed too. No other file is touched: if one is in the way, nothing is written.
func (f *Folder) Save(dir string) (Saved, error) {
	earlier, err := f.readList(dir)
	if err != nil {
		return Saved{}, err
	}
	var paths []string
	var changed []File
	errs := []error{f.checkNeighbour(dir)}
	for _, file := range f.Files {
		differs, err := file.differs(dir, earlier[file.Path])
		if paths, errs = append(paths, file.Path), append(errs, err); differs {
			changed = append(changed, file)
		}
		delete(earlier, file.Path)
	}
	stale := tree.Keys(earlier)
	for _, name := range stale {
		errs = append(errs, checkPath(dir, name))
	}
	if err := errors.Join(errs...); err != nil {
		return Saved{}, err
	}

	// If this is cut short, the next run must know the files of both.
	if err := f.writeList(dir, slices.Concat(paths, stale)); err != nil {
		return Saved{}, err
	}
	saved := Saved{Moved: f.moves(dir, changed, stale)}
	for _, file := range changed {
		if err := atomicfile.Write(filepath.Join(dir, file.Path), file.Content, file.Mode); err != nil {
			return saved, err
		}
		saved.Written = append(saved.Written, file.Path)
	}
	for _, name := range stale {
		if removed, err := removeWithEmptyParents(dir, name); err != nil {
			return saved, err
		} else if removed {
			saved.Removed = append(saved.Removed, name)
		}
	}
	return saved, f.writeList(dir, paths)
}

func (f *Folder) moves(dir string, changed []File, stale []string) (moved []corbel.Ref) {
	was := map[corbel.Ref]string{}
	for _, file := range changed {
		stale = append(slices.Clip(stale), file.Path)
	}
	for _, name := range stale {
		old, _ := os.ReadFile(filepath.Join(dir, name)) // A new file has no past.
		for _, ref := range refsIn(old) {
			was[ref] = name
		}
	}
	for _, file := range changed {
		for _, ref := range refsIn(file.Content) {
			if f.movesPrune && was[ref] != "" && was[ref] != file.Path {
				moved = append(moved, ref)
			}
		}
	}
	return moved
}

// refsIn also looks inside the ConfigMaps and Secrets that Sveltos reads.
func refsIn(text []byte) (refs []corbel.Ref) {
	documents, _ := yamldoc.Parse("", text) // A node's file need not be YAML.
	for _, doc := range documents {
		if doc.Text("kind") != "" {
			refs = append(append(refs, objectAt(doc).Ref()), refsIn([]byte(checkout.DataOf(doc, objectsFile).Text("")))...)
		}
	}
	return refs
}

func (f *Folder) checkNeighbour(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, f.notBeside)); f.notBeside != "" && err == nil {
		return fmt.Errorf("%s has %s, which the export's %s would hide from Flux; export to a folder inside it", dir, f.notBeside, kustomizationFile)
	}
	return nil
}

func (f File) differs(dir string, ours bool) (bool, error) {
	if err := checkPath(dir, f.Path); err != nil {
		return false, err
	}
	switch content, err := os.ReadFile(filepath.Join(dir, f.Path)); {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	case bytes.Equal(content, f.Content):
		return false, nil
	case !ours:
		return false, fmt.Errorf("%s is in the way, and no export wrote it; move it, or export to another folder", filepath.Join(dir, f.Path))
	}
	return true, nil
}

// checkPath keeps every write and removal inside the folder, whatever the list says and wherever a link leads.
func checkPath(dir, name string) error {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) || name == "." || name == format.ExportFile {
		return fmt.Errorf("%q is not a file inside %s; take it out of the export, or of %s", name, dir, format.ExportFile)
	}
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := os.Lstat(filepath.Join(dir, part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link, and an export follows none; remove it", filepath.Join(dir, part))
		}
	}
	return nil
}

func removeWithEmptyParents(dir, name string) (removed bool, err error) {
	if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || info.IsDir() {
		return false, nil //nolint:nilerr // It is gone, or has become something of the user's.
	}
	if err := os.Remove(filepath.Join(dir, name)); err != nil {
		return false, err
	}
	for parent := path.Dir(name); parent != "." && os.Remove(filepath.Join(dir, parent)) == nil; {
		parent = path.Dir(parent)
	}
	return true, nil
}

func (f *Folder) readList(dir string) (map[string]bool, error) {
	name, files := filepath.Join(dir, format.ExportFile), map[string]bool{}
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	if err != nil {
		return nil, err
	}
	documents, err := yamldoc.Parse(name, data)
	if err == nil && len(documents) != 1 {
		err = fmt.Errorf("%s is not one list of files; restore it from Git", name)
	}
	if err != nil {
		return nil, err
	}
	return files, placed(documents[0], load(documents[0], exportKind, func(stored storedExport) error {
		if stored.Cluster != "" && f.cluster != "" && (stored.Cluster != f.cluster || stored.Owner != f.owner) {
			return &format.FieldError{Path: "cluster", Err: fmt.Errorf(
				"this folder is the export of %s on cluster %s, which an engine would prune; export to another, or take this line out", stored.Owner, stored.Cluster)}
		}
		for _, file := range stored.Files {
			files[file] = true
		}
		return nil
	}))
}

func (f *Folder) writeList(dir string, files []string) error {
	document, err := tree.MapFrom(storedExport{format.New(exportKind), f.cluster, f.owner, slices.Sorted(slices.Values(files))})
	text := bytes.NewBufferString("# The files that corbel has written here. It touches no others.\n")
	if err := errors.Join(err, yamldoc.Encode(text, document)); err != nil {
		return err
	}
	name := filepath.Join(dir, format.ExportFile)
	if current, err := os.ReadFile(name); err == nil && bytes.Equal(current, text.Bytes()) {
		return nil
	}
	return atomicfile.Write(name, text.Bytes(), 0o644)
}
