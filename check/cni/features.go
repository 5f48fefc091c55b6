package cni

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/secret"
)

var needsKPR = rule.Rule{
	ID:       "cni/needs-kpr",
	Severity: rule.Error,
	Doc: `A feature of Cilium is on that needs it to replace kube-proxy, and it does not.

L2 announcements and the egress gateway build on its Services.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		// Before 1.19, the part that these need could be switched on alone.
		if replaces := c.KubeProxyReplacement(); !replaces.Off() || !c.AtLeast("1.19") && !allOff(c, "nodePort.enabled") {
			return
		}
		for _, key := range []corbel.Path{"l2announcements.enabled", "egressGateway.enabled"} {
			if feature := c.OptIn(key); feature.On() {
				p.Report(rule.Finding{
					At: feature.At, Message: fmt.Sprintf("%s is true, but kubeProxyReplacement is not", key),
					Why: "the feature does nothing", Fix: "set kubeProxyReplacement to true",
				})
			}
		}
	}),
}

var featureDisabled = rule.Rule{
	ID:       "cni/feature-disabled",
	Severity: rule.Error,
	Doc: `There is an object for a feature that Cilium has off.

The API server may accept it, and nothing acts on it. This covers L2 announcements, BGP, the egress gateway, the host firewall, and pools for pods and for load balancers.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		report := func(objects []corbel.Object, feature chart.Value, key corbel.Path, needs string) {
			if len(objects) > 0 && feature.Known && !feature.Is(needs) {
				p.Report(rule.Finding{
					At: rule.At(objects[0], ""), Message: fmt.Sprintf("%s%s needs %s to be %s", objects[0].Ref(), andMore(len(objects)), key, needs),
					Why: "Cilium ignores it", Fix: fmt.Sprintf("set %s to %s, or remove it", key, needs), Related: related(feature.At, "Cilium's values are here"),
				})
			}
		}
		for _, f := range []struct {
			kind schema.GroupKind
			key  corbel.Path
		}{{cilium.L2Policy, "l2announcements.enabled"}, {cilium.BGPClusterConfig, "bgpControlPlane.enabled"}, {cilium.EgressPolicy, "egressGateway.enabled"}} {
			report(p.Objects(f.kind), c.OptIn(f.key), f.key, "true")
		}
		report(p.Objects(cilium.PodIPPool), c.IPAMMode(), "ipam.mode", "multi-pool")
		report(p.Objects(cilium.LBIPPool), c.OptIn("enableLBIPAM").Or(true), "enableLBIPAM", "true")
		var forNodes []corbel.Object
		for _, policy := range netpol.Of(p.Input).All {
			if policy.ForNodes {
				forNodes = append(forNodes, policy.Object)
			}
		}
		report(forNodes, c.OptIn("hostFirewall.enabled"), "hostFirewall.enabled", "true")
	}),
}

var egressGatewayPrereqs = rule.Rule{
	ID:       "cni/egress-gateway-prereqs",
	Severity: rule.Error,
	Doc: `Cilium's egress gateway is on, with something that it cannot work with.

It needs IPv4 masqueraded in BPF and identities in CRDs, and it works with neither CiliumEndpointSlices nor ClusterMesh.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		gateway := c.OptIn("egressGateway.enabled")
		clash := func(clashes bool, what, why, fix string) {
			if clashes && gateway.On() {
				p.Report(rule.Finding{At: gateway.At, Message: "the egress gateway is on, but " + what, Why: why, Fix: fix})
			}
		}
		const exits = "the agent exits"
		identities := c.OptIn("identityAllocationMode").Or("crd")
		clash(allOff(c, "bpf.masquerade"), "bpf.masquerade is not", exits, "set bpf.masquerade to true")
		clash(c.Enabled(cilium.IPv4).On() && c.Masquerade(cilium.IPv4).Off(), "IPv4 is not masqueraded", exits, "set enableIPv4Masquerade to true")
		clash(identities.Known && !identities.Is("crd"), "identities are not in CRDs", exits, "set identityAllocationMode to crd")
		clash(c.OptIn("ciliumEndpointSlice.enabled").On(), "so are CiliumEndpointSlices", exits, "set ciliumEndpointSlice.enabled to false")
		clash(c.InClusterMesh(), "so is ClusterMesh", "Cilium does not support the two together", "drop one of the two")
	}),
}

var needsHostRouting = rule.Rule{
	ID:       "cni/needs-host-routing",
	Severity: rule.Error,
	Doc: `Cilium is to use BBR or netkit, without BPF host routing.

That takes kube-proxy replacement and BPF masquerading, and any chaining switches it off by default, RKE2's portmap too.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		routing := c.HostRouting()
		report := func(on bool, at rule.Location, feature string) {
			if on && routing.Off() {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("%s needs BPF host routing, which is off because of %s", feature, routing.At.Field),
					Why: "the agent exits", Fix: "set kubeProxyReplacement and bpf.masquerade to true, and bpf.hostLegacyRouting to false",
				})
			}
		}
		bbr, link := c.OptIn("bandwidthManager.bbr"), c.OptIn("bpf.datapathMode")
		report(bbr.On() && c.OptIn("bandwidthManager.enabled").On() && allOff(c, "bandwidthManager.bbrHostNamespaceOnly"), bbr.At, "BBR")
		report(strings.HasPrefix(link.Text(), "netkit"), link.At, "netkit")
	}),
}

var ipsecPrereqs = rule.Rule{
	ID:       "cni/ipsec-prereqs",
	Severity: rule.Error,
	Doc: `Cilium encrypts with IPsec, and has no key or has the host firewall on.

IPsec is the type unless another is set. Secrets are often kept out of Git, so a missing key is an error only with --complete. It is a warning in files, and a note in what blocks rendered.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		encryption := c.Encryption()
		if !encryption.Is("ipsec") {
			return
		}
		if firewall := c.OptIn("hostFirewall.enabled"); firewall.On() {
			p.Report(rule.Finding{At: firewall.At, Message: "the host firewall is on beside IPsec", Why: "the agent exits", Fix: "set encryption.type to wireguard"})
		}
		name := c.OptIn("encryption.ipsec.secretName").Or("cilium-ipsec-keys")
		key := corbel.Ref{Kind: gvk.Secret.Kind, Namespace: c.Namespace, Name: name.Text()}
		if _, made := secret.Maker(p.Input, key); made || !name.Known || secret.MayBeMade(p.Input, key.Namespace) {
			return
		}
		finding := rule.Finding{
			At: encryption.At, Message: fmt.Sprintf("IPsec takes its key from %s, which is not in the input", key),
			Why: "the agents do not start until it exists", Fix: "create it, or set encryption.type to wireguard",
		}
		switch {
		case p.Complete():
		case len(c.Origin.Blocks) > 0:
			finding.Severity = rule.Info
		default:
			finding.Severity = rule.Warning
		}
		p.Report(finding)
	}),
}
