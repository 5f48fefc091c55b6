package vcluster

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Tenant is one virtual cluster. With only Name and Version set, it keeps its
// data on a volume, needs no licence, runs no privileged pod, and is closed to
// every other namespace.
type Tenant struct {
	// Name is the release's, and that of the API server's Service. It is required.
	Name string
	// Namespace is the host's, which no other tenant may share. Empty means Name.
	Namespace string
	// Version is the chart's, such as "0.36.1". It is required.
	Version string
	// Source is where the chart is. Nil means vCluster's Helm repository.
	Source corbel.Source
	// Licence is what vCluster Platform allows. Zero means the open-source features.
	Licence Licence

	// Kubernetes is the tenant's exact version, such as "1.36.0". Empty means the chart's.
	Kubernetes string
	// Store keeps the tenant's objects, and decides whether its control plane can
	// have replicas. Nil means EmbeddedDatabase{}.
	Store Store
	// Resources are the control plane's, laid over the chart's.
	Resources corev1.ResourceRequirements
	// Endpoint is how the tenant's API server is reached.
	Endpoint Endpoint
	// Kubeconfig is what the control plane writes for its clients.
	Kubeconfig Kubeconfig

	// Sync is what is copied between the tenant and the host.
	Sync Sync
	// GatewayAPI has the host serve the tenant's routes. Nil means none.
	GatewayAPI *GatewayAPI

	// Addresses are the tenant's own pools, as from [Planned]. Zero shares the cluster's.
	Addresses Addresses
	// Isolation is its network policy. Nil means Closed{}.
	Isolation Isolation
	// PodSecurity is the standard that its pods must meet. Empty means corbel.BaselinePods,
	// since a pod on the host's network is outside every policy.
	PodSecurity corbel.PodSecurity

	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Tenant{}

// longestName leaves room for the hash that a StatefulSet adds to its name in a label.
const longestName = 52

// String names the block in messages.
func (t Tenant) String() string {
	if t.namespace() == t.Name {
		return "vcluster.Tenant " + t.Name
	}
	return "vcluster.Tenant " + t.Namespace + "/" + t.Name
}

func (t Tenant) namespace() string { return cmp.Or(t.Namespace, t.Name) }

// A draft is a release's values as the options write them.
type draft struct {
	fit.Values
	valid.Errors
	tenant Tenant
	// external says that what is left out is unknown, and takes no default.
	external bool
}

// Release returns the Helm release as written, with nothing derived. The pools
// and the policies of [Closed] are no part of it.
func (t Tenant) Release() (corbel.Release, error) { return t.release(false) }

func (t Tenant) release(external bool) (corbel.Release, error) {
	d := &draft{Values: fit.Values{}, tenant: t, external: external}
	if t.Name != "" && (len(validation.IsDNS1035Label(t.Name)) > 0 || len(t.Name) > longestName) {
		d.Invalid(field.NewPath("Name"), t.Name, "names a Service and a StatefulSet; use at most %d lower-case letters, digits and hyphens, and start with a letter", longestName)
	}
	if t.Kubernetes != "" {
		d.Version(field.NewPath("Kubernetes"), t.Kubernetes, "1.36.0")
		d.Set("controlPlane.distro.k8s.enabled", true)
		d.Set("controlPlane.distro.k8s.image.tag", "v"+strings.TrimPrefix(t.Kubernetes, "v"))
	}
	d.Optional("controlPlane.statefulSet.resources.requests", t.Resources.Requests)
	d.Optional("controlPlane.statefulSet.resources.limits", t.Resources.Limits)
	valid.OneOf(&d.Errors, field.NewPath("PodSecurity"), t.PodSecurity, corbel.PrivilegedPods, corbel.BaselinePods, corbel.RestrictedPods)
	if t.PodSecurity != "" || !external {
		d.Set("policies.podSecurityStandard", cmp.Or(t.PodSecurity, corbel.BaselinePods))
	}
	if !valid.IsNil(t.Store) || !external {
		t.store().setStore(d)
	}
	t.Licence.set(d)
	t.Endpoint.set(d)
	t.Kubeconfig.set(d)
	t.Sync.set(d)
	t.GatewayAPI.set(d)
	t.isolation().setIsolation(d)

	release, err := corbel.Release{
		Name: t.Name, Namespace: t.namespace(), Chart: "vcluster", Version: t.Version,
		Source: cmp.Or[corbel.Source](t.Source, corbel.Repository("https://charts.loft.sh")), Values: corbel.Values(d.Values),
	}.WithValues(t.Values)
	return release, errors.Join(err, d.Err())
}

// hosted says that a namespace has a tenant.
type hosted struct{ namespace string }

func (h hosted) Need() string { return "a tenant in namespace " + h.namespace }

// Declare asks for what its pools, its policies, its endpoint and its routes need.
func (t Tenant) Declare(d *corbel.Declaration) {
	d.Provide(hosted{t.namespace()})
	d.Want(need.PodNetwork{})
	if _, open := t.isolation().(Open); !open {
		d.Want(need.NetworkPolicy{})
	}
	if closed, is := t.isolation().(Closed); is {
		// Cilium may have to switch something on for their peers. With another CNI this asks nothing.
		own := policy{
			ingress: slices.Concat(closed.Ingress, allow(closed.Clients, cni.TCP(apiPort))),
			egress:  slices.Concat(closed.Egress, closed.ControlPlaneEgress, allow(closed.Resolvers, cni.DNSPorts()...)),
		}
		own.cilium().Declare(d)
	}
	if t.hasPools() {
		t.pools().Declare(d)
	}
	if t.Endpoint.ServiceType == corev1.ServiceTypeLoadBalancer && len(t.Addresses.LoadBalancers) == 0 {
		d.Require(need.LoadBalancer{})
	}
	t.GatewayAPI.declare(d, t)
}

// Render adds the release, the pools and the policies. The release and the
// policies are retained.
func (t Tenant) Render(s *corbel.Scope) error {
	if s.External() && valid.IsNil(t.Isolation) {
		t.Isolation = Open{} // Its owner has not said that it has our policies.
	}
	release, err := t.release(s.External())
	if err := errors.Join(err, t.validateNetwork(s)); err != nil {
		return err
	}
	s.Retain(release.Ref(), "removing it deletes the tenant's pods and claims")
	return errors.Join(s.AddRelease(release, mirrored(release, s.Mirror())...), t.addPools(s, release.Ref()), t.addPolicies(s, release.Ref()))
}

func (t Tenant) validateNetwork(s *corbel.Scope) error {
	var errs valid.Errors
	for _, other := range corbel.Offers[hosted](s) {
		if other.Need.namespace == t.namespace() {
			errs.Invalid(field.NewPath("Namespace"), t.namespace(), "is also that of %s, and vCluster supports one to a namespace; choose another", other.By)
		}
	}
	t.validatePools(&errs, s)
	for i, imported := range t.GatewayAPI.imports() {
		imported.validate(&errs, field.NewPath("GatewayAPI", "Imports").Index(i), s)
	}
	if closed, is := t.isolation().(Closed); is {
		closed.validate(&errs, t, hasCilium(s))
	}
	return errs.Err()
}
