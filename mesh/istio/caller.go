package istio

import (
	"cmp"
	"net/netip"
	"strings"

	securityapi "istio.io/api/security/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/mesh"
)

// A Caller is a [ServiceAccount], a [Namespace], a [Principal], [Addresses] or [Anyone].
// The first three are known by their certificates, so they match only callers in the mesh.
type Caller interface {
	source(errs *valid.Errors, at *field.Path, trustDomain string) *securityapi.Source
}

func describe(errs *valid.Errors, at *field.Path, caller Caller, trustDomain string) *securityapi.Source {
	if valid.IsNil(caller) {
		errs.Required(at, "remove the nil caller")
		return &securityapi.Source{}
	}
	return caller.source(errs, at, trustDomain)
}

// A ServiceAccount is the pods that run as one.
type ServiceAccount struct {
	// Namespace and Name are required.
	Namespace, Name string
}

// CallerOf returns the ServiceAccount that a workload runs as, as in CallerOf(GatewayPods(public)).
func CallerOf(w mesh.Workload) ServiceAccount {
	return ServiceAccount{Namespace: w.Namespace, Name: cmp.Or(w.ServiceAccount, w.Name)}
}

// Principal returns its identity in a trust domain.
func (a ServiceAccount) Principal(trustDomain string) Principal {
	return Principal(meshkeys.Principal(trustDomain, a.Namespace, a.Name))
}

func (a ServiceAccount) source(errs *valid.Errors, at *field.Path, trustDomain string) *securityapi.Source {
	errs.Label(at.Child("Namespace"), a.Namespace)
	errs.Name(at.Child("Name"), a.Name)
	return &securityapi.Source{Principals: []string{string(a.Principal(trustDomain))}}
}

// A Namespace is all the pods of one.
type Namespace string

func (n Namespace) source(errs *valid.Errors, at *field.Path, _ string) *securityapi.Source {
	errs.Label(at, string(n))
	return &securityapi.Source{Namespaces: []string{string(n)}}
}

// A Principal is an identity written out, as "other.example/ns/shop/sa/cart". It may
// start or end with "*", and "*" alone is every caller in the mesh.
type Principal string

func (p Principal) source(errs *valid.Errors, at *field.Path, _ string) *securityapi.Source {
	if strings.HasPrefix(string(p), "spiffe://") {
		errs.Invalid(at, string(p), `Istio adds "spiffe://" itself; remove it`)
	}
	return &securityapi.Source{Principals: patterns(errs, at, []string{string(p)})}
}

// Addresses are the callers in a range.
type Addresses struct {
	// Range is required.
	Range netip.Prefix
	// Forwarded goes by X-Forwarded-For or the PROXY protocol, not by the connection.
	Forwarded bool
}

func (a Addresses) source(errs *valid.Errors, at *field.Path, _ string) *securityapi.Source {
	if errs.Prefix(at.Child("Range"), a.Range); a.Forwarded {
		return &securityapi.Source{RemoteIpBlocks: []string{a.Range.String()}}
	}
	return &securityapi.Source{IpBlocks: []string{a.Range.String()}}
}

// Anyone is every caller, in the mesh or not.
type Anyone struct{}

func (Anyone) source(*valid.Errors, *field.Path, string) *securityapi.Source {
	return &securityapi.Source{}
}
