package vcluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/hostname"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A claim shows a tenant's import to the other tenants.
type claim struct{ ImportedGateway }

func (c claim) Need() string { return "its own hosts on Gateway " + c.source() }

func (g *GatewayAPI) imports() []ImportedGateway {
	if g == nil {
		return nil
	}
	return g.Imports
}

func (i ImportedGateway) source() string { return i.Gateway.Namespace + "/" + i.Gateway.Name }

// block returns the Gateway, if the cluster has a block for it.
func (i ImportedGateway) block(s *corbel.Scope) (listening.Gateway, bool) {
	for _, g := range corbel.Demands[listening.Gateway](s) {
		if g.Need.Namespace == i.Gateway.Namespace && g.Need.Name == i.Gateway.Name {
			return g.Need, true
		}
	}
	return listening.Gateway{}, false
}

// overlaps reports whether the tenant may claim a host that one of some names matches.
func (i ImportedGateway) overlaps(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(i.claimed(), func(own string) bool { return hostname.Intersect(own, name) })
	})
}

// claimed has the empty name for any host.
func (i ImportedGateway) claimed() []string {
	if len(i.Hosts) == 0 {
		return []string{""}
	}
	return i.Hosts
}

func (i ImportedGateway) validate(errs *valid.Errors, at *field.Path, s *corbel.Scope) {
	hosts := strings.Join(i.Hosts, ", ")
	switch g, found := i.block(s); {
	case !found:
		var known []string
		for _, other := range corbel.Demands[listening.Gateway](s) {
			known = append(known, other.Need.Namespace+"/"+other.Need.Name)
		}
		if meant, near := nearest.Slip(i.source(), known); near {
			errs.Invalid(at.Child("Gateway"), i.source(), "the cluster has no such Gateway; did you mean %s? If not, list that one too, inside corbel.External", meant)
		}
	case len(g.Hosts) == 0:
		errs.Invalid(at.Child("Gateway"), i.source(), "has no listener for the tenant's routes; add one for HTTP, HTTPS or TLS")
	case !i.overlaps(g.Hosts):
		errs.Invalid(at.Child("Hosts"), hosts, "Gateway %s listens only for %s; correct the host, or add a listener for it", i.source(), strings.Join(g.Hosts, ", "))
	}
	for _, other := range corbel.Demands[claim](s) {
		if other.Need.source() == i.source() && i.overlaps(other.Need.claimed()) {
			errs.Invalid(at.Child("Hosts"), hosts, "%s claims %s on Gateway %s, so one could take the other's requests; give each its own hosts",
				other.By, cmp.Or(strings.Join(other.Need.Hosts, ", "), "every host"), i.source())
		}
	}
}

// admitProxies opens every TCP port, since the tenant's routes name theirs only at run time.
func (i ImportedGateway) admitProxies(s *corbel.Scope, p *policy) {
	g, found := i.block(s)
	if classes := corbel.Offers[need.GatewayClass](s); len(classes) > 0 {
		g.Class = cmp.Or(g.Class, classes[0].Need.Name) // The Gateway reports it if there are several.
	}
	for _, proxies := range corbel.Demands[listening.Proxies](s) {
		if found && proxies.Need.Class == g.Class {
			namespace, labels := proxies.Need.Of(g)
			pods := cni.Pods{Namespace: namespace, Selector: corbel.Selector{Labels: labels}}
			p.ingress = append(p.ingress, allow([]cni.Peer{pods}, cni.Port{Protocol: corev1.ProtocolTCP, All: true})...)
			p.because("spec.ingress", "the proxies of Gateway "+i.source(), proxies.Because("they carry the requests of the tenant's routes"))
		}
	}
}
