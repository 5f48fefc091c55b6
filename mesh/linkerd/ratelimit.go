package linkerd

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A RateLimit bounds the requests a second that each pod of a [Server] takes. The
// rest get a 429. A Server can have only one, so it has the Server's name.
type RateLimit struct {
	// Server and Namespace are required.
	Server, Namespace string
	// Total is for all callers together, and PerCaller for each identity; those outside
	// the mesh count as one. Zero means no limit. One of the three is required.
	Total, PerCaller int
	// Overrides replace PerCaller for some.
	Overrides []Override
}

// An Override is the limit of each of some callers.
type Override struct {
	// ServiceAccounts and PerSecond are required.
	ServiceAccounts []ServiceAccount
	PerSecond       int
}

var _ corbel.Declarer = RateLimit{}

func (l RateLimit) String() string { return "linkerd.RateLimit " + l.Namespace + "/" + l.Server }

// Object returns the HTTPLocalRateLimitPolicy.
func (l RateLimit) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(l.Namespace, l.Server)
	within := func(at *field.Path, limit int) {
		if spec.NotNegative(at, limit); l.Total > 0 && limit > l.Total {
			spec.Invalid(at, limit, "use no more than Total, %d", l.Total)
		}
	}
	within(field.NewPath("Total"), l.Total)
	within(field.NewPath("PerCaller"), l.PerCaller)
	if l.Total == 0 && l.PerCaller == 0 && len(l.Overrides) == 0 {
		spec.Required(field.NewPath("Total"), "set a limit")
	}
	var overrides []fit.Values
	for n, override := range l.Overrides {
		at := field.NewPath("Overrides").Index(n)
		if within(at.Child("PerSecond"), override.PerSecond); override.PerSecond == 0 {
			spec.Required(at.Child("PerSecond"), "set their limit")
		}
		if len(override.ServiceAccounts) == 0 {
			spec.Required(at.Child("ServiceAccounts"), "say whose limit it is")
		}
		overrides = append(overrides, fit.Values{"requestsPerSecond": override.PerSecond, "clientRefs": references(spec.Errors, at.Child("ServiceAccounts"), override.ServiceAccounts)})
	}
	spec.Set("targetRef", fit.Values{"group": policyGroup, "kind": KindServer, "name": l.Server})
	spec.Optional("total.requestsPerSecond", l.Total)
	spec.Optional("identity.requestsPerSecond", l.PerCaller)
	spec.Optional("overrides", overrides)
	object, err := spec.Object(policyAPI, "HTTPLocalRateLimitPolicy")
	return object, valid.Rename(err, map[string]string{"Name": "Server"})
}

// Declare waits for the mesh.
func (RateLimit) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the policy.
func (l RateLimit) Render(s *corbel.Scope) error { return custom.Add(s, l.Object) }
