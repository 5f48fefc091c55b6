package traefik

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Middleware is a filter for the routes of its namespace.
type Middleware struct {
	// All are required.
	Name      string
	Namespace string
	Does      Action

	_ grow.Room
}

// An Action is [BasicAuth], [ForwardAuth], [RateLimit] or [Headers].
type Action interface {
	set(attach.Spec, *field.Path)
}

// BasicAuth asks for a password.
type BasicAuth struct {
	// Secret names one with the key "users", as htpasswd writes them. It is required.
	Secret string
}

func (b BasicAuth) set(s attach.Spec, at *field.Path) {
	s.Name(at.Child("Secret"), b.Secret)
	s.Set("basicAuth.secret", b.Secret)
}

// ForwardAuth lets a request through if a service answers it with 2xx.
type ForwardAuth struct {
	// URL is required.
	URL string
	// Forward are the headers of its answer that go on to the backend.
	Forward []string
}

func (f ForwardAuth) set(s attach.Spec, at *field.Path) {
	s.URL(at.Child("URL"), f.URL)
	s.Headers(at.Child("Forward"), f.Forward)
	s.Set("forwardAuth.address", f.URL)
	s.Optional("forwardAuth.authResponseHeaders", f.Forward)
}

// RateLimit answers 429 to a client's address beyond some requests. Each pod counts for itself.
type RateLimit struct {
	// Requests is required. Per is a second if zero.
	Requests int
	Per      time.Duration
	// Burst is the requests at once. Zero means one.
	Burst int
}

func (r RateLimit) set(s attach.Spec, at *field.Path) {
	if s.NotNegative(at.Child("Burst"), r.Burst); r.Requests < 1 {
		s.Invalid(at.Child("Requests"), r.Requests, "allow at least one")
	}
	s.Set("rateLimit.average", r.Requests)
	s.Optional("rateLimit.period", s.Duration(at.Child("Per"), r.Per))
	s.Optional("rateLimit.burst", r.Burst)
}

// Headers adds those for browsers, which Gateway API's own filters lack in Traefik 3.7.
type Headers struct {
	// HSTS is how long a browser insists on HTTPS.
	HSTS time.Duration
	// Origins may call from their pages, with Methods.
	Origins []string
	Methods []gatewayv1.HTTPMethod
}

func (h Headers) set(s attach.Spec, at *field.Path) {
	if s.OptionalSeconds(at.Child("HSTS"), h.HSTS, 1, math.MaxInt32); h.HSTS == 0 && len(h.Origins) == 0 {
		s.Required(at, "set HSTS or Origins")
	}
	s.Optional("headers.stsSeconds", int64(h.HSTS.Seconds()))
	s.Optional("headers.accessControlAllowOriginList", h.Origins)
	s.Optional("headers.accessControlAllowMethods", h.Methods)
}

// crds is a Middleware's need for the Install, which may be in the platform's bundle.
type crds struct{}

func (crds) Need() string { return "Traefik" }

var _ corbel.Declarer = Middleware{}

// Filter returns the reference for a rule.
func (m Middleware) Filter() gateway.Extension {
	return gateway.Extension{Group: "traefik.io", Kind: "Middleware", Name: m.Name}
}

// Object returns the Middleware.
func (m Middleware) Object() (*unstructured.Unstructured, error) {
	s := attach.New(m.Namespace, m.Name)
	if at := field.NewPath("Does"); valid.IsNil(m.Does) {
		s.Required(at, "give an action, such as traefik.RateLimit")
	} else {
		m.Does.set(s, at)
	}
	return s.Object("traefik.io/v1alpha1", "Middleware")
}

// Declare has it installed after Traefik.
func (Middleware) Declare(d *corbel.Declaration) { d.Want(crds{}) }

// Render adds the Middleware.
func (m Middleware) Render(s *corbel.Scope) error { return custom.Add(s, m.Object) }
