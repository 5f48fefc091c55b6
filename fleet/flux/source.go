package flux

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Source is a [GitRepository] or an [OCIRepository]. Only its Name and Namespace
// are read, so one that is managed elsewhere needs no other field.
type Source interface{ ref() object }

// A Revision is a [Branch], [Tag], [SemVer], [Commit] or [Digest].
type Revision interface{ revision() (key, text string) }

type (
	// Branch is the head of a Git branch.
	Branch string
	// Tag is a tag in Git or in a registry.
	Tag string
	// SemVer is the highest tag in a range, such as "1.x".
	SemVer string
	// Commit is the hash of a Git commit.
	Commit string
	// Digest is that of an OCI artifact, such as "sha256:…".
	Digest string
)

func (r Branch) revision() (string, string) { return "branch", string(r) }
func (r Tag) revision() (string, string)    { return "tag", string(r) }
func (r SemVer) revision() (string, string) { return "semver", string(r) }
func (r Commit) revision() (string, string) { return "commit", string(r) }
func (r Digest) revision() (string, string) { return "digest", string(r) }

// A GitRepository has Flux fetch from Git.
type GitRepository struct {
	// Name is required.
	Name      string
	Namespace string
	// URL starts with https:// or ssh://. It is required.
	URL string
	// Revision is any but a [Digest]. It is required.
	Revision Revision
	// Secret names one, in the same namespace, with the credentials.
	Secret string
	// Interval is between fetches. Zero means a minute.
	Interval time.Duration

	_ grow.Room
}

var _ corbel.Declarer = GitRepository{}

func (g GitRepository) ref() object {
	return object{gitops.GitRepository.Kind, orSystem(g.Namespace), g.Name}
}

// Object returns the GitRepository.
func (g GitRepository) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	setURL(s, g.URL, "https", "ssh", "http")
	setRevision(s, g.Revision, "branch", "tag", "semver", "commit")
	s.Reference("secretRef.name", field.NewPath("Secret"), g.Secret)
	s.Period("interval", field.NewPath("Interval"), cmp.Or(g.Interval, time.Minute))
	return s.Object(gitops.GitRepository, orSystem(g.Namespace), g.Name)
}

// Declare has it applied after Flux.
func (g GitRepository) Declare(d *corbel.Declaration) { g.ref().declare(d, nil) }

// Render adds the GitRepository.
func (g GitRepository) Render(s *corbel.Scope) error { return custom.Add(s, g.Object) }

// An OCIRepository has Flux fetch an artifact from a registry.
type OCIRepository struct {
	// Name is required.
	Name      string
	Namespace string
	// URL starts with oci://, and has no tag. It is required.
	URL string
	// Revision is a [Tag], [SemVer] or [Digest]. It is required.
	Revision Revision
	// MediaType chooses the layer to unpack. Empty means the first.
	MediaType string
	// Secret names an image pull Secret in the same namespace.
	Secret string
	// Interval is between fetches. Zero means ten minutes.
	Interval time.Duration

	_ grow.Room
}

var _ corbel.Declarer = OCIRepository{}

func (o OCIRepository) ref() object {
	return object{gitops.OCIRepository.Kind, orSystem(o.Namespace), o.Name}
}

// Object returns the OCIRepository.
func (o OCIRepository) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	if address := setURL(s, o.URL, "oci"); address != nil && strings.ContainsAny(address.Path, ":@") {
		s.Invalid(field.NewPath("URL"), o.URL, "move the tag or digest to Revision")
	}
	setRevision(s, o.Revision, "tag", "semver", "digest")
	s.Optional("layerSelector.mediaType", o.MediaType)
	s.Reference("secretRef.name", field.NewPath("Secret"), o.Secret)
	s.Period("interval", field.NewPath("Interval"), cmp.Or(o.Interval, defaultInterval))
	return s.Object(gitops.OCIRepository, orSystem(o.Namespace), o.Name)
}

// Declare has it applied after Flux.
func (o OCIRepository) Declare(d *corbel.Declaration) { o.ref().declare(d, nil) }

// Render adds the OCIRepository.
func (o OCIRepository) Render(s *corbel.Scope) error { return custom.Add(s, o.Object) }

// setURL returns nil for an address that is wrong.
func setURL(s gitops.Spec, text string, schemes ...string) *url.URL {
	switch address, err := url.Parse(text); {
	case gitops.HoldsCredentials(text):
		s.Invalid(field.NewPath("URL"), field.OmitValueType{}, "holds credentials; put them in a Secret, and name it")
	case err != nil || address.Host == "" || !slices.Contains(schemes, address.Scheme):
		s.Invalid(field.NewPath("URL"), field.OmitValueType{}, "write a URL that starts with %s://", strings.Join(schemes, ":// or "))
	default:
		s.Set("url", text)
		return address
	}
	return nil
}

func setRevision(s gitops.Spec, revision Revision, keys ...string) {
	at, choices := field.NewPath("Revision"), "give a "+strings.Join(keys, " or ")
	if valid.IsNil(revision) {
		s.Required(at, choices)
		return
	}
	key, text := revision.revision()
	if text == "" || !slices.Contains(keys, key) {
		s.Invalid(at, strings.TrimSpace(key+" "+text), "%s", choices)
	}
	s.Set(corbel.Path("ref."+key), text)
}
