package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const stdinPath = "-"

type file struct {
	path string
	// named files were asked for, not found in a folder.
	named     bool
	documents []yamldoc.Document
	err       error
}

// find lists each file once, however many paths and links lead to it.
func (r Reader) find(paths []string) []*file {
	f := finder{seen: map[string]bool{}, passOver: r.PassedOver}
	named := map[string]bool{}
	for _, path := range paths {
		f.visit(path, true)
		named[realPath(path)] = true
	}
	for _, found := range f.files { // A folder may have led to it before it was named.
		found.named = found.named || len(paths) > 1 && named[realPath(found.path)]
	}
	return f.files
}

type finder struct {
	files    []*file
	seen     map[string]bool
	passOver func(string)
}

func (f *finder) visit(path string, named bool) {
	wanted := named || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	if path == stdinPath {
		if f.isNew(stdinPath) {
			f.files = append(f.files, &file{path: path, named: true})
		}
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && wanted:
		f.files = append(f.files, &file{path: path, err: fileError(path, err)})
	case err != nil || !wanted && !info.IsDir() || !f.isNew(realPath(path)):
	case info.IsDir():
		f.visitFolder(path, named)
	case named || info.Mode().IsRegular(): // A pipe is read only if it is named.
		f.files = append(f.files, &file{path: path, named: named})
	}
}

func (f *finder) visitFolder(path string, named bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		f.files = append(f.files, &file{path: path, err: fileError(path, err)})
		return
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if !named && holds(format.LockFile) {
		f.passOver(path) // The bundle names what is vendored already.
		return
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case name == "templates" && holds("Chart.yaml"), name == format.NodesFolder && holds(format.BundleFile) && isRendered(path):
			f.passOver(filepath.Join(path, name))
		default:
			f.visit(filepath.Join(path, name), false)
		}
	}
}

// isRendered reports whether a folder's bundle.yaml is corbel's, which holds the nodes' files too.
func isRendered(dir string) bool {
	file, err := os.Open(filepath.Join(dir, format.BundleFile))
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1024)) // What cannot be read is reported when it is visited.
	return strings.Contains(string(head), "apiVersion: "+format.Group+"/")
}

func (f *finder) isNew(identity string) bool {
	seen := f.seen[identity]
	f.seen[identity] = true
	return !seen
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func (f *file) parse(stdin io.Reader) {
	if f.err != nil {
		return
	}
	data, err := f.content(stdin)
	if err != nil {
		f.err = fileError(f.path, err)
		return
	}
	documents, err := yamldoc.Parse(f.path, data)
	f.documents = yamldoc.ExpandLists(documents)
	// A folder may hold any tool's files, and their faults are not ours. The
	// zero bytes go so that UTF-16 is searched too.
	if err != nil && (f.named || bytes.Contains(bytes.ReplaceAll(data, []byte{0}, nil), []byte("apiVersion"))) {
		f.err = err
	}
}

func (f *file) content(stdin io.Reader) ([]byte, error) {
	source := stdin
	if f.path == stdinPath {
		f.path = "<stdin>"
	} else {
		opened, err := os.Open(f.path)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		if info, err := opened.Stat(); err == nil && info.Size() > yamldoc.MaxBytes {
			return nil, yamldoc.ErrTooLarge
		}
		source = opened
	}
	return io.ReadAll(io.LimitReader(source, yamldoc.MaxBytes+1))
}

func fileError(path string, err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return &yamldoc.Error{File: path, Err: err}
}
