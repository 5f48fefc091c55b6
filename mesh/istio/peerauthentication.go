package istio

import (
	"cmp"
	"maps"
	"slices"

	securityapi "istio.io/api/security/v1beta1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A PeerAuthentication says whether pods take callers that have no certificate of
// the mesh. The narrowest holds: a port's, a workload's, a namespace's, the mesh's.
type PeerAuthentication struct {
	// Name and Namespace are required. For all pods in Istio's own namespace, it covers the mesh,
	// as [Config.MutualTLS] does.
	Name      string
	Namespace string
	// Pods is required.
	Pods corbel.Selector
	// Mode is Strict if empty.
	Mode MutualTLS
	// Ports are exceptions, by the pods' port. They need Pods to have labels.
	Ports map[int32]MutualTLS
}

// MutualTLS is whether a pod asks its callers for a certificate.
type MutualTLS string

// The modes of mutual TLS.
const (
	// Strict refuses plain text.
	Strict MutualTLS = "STRICT"
	// Permissive takes both.
	Permissive MutualTLS = "PERMISSIVE"
	// Disabled takes only plain text. Ambient mode has no such thing.
	Disabled MutualTLS = "DISABLE"
)

var _ corbel.Declarer = PeerAuthentication{}

func (m MutualTLS) build(errs *valid.Errors, at *field.Path) *securityapi.PeerAuthentication_MutualTLS {
	valid.RequiredOneOf(errs, at, m, Strict, Permissive, Disabled)
	mode := securityapi.PeerAuthentication_MutualTLS_Mode_value[string(m)]
	return &securityapi.PeerAuthentication_MutualTLS{Mode: securityapi.PeerAuthentication_MutualTLS_Mode(mode)}
}

// Object returns the policy.
func (p PeerAuthentication) Object() (*securityv1.PeerAuthentication, error) {
	var errs valid.Errors
	object := &securityv1.PeerAuthentication{TypeMeta: typeMeta(securityGroup, "PeerAuthentication"), ObjectMeta: objectMeta(&errs, p.Namespace, p.Name)}
	object.Spec.Selector, object.Spec.Mtls = selector(&errs, p.Pods), cmp.Or(p.Mode, Strict).build(&errs, field.NewPath("Mode"))
	at := field.NewPath("Ports")
	if len(p.Ports) > 0 {
		object.Spec.PortLevelMtls = map[uint32]*securityapi.PeerAuthentication_MutualTLS{}
		if p.Pods.All && len(p.Pods.Labels) == 0 {
			errs.Invalid(at, field.OmitValueType{}, "Istio takes ports only for pods that are chosen by label; narrow Pods")
		}
	}
	for _, number := range slices.Sorted(maps.Keys(p.Ports)) {
		at := at.Index(int(number))
		object.Spec.PortLevelMtls[port(&errs, at, number)] = p.Ports[number].build(&errs, at)
	}
	return checked(&errs, object)
}

func (p PeerAuthentication) ref() corbel.Ref {
	return corbel.Ref{Group: securityGroup, Kind: "PeerAuthentication", Namespace: p.Namespace, Name: p.Name}
}

// Declare waits for the mesh.
func (PeerAuthentication) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the policy. A strict one is applied after all else, and removed before it.
func (p PeerAuthentication) Render(s *corbel.Scope) error {
	if cmp.Or(p.Mode, Strict) == Strict || slices.Contains(slices.Collect(maps.Values(p.Ports)), Strict) {
		s.Restrict(p.ref())
	}
	return add(s, p.Object)
}
