package mesh

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A KeyFolder keeps authorities on disk: ROOT/root.pem, and ROOT/clusters/NAME.pem.
// It makes each the first time that it is asked for, readable by its owner alone,
// and never replaces a file. Keep the folder out of version control.
type KeyFolder string

// Root returns the root of that name.
func (f KeyFolder) Root(name string) (*Authority, error) {
	var errs valid.Errors
	if errs.Name(field.NewPath("root"), name); errs.Err() != nil {
		return nil, errs.Err()
	}
	file := filepath.Join(string(f), name, "root.pem")
	return keep(file, func() (*Authority, error) {
		issued, _ := os.ReadDir(filepath.Join(string(f), name, "clusters"))
		if _, err := os.Stat(file); len(issued) > 0 && err != nil {
			return nil, errors.New("it is missing, and has issued the authorities beside it; put it back, or use a root of another name")
		}
		return NewRoot(name, 0)
	})
}

// Issuer returns a cluster's intermediate under a root. Only making one reads
// the root's file, which can otherwise be kept somewhere safer.
func (f KeyFolder) Issuer(root, cluster string) (*Authority, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("root"), root)
	if errs.Name(field.NewPath("cluster"), cluster); errs.Err() != nil {
		return nil, errs.Err()
	}
	return keep(filepath.Join(string(f), root, "clusters", cluster+".pem"), func() (*Authority, error) {
		parent, err := f.Root(root)
		if err != nil {
			return nil, err
		}
		return parent.Issue(cluster+"."+root, 0)
	})
}

// keep reads a file, after making it if there is none. Of two programs that
// make it at once, both get the one that came first.
func keep(file string, generate func() (*Authority, error)) (*Authority, error) {
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		if err := create(file, generate); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("make %s: %w", file, err)
		}
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	const limit = 1 << 20
	text, err := io.ReadAll(io.LimitReader(opened, limit+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > limit:
		return nil, fmt.Errorf("%s is over 1 MiB, so it is no certificate authority; restore it", file)
	}
	authority, err := ParseAuthority(text, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore the file, as it is never replaced", file, err)
	}
	return authority, nil
}

func create(file string, generate func() (*Authority, error)) error {
	authority, err := generate()
	if err != nil {
		return err
	}
	key, err := authority.KeyPEM()
	if err != nil {
		return err
	}
	return atomicfile.Create(file, []byte(pki.Encode(authority.chain...)+key), 0o600)
}
