package corbel

import (
	"io/fs"
	"path"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A NodeFile is a file for the nodes of a pool, such as a sysctl.d drop-in, or for
// what makes them, such as their user data.
type NodeFile struct {
	// Pool is a [NodePool]'s name. Empty means every node.
	Pool string
	// Path is absolute.
	Path string
	// Mode holds the permission bits. Zero means 0644.
	Mode    fs.FileMode
	Content string
	Origin  Origin
}

// Ref names the file.
func (f NodeFile) Ref() Ref { return Ref{Group: group, Kind: "NodeFile", Name: f.Pool + ":" + f.Path} }

// Validate reports what is wrong with its fields.
func (f NodeFile) Validate() error {
	var errs valid.Errors
	if !path.IsAbs(f.Path) || path.Clean(f.Path) != f.Path || f.Path == "/" {
		errs.Invalid(field.NewPath("Path"), f.Path, `write a clean absolute path, such as "/etc/sysctl.d/90-tuning.conf"`)
	}
	if f.Mode != f.Mode.Perm() {
		errs.Invalid(field.NewPath("Mode"), f.Mode.String(), "set only permission bits")
	}
	errs.OptionalLabel(field.NewPath("Pool"), f.Pool)
	return errs.Err()
}

// AddNodeFile puts a file for the nodes in the bundle. Of its reasons only those made
// by [Computed] count, as nothing can be set in text.
func (s *Scope) AddNodeFile(file NodeFile, reasons ...Adaptation) error {
	if err := file.Validate(); err != nil {
		return err
	}
	if file.Origin = s.origin(); !s.External() {
		s.out.NodeFiles = append(s.out.NodeFiles, file)
	}
	return s.explain(file.Ref(), reasons)
}
