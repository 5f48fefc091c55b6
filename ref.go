package corbel

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/format"
)

const group = format.Group

// A Ref names one thing in a bundle: an object, or a release, manifest, amendment,
// node file or whole block. It has no API version, so it outlives version changes.
type Ref struct {
	Group     string
	Kind      string
	Namespace string
	Name      string
}

// BlockRef stands for everything that the named block rendered.
func BlockRef(name string) Ref { return Ref{Group: group, Kind: "Block", Name: name} }

// GroupKind returns the group and kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String returns a short form for people, such as "Gateway edge/public".
func (r Ref) String() string { return strings.TrimSpace(r.Kind + " " + r.qualifiedName()) }

func (r Ref) qualifiedName() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Compare orders refs by namespace, kind and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Group, other.Group), cmp.Compare(r.Name, other.Name))
}

// MarshalText writes the full form, such as "Deployment.apps shop/web".
func (r Ref) MarshalText() ([]byte, error) {
	return []byte(strings.TrimSpace(r.GroupKind().String() + " " + r.qualifiedName())), nil
}

// UnmarshalText reads the full form.
func (r *Ref) UnmarshalText(text []byte) error {
	kind, name, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	parsed := schema.ParseGroupKind(kind)
	if parsed.Kind == "" || strings.ContainsFunc(kind, unicode.IsSpace) {
		return fmt.Errorf("%q names no kind; write it like %q", text, "Deployment.apps shop/web")
	}
	*r = Ref{Group: parsed.Group, Kind: parsed.Kind, Name: name}
	// The names of blocks and of node files hold slashes of their own.
	if namespace, rest, found := strings.Cut(name, "/"); found && namespace != "" && (r.Group != group || r.Kind == releaseKind || r.Kind == amendmentKind) {
		r.Namespace, r.Name = namespace, rest
	}
	return nil
}

// A Path leads to a field of an object or of a release's values, written as
// the API server writes it: spec.rules[0].matches, or
// metadata.labels[app.kubernetes.io/name] for a key that holds a dot.
// The empty path is the whole.
type Path string

// A FieldRef is one field of one thing in a bundle.
type FieldRef struct {
	Of   Ref  `json:"of"`
	Path Path `json:"path,omitempty"`
}

// String returns a form such as "Release kube-system/cilium: cni.exclusive".
func (f FieldRef) String() string {
	if f.Path == "" {
		return f.Of.String()
	}
	return f.Of.String() + ": " + string(f.Path)
}
