// Package files finds YAML and JSON on disk, and parses each file once.
package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const limit = yamldoc.MaxBytes + 1

// A File is one that was read, or could not be.
type File struct {
	// Path is as a message shows it, and Real is its identity.
	Path, Real string
	// Documents are those that could be read, with lists expanded.
	Documents []yamldoc.Document
	Err       error
	// MayBeKubernetes is set, with Err, unless the file is plainly a template or another tool's.
	MayBeKubernetes bool
}

// A Set remembers the files that it has read. The zero value is empty, and safe for concurrent use.
type Set struct {
	loaded sync.Map
}

// Load reads a file that another refers to.
func (s *Set) Load(path string) *File { return s.load(path, RealPath(path), false) }

func (s *Set) load(path, realPath string, named bool) *File {
	once, _ := s.loaded.LoadOrStore(realPath, sync.OnceValue(func() *File {
		file := &File{Path: path, Real: realPath}
		file.parse(read(path, named))
		return file
	}))
	return once.(func() *File)() //nolint:forcetypeassert // Nothing else is stored.
}

// Text reads a file that may hold anything, as one string.
func Text(path string) (yamldoc.Document, error) {
	data, err := read(path, false)
	if err != nil {
		return yamldoc.Document{}, fileError(path, err)
	}
	return yamldoc.Whole(path, data), nil
}

func (f *File) parse(data []byte, err error) {
	if err != nil {
		f.Err, f.MayBeKubernetes = fileError(f.Path, err), true
		return
	}
	documents, err := yamldoc.Parse(f.Path, data)
	if f.Documents, f.Err = yamldoc.ExpandLists(documents), err; err != nil {
		inUTF16 := []byte(strings.Join(strings.Split("apiVersion", ""), "\x00"))
		f.MayBeKubernetes = (bytes.Contains(data, []byte("apiVersion")) || bytes.Contains(data, inUTF16)) && !yamldoc.IsTemplateError(err)
	}
}

func read(path string, mayBePipe bool) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Size() > yamldoc.MaxBytes && !info.IsDir():
		return nil, yamldoc.ErrTooLarge
	case !mayBePipe && !info.Mode().IsRegular():
		return nil, errors.New("not a file")
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(opened, limit))
	return data.Bytes(), err
}

// RealPath returns a path that is absolute and has no links, as far as it exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Exists reports whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Checkout returns the root of the Git checkout that a folder is in, or "".
func Checkout(dir string) string {
	for dir = RealPath(dir); !Exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// Join returns the path that a file in dir refers to. In a checkout it must stay there,
// so that checking someone's change cannot show the files of the machine that checks it.
func Join(dir, reference string) (string, error) {
	path := filepath.Join(dir, filepath.FromSlash(reference))
	if filepath.IsAbs(reference) {
		return "", errors.New("the path is absolute; write it from this folder")
	}
	if root := Checkout(dir); root != "" {
		if !Within(RealPath(path), root) {
			return "", errors.New("the path leads out of the repository; correct it")
		}
	}
	return path, nil
}

func fileError(path string, err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return &yamldoc.Error{File: path, Err: err}
}
