package istio

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A Revision is a further control plane, with the same settings as the main one.
//
// A canary upgrade takes three applies. Add the new version as a Revision, move some
// namespaces to it and restart their pods. Then swap the two, which moves the other
// namespaces and upgrades the agents, and restart the rest. Then remove the old one.
type Revision struct {
	// Version is such as "1.31.0". It is required. The CRDs are those of the newest.
	Version string
	// Name is Version with dashes if empty. "default" is a control plane that had no Revision.
	Name string
	// Namespaces get their sidecars from it. In ambient mode only a [Waypoint] can use it.
	Namespaces []string
	// Values are merged last. It takes none of the main one's.
	Values corbel.Values
}

// name is empty for the unnamed control plane.
func (r Revision) name() string {
	if r.Name == meshkeys.DefaultRevision {
		return ""
	}
	return cmp.Or(r.Name, strings.NewReplacer(".", "-", "+", "-").Replace(strings.TrimPrefix(r.Version, "v")))
}

func (i installation) newestVersion() string {
	newest := i.Version
	for _, other := range i.Others {
		if version.IsExact(newest) && !version.AtLeast(newest, other.Version) {
			newest = other.Version
		}
	}
	return newest
}

func (i installation) validateRevisions(errs *valid.Errors) {
	if errs.OptionalLabel(field.NewPath("Revision"), i.Revision); i.Revision == meshkeys.DefaultRevision {
		errs.Invalid(field.NewPath("Revision"), i.Revision, "leave it empty")
	}
	taken, enrolled := []string{i.Revision}, slices.Clone(i.Namespaces)
	claim := func(at *field.Path, name string) {
		if slices.Contains(taken, name) {
			errs.Invalid(at, name, "another control plane or tag has this name; give each its own")
		}
		taken = append(taken, name)
	}
	for n, tag := range i.Tags {
		at := field.NewPath("Tags").Index(n)
		if errs.Label(at, tag); tag == meshkeys.DefaultRevision {
			errs.Invalid(at, tag, "the main control plane has this tag already; remove it")
		}
		claim(at, tag)
	}
	for n, other := range i.Others {
		at := field.NewPath("Others").Index(n)
		errs.Version(at.Child("Version"), other.Version, "1.31.0")
		if errs.OptionalLabel(at.Child("Name"), other.Name); other.Name+other.Version != "" {
			claim(at.Child("Name"), other.name())
		}
		if i.mode == AmbientMode && len(other.Namespaces) > 0 {
			errs.Invalid(at.Child("Namespaces"), other.Namespaces, "every ztunnel follows the main control plane; list them in the block's own Namespaces")
		}
		i.validateNamespaces(errs, at.Child("Namespaces"), other.Namespaces)
		for j, name := range other.Namespaces {
			if slices.Contains(enrolled, name) {
				errs.Invalid(at.Child("Namespaces").Index(j), name, "another control plane has it too; list it once")
			}
		}
		enrolled = append(enrolled, other.Namespaces...)
	}
}

func (i installation) enrolments() (all []Enrol) {
	add := func(namespaces []string, revision string) {
		for _, name := range namespaces {
			all = append(all, Enrol{Namespace: name, Mode: i.mode, Revision: revision})
		}
	}
	if i.mode == AmbientMode {
		add(i.Namespaces, "")
		return all
	}
	add(i.Namespaces, i.Revision)
	for _, other := range i.Others {
		add(other.Namespaces, other.name())
	}
	return all
}
