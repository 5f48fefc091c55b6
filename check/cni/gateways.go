package cni

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// reportGateways judges the Services that controllers will make, of whose labels only the namespace is sure.
func reportGateways(p *rule.Pass, pools []lbPool) {
	for _, g := range gateway.Of(p.Input).Gateways {
		// Where files have no pool at all, gateway/no-load-balancer says so.
		elsewhere := len(p.Objects(cilium.LBIPPool)) == 0 && (len(g.Origin.Blocks) == 0 || cluster.Of(p.Input).Distribution == corbel.Kind)
		if elsewhere || !awaitsAddress(p.Input, g) {
			continue
		}
		labels := match.Sample{}
		if g.Implementation != gateway.Envoy {
			labels[match.Own.Key("io.kubernetes.service.namespace")] = match.NamespaceOrUnnamed(g.GetNamespace())
		}
		own := slices.DeleteFunc(slices.Clone(pools), func(pool lbPool) bool { return pool.selector.Matches(labels) == match.No })
		finding := rule.Finding{At: rule.At(g.Object, "spec.gatewayClassName"), Why: "it gets no address, and is never programmed"}
		requested, field := requestOf(g)
		switch outside, isOutside := outsideOf(addressesIn(requested), own); {
		case len(own) == 0:
			finding.Message, finding.Fix = fmt.Sprintf("no pool selects the Service of %s", g.Ref()), addOrWiden
		case isOutside:
			finding.At, finding.Related = rule.At(g.Object, field), related(rule.At(own[0].Object, "spec.blocks"), "its pool is here")
			finding.Message, finding.Fix = fmt.Sprintf("%s asks for %s, which is in none of its pools", g.Ref(), outside), askWithin
		default:
			continue
		}
		p.Report(finding)
	}
}

// awaitsAddress reports whether a Gateway is sure to get a load balancer of no class, which the input does not hold yet.
func awaitsAddress(in *rule.Input, g *gateway.Gateway) bool {
	parameters, _ := g.Parameters(in)
	switch {
	case g.Implementation == gateway.Traefik, !g.ServiceType(in).Is("LoadBalancer"), g.GetUID() != "":
		return false
	case slices.ContainsFunc(parameters, func(o corbel.Object) bool { return strings.Contains(tree.Format(o.Object), "loadBalancerClass") }):
		return false
	}
	// Envoy Gateway makes external IPs of addresses, and with a host name Istio makes no Service.
	for _, address := range g.Spec.Addresses {
		if _, err := netip.ParseAddr(address.Value); err != nil || g.Implementation == gateway.Envoy {
			return false
		}
	}
	return true
}

// requestOf returns the addresses that a Gateway asks for, with commas between them.
func requestOf(g *gateway.Gateway) (string, corbel.Path) {
	for _, key := range addressAnnotations {
		if text := tree.As[string](g.Object.Object, "spec", "infrastructure", "annotations", key); text != "" {
			return text, corbel.Path(tree.Join("spec", "infrastructure", "annotations", key))
		}
	}
	if len(g.Spec.Addresses) == 0 {
		return "", ""
	}
	return g.Spec.Addresses[0].Value, "spec.addresses[0].value"
}
