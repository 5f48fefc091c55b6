package vcluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Isolation is [Closed], [ChartPolicy] or [Open].
type Isolation interface{ setIsolation(*draft) }

func (t Tenant) isolation() Isolation {
	if valid.IsNil(t.Isolation) {
		return Closed{}
	}
	switch pointer := t.Isolation.(type) {
	case *Closed:
		return *pointer
	case *Open:
		return *pointer
	}
	return t.Isolation
}

// Closed lets the tenant's pods reach each other, their DNS and their API server,
// and lets only its control plane reach the host's. All else must be listed.
//
// The proxies of an [ImportedGateway] may call the tenant's pods if its class is Cilium's, or
// if it is a block of the cluster with the class of an istio.GatewayClass, or of an envoy.Install
// that does not merge them. List any other Gateway's in Ingress, or it reaches nothing.
//
// The policies are Cilium's where Cilium is the CNI, and may then name its peers
// too. Elsewhere they are NetworkPolicies.
type Closed struct {
	// Clients may call the tenant's API server, as a management network or Flux's
	// pods do. A forwarded port needs none. One is required if the [Endpoint] is exposed.
	Clients []cni.Peer
	// Internet lets the tenant's pods reach public addresses, and so the host's API
	// server if it has one.
	Internet bool
	// Ingress and Egress allow more to and from the tenant's pods, such as the
	// callers of their load balancers.
	Ingress, Egress []cni.Rule
	// ControlPlaneEgress allows the control plane more. An external [Store] requires it.
	ControlPlaneEgress []cni.Rule
	// Resolvers are those that the nodes use, which the tenant's DNS forwards to.
	// Empty means any address, on port 53.
	Resolvers []cni.Peer
}

func (Closed) setIsolation(*draft) {}

func (c Closed) validate(errs *valid.Errors, t Tenant, cilium bool) {
	at := field.NewPath("Isolation")
	if service := t.Endpoint.ServiceType; len(c.Clients) == 0 && (service == corev1.ServiceTypeLoadBalancer || service == corev1.ServiceTypeNodePort) {
		errs.Required(at.Child("Clients"), "the API server is exposed, and its policy lets nobody in; say who may call it, or give cni.Anywhere{}")
	}
	if len(c.ControlPlaneEgress) == 0 && t.store().outside() {
		errs.Required(at.Child("ControlPlaneEgress"), "the policy would cut the control plane off from its store; add a rule for it")
	}
	// Each field is tried in a policy of its own, so that a mistake keeps its index.
	try := func(p policy, from, to string) {
		if len(p.ingress)+len(p.egress) > 0 {
			p.name, p.namespace, p.pods = "trial", "trial", corbel.All()
			errs.Include(valid.Rename(p.validate(cilium), map[string]string{from: "Isolation." + to}))
		}
	}
	try(policy{ingress: allow(c.Clients, cni.TCP(apiPort))}, "Ingress[0].Peers", "Clients")
	try(policy{egress: allow(c.Resolvers, cni.DNSPorts()...)}, "Egress[0].Peers", "Resolvers")
	try(policy{ingress: c.Ingress}, "Ingress", "Ingress")
	try(policy{egress: c.Egress}, "Egress", "Egress")
	try(policy{egress: c.ControlPlaneEgress}, "Egress", "ControlPlaneEgress")
}

// ChartPolicy is the chart's own NetworkPolicies, which come with [Tenant.Release].
// They are wider than [Closed]: anybody may call the tenant's API server.
type ChartPolicy struct {
	// Internet lets the tenant's pods reach public IPv4 addresses.
	Internet bool
}

func (c ChartPolicy) setIsolation(d *draft) {
	d.Set("policies.networkPolicy.enabled", true)
	d.Set("policies.networkPolicy.workload.publicEgress.enabled", c.Internet)
}

// Open is no policy, for a tenant whose policy you write yourself.
type Open struct{}

func (Open) setIsolation(*draft) {}
