package vcluster

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/need"
)

const (
	// releaseLabel is on the control plane and its etcd. A tenant cannot forge it,
	// as vCluster renames it on every pod that it copies.
	releaseLabel = "release"

	// These are the pods' ports, behind their Services' 443 and 53.
	apiPort, dnsPort, platformPort = 8443, 1053, 10443
)

// internet leaves out the private ranges, and the link-local one of a cloud's metadata service.
var internet = []cni.Peer{
	cni.CIDR{Range: netip.MustParsePrefix("0.0.0.0/0"), Except: corbel.MustPrefixes("10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16")},
	cni.CIDR{Range: netip.MustParsePrefix("2000::/3")},
}

// A fence builds the policies of a closed tenant.
type fence struct {
	Closed
	tenant Tenant
	scope  *corbel.Scope
	// controlPlane and workloads divide the namespace's pods between them.
	controlPlane, workloads cni.Pods
}

// addPolicies puts in first what the control plane needs to become ready, and closes the tenant's pods last.
func (t Tenant) addPolicies(s *corbel.Scope, release corbel.Ref) error {
	closed, is := t.isolation().(Closed)
	if !is {
		return nil
	}
	f := fence{
		Closed: closed, tenant: t, scope: s, controlPlane: cni.Labelled(releaseLabel, t.Name).In(t.namespace()),
		workloads: cni.Pods{Selector: corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{
			{Key: releaseLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{t.Name}},
		}}}.In(t.namespace()),
	}
	controlPlane, dns, workloads := f.forControlPlane(), f.forDNS(), f.forWorkloads()
	var errs []error
	for _, p := range []policy{controlPlane, dns, workloads} {
		errs = append(errs, p.add(s))
		s.Retain(p.ref(s), "the tenant is retained, and without it would be open to the others")
	}
	if !s.External() {
		s.Order(controlPlane.ref(s), release, "under a default deny, the control plane is not ready without it")
		s.Restrict(workloads.ref(s))
	}
	return errors.Join(errs...)
}

func (f fence) policy(suffix string, pods corbel.Selector) policy {
	return policy{name: f.tenant.Name + suffix, namespace: f.tenant.namespace(), pods: pods}
}

func (f fence) own() []cni.Peer { return []cni.Peer{cni.Namespace(f.tenant.namespace())} }

// served leaves out etcd's ports. DNS is there for a CoreDNS that is embedded.
func served() []cni.Port { return []cni.Port{cni.TCP(apiPort), cni.UDP(dnsPort), cni.TCP(dnsPort)} }

func (f fence) resolvers() []cni.Rule {
	if len(f.Resolvers) == 0 {
		return allow([]cni.Peer{cni.Anywhere{}}, cni.DNSPorts()...)
	}
	return allow(append([]cni.Peer{cni.ClusterDNS()}, f.Resolvers...), cni.DNSPorts()...)
}

func (f fence) forControlPlane() policy {
	p := f.policy("-control-plane", f.controlPlane.Selector)
	p.ingress = slices.Concat(allow([]cni.Peer{f.controlPlane}, cni.AllPorts()...), allow(f.own(), served()...), allow(f.Clients, cni.TCP(apiPort)))
	p.egress = slices.Concat(allow(f.own(), cni.AllPorts()...), f.resolvers(), f.hostAPI(), f.ControlPlaneEgress)
	p.because("spec.egress", "the host's API server", corbel.Cause{Why: "the control plane makes the tenant's pods there"})
	if licence := f.tenant.Licence; licence.plan() != OpenSource {
		platform := []cni.Peer{cni.Labelled("app", "loft").In(cmp.Or(licence.Platform, "vcluster-platform"))}
		p.ingress, p.egress = append(p.ingress, allow(platform, cni.TCP(apiPort))...), append(p.egress, allow(platform, cni.TCP(platformPort))...)
		p.because("spec.ingress", "vCluster Platform", corbel.Cause{Why: "the Platform manages a licensed tenant"})
		p.because("spec.egress", "vCluster Platform", corbel.Cause{Why: "the control plane gets its licence there"})
	}
	return p
}

// hostAPI goes by port in a NetworkPolicy, which cannot name the server, and whose
// ranges match nodes with only some CNIs.
func (f fence) hostAPI() []cni.Rule {
	if hasCilium(f.scope) {
		return allow([]cni.Peer{cilium.KubeAPIServer}, cni.AllPorts()...)
	}
	ports := []cni.Port{cni.TCP(443), cni.TCP(6443), cni.TCP(8443)}
	_, text, _ := net.SplitHostPort(f.scope.Facts().Network.APIServer) // It may be unknown.
	if number, err := strconv.ParseInt(text, 10, 32); err == nil && !slices.Contains(ports, cni.TCP(int32(number))) {
		ports = append(ports, cni.TCP(int32(number)))
	}
	return allow([]cni.Peer{cni.Anywhere{}}, ports...)
}

func (f fence) forDNS() policy {
	p := f.policy("-dns", corbel.Label("k8s-app", "vcluster-kube-dns"))
	p.egress = slices.Concat(allow([]cni.Peer{f.controlPlane}, cni.TCP(apiPort)), f.resolvers())
	return p
}

func (f fence) forWorkloads() policy {
	p := f.policy("-workloads", f.workloads.Selector)
	p.ingress = slices.Concat(allow(f.own(), cni.AllPorts()...), f.Ingress)
	p.egress = slices.Concat(allow([]cni.Peer{f.workloads}, cni.AllPorts()...), allow([]cni.Peer{f.controlPlane}, served()...), f.Egress)
	if f.Internet {
		p.egress = append(p.egress, allow(internet, cni.AllPorts()...)...)
	}
	for _, class := range corbel.Offers[need.GatewayClass](f.scope) {
		if class.Need.Name == "cilium" && f.tenant.GatewayAPI != nil && hasCilium(f.scope) {
			p.ingress = append(p.ingress, allow([]cni.Peer{cilium.GatewayProxy}, cni.AllPorts()...)...)
			p.because("spec.ingress", "Cilium's Gateways", class.Because("its proxy carries the requests of the tenant's routes"))
		}
	}
	for _, imported := range f.tenant.GatewayAPI.imports() {
		imported.admitProxies(f.scope, &p)
	}
	return p
}
