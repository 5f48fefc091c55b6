package cni

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var l2LocalTraffic = rule.Rule{
	ID:       "cni/l2-local-traffic",
	Severity: rule.Warning,
	Doc: `A Service that Cilium announces at layer 2 keeps traffic on the node where it arrives.

The node that announces it is elected with no regard to its pods. A Service in front of a DaemonSet is passed over.`,
	Run: func(p *rule.Pass) {
		for _, s := range cilium.AtLayer2(p.Input) {
			everywhere := slices.ContainsFunc(service.Of(p.Input).ByName[s.Value.Name], func(other *service.Service) bool {
				return other.Object.Ref() == s.Object.Ref() &&
					slices.ContainsFunc(other.Backends, func(w *workload.Workload) bool { return w.Object.Ref().GroupKind() == gvk.DaemonSet })
			})
			if s.Value.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && !everywhere {
				p.Report(rule.Finding{
					At: rule.At(s.Object, "spec.externalTrafficPolicy"), Message: fmt.Sprintf("%s is announced at layer 2, with the traffic policy Local", s.Object.Ref()),
					Why: "its traffic is dropped whenever the announcing node has none of its pods", Fix: "set externalTrafficPolicy to Cluster",
					Related: related(rule.At(s.Policy, ""), "it is announced by this"),
				})
			}
		}
	},
}

var l2ClientQPS = rule.Rule{
	ID:       "cni/l2-client-qps",
	Severity: rule.Warning,
	Doc: `The leases of Cilium's L2 announcements take more calls than its rate limit allows.

Each announced Service costs one call in every leaseRenewDeadline, 5 seconds by default. The default of 10 a second carries 50 Services.`,
	Run: ofCilium(func(p *rule.Pass, c cilium.Install) {
		limit, renewal := c.OptIn("k8sClientRateLimit.qps").Or(int64(10)), c.OptIn("l2announcements.leaseRenewDeadline").Or("5s")
		qps, notNumber := strconv.ParseFloat(limit.Text(), 64)
		deadline, notDuration := time.ParseDuration(renewal.Text())
		if cmp.Or(notNumber, notDuration) != nil || deadline <= 0 || qps <= 0 || !c.OptIn("l2announcements.enabled").On() {
			return
		}
		services := len(cilium.AtLayer2(p.Input))
		if needed := float64(services) / deadline.Seconds(); needed > qps {
			p.Report(rule.Finding{
				At: limit.At, Message: fmt.Sprintf("%d Services that renew a lease every %s take %.3g calls a second, but the limit is %g", services, deadline, needed, qps),
				Why: "leases lapse, so addresses keep moving between nodes", Fix: fmt.Sprintf("raise k8sClientRateLimit.qps above %g, and burst with it", math.Ceil(needed)),
			})
		}
	}),
}

var bgpDangling = rule.Rule{
	ID:       "cni/bgp-dangling",
	Severity: rule.Error,
	Doc: `BGP is set up, and no routes come of it.

For Cilium, a peer names a configuration that does not exist, or that selects no advertisement, or an advertisement selects no pod pool, which is an error only with --complete. For Calico, the mesh of nodes is off and there is no BGPPeer.`,
	Run: func(p *rule.Pass) {
		checked := map[string]bool{}
		for _, config := range p.Objects(cilium.BGPClusterConfig) {
			for i, instance := range tree.As[[]any](config.Object, "spec", "bgpInstances") {
				for j, peer := range tree.As[[]any](instance, "peers") {
					name := tree.As[string](peer, "peerConfigRef", "name")
					peerConfig, found := p.Object(corbel.Ref{Group: cilium.Group, Kind: cilium.BGPPeerConfig.Kind, Name: name})
					if found && !checked[name] {
						checked[name] = true
						reportUnadvertised(p, peerConfig)
					}
					if !found && name != "" && !match.IsVariable(name) {
						p.Report(rule.Finding{
							At:      rule.At(config, corbel.Path(fmt.Sprintf("spec.bgpInstances[%d].peers[%d].peerConfigRef.name", i, j))),
							Message: "there is no CiliumBGPPeerConfig " + name, Why: "the session with this peer is not opened", Fix: "add it, or correct the name",
						})
					}
				}
			}
		}
		ofCilium(reportNoPodPool)(p)
		reportNoCalicoPeers(p)
	},
}

func reportUnadvertised(p *rule.Pass, config corbel.Object) {
	for _, family := range tree.As[[]any](config.Object, "spec", "families") {
		selector := cilium.Selector(family, "advertisements")
		if tree.As[tree.Map](family, "advertisements") != nil && slices.ContainsFunc(p.Objects(cilium.BGPAdvertisement), func(a corbel.Object) bool {
			return selector.Matches(match.Set{Own: a.GetLabels()}) != match.No
		}) {
			return
		}
	}
	p.Report(rule.Finding{
		At: rule.At(config, "spec.families"), Message: fmt.Sprintf("%s selects no CiliumBGPAdvertisement", config.Ref()),
		Why: "the session comes up, and the peer is told nothing", Fix: "give a family's advertisements the labels of one",
	})
}

func reportNoCalicoPeers(p *rule.Pass) {
	config, found := calico.Default(p.Input, "BGPConfiguration")
	if !found || len(calico.Objects(p.Input, "BGPPeer")) > 0 {
		return
	}
	pools := calico.Pools(p.Input)
	withoutBGP := len(pools) > 0 && !slices.ContainsFunc(pools, func(pool calico.Pool) bool { return pool.ForPods && !pool.VXLAN() }) ||
		slices.ContainsFunc(calico.Of(p.Input), func(c calico.Install) bool { return !c.BGP().Is("Enabled") || !routesByBIRD(c) })
	if mesh, _ := tree.Get(config.Object, "spec", "nodeToNodeMeshEnabled"); mesh == false && !withoutBGP {
		p.Report(rule.Finding{
			At: rule.At(config, "spec.nodeToNodeMeshEnabled"), Message: "Calico's mesh of nodes is off, and there is no BGPPeer",
			Why: "no node learns the others' pods", Fix: "add a BGPPeer for the routers or the route reflectors",
		})
	}
}
