package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/parallel"
)

const stdinPath = "-"

// Found is a file that one of the given paths leads to.
type Found struct {
	*File
	// Named files were asked for, not found in a folder.
	Named bool
	// Argument is the index of the path.
	Argument int
}

// Find reads each file once, however many paths and links lead to it. It also
// returns the folders that it left out, such as a chart's templates.
func (s *Set) Find(paths []string, stdin io.Reader) (found []Found, passedOver []string) {
	f := finder{seen: map[string]bool{}}
	named := map[string]bool{}
	for i, path := range paths {
		f.argument = i
		f.visit(path, RealPath(path), true)
		named[RealPath(path)] = true
	}
	parallel.Each(len(f.files), func(i int) {
		file := &f.files[i]
		switch file.Named = file.Named || named[file.Real]; { // A folder may have led to it before it was named.
		case file.Path == stdinPath:
			file.Path = "<stdin>"
			file.parse(io.ReadAll(io.LimitReader(stdin, limit)))
		case file.Err == nil:
			file.File = s.load(file.Path, file.Real, file.Named)
		}
	})
	return f.files, f.passedOver
}

// Under reads the files in a folder and below it. It does not enter a folder that enter refuses.
func (s *Set) Under(dir string, enter func(dir string) bool) []*File {
	f := finder{seen: map[string]bool{}, enter: enter}
	f.visit(dir, RealPath(dir), true)
	files := make([]*File, len(f.files))
	for i, found := range f.files {
		if files[i] = found.File; found.Err == nil {
			files[i] = s.load(found.Path, found.Real, false)
		}
	}
	return files
}

type finder struct {
	files      []Found
	passedOver []string
	seen       map[string]bool
	argument   int
	enter      func(dir string) bool
}

func (f *finder) add(path, realPath string, named bool, err error) {
	file := &File{Path: path, Real: realPath}
	if err != nil {
		file.Err, file.MayBeKubernetes = fileError(path, err), true
	}
	f.files = append(f.files, Found{File: file, Named: named, Argument: f.argument})
}

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || filepath.Base(path) == "Kustomization"
}

func (f *finder) visit(path, realPath string, named bool) {
	if path == stdinPath {
		if f.isNew(stdinPath) {
			f.add(path, path, true, nil)
		}
		return
	}
	wanted := named || isYAML(path)
	info, err := os.Stat(path)
	switch {
	case err != nil && wanted:
		f.add(path, realPath, named, err)
	case err != nil || !wanted && !info.IsDir() || !f.isNew(realPath):
	case info.IsDir():
		f.visitFolder(path, realPath, named)
	case named || info.Mode().IsRegular(): // A pipe is read only if it is named.
		f.add(path, realPath, named, nil)
	}
}

func (f *finder) visitFolder(path, realPath string, named bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		f.add(path, realPath, named, err)
		return
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if !named && holds(format.LockFile) {
		f.passedOver = append(f.passedOver, path) // The bundle names what is vendored already.
		return
	}
	if !named && f.enter != nil && !f.enter(path) {
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		switch child := filepath.Join(path, name); {
		case strings.HasPrefix(name, ".") || entry.Type().IsRegular() && !isYAML(name):
		case name == "templates" && holds("Chart.yaml"), name == "node_modules",
			name == format.NodesFolder && (holds(format.ExportFile) || holds(format.BundleFile) && isRendered(path)):
			f.passedOver = append(f.passedOver, child)
		case entry.Type()&fs.ModeSymlink != 0:
			f.visit(child, RealPath(child), false)
		default:
			f.visit(child, filepath.Join(realPath, name), false)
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
