package mesh

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/pki"
)

// withIstio adapts a rule's function to run only for an input that installs istiod.
func withIstio(run func(*rule.Pass, model.IstioCluster)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		if c, installed := model.IstioOf(p.Input); installed {
			run(p, c)
		}
	}
}

// differ reports whether two values are known, and not the same.
func differ(a, b chart.Value) bool { return a.Known && b.Known && a.Text() != b.Text() }

func same(a, b chart.Value) bool { return a.Known && b.Known && a.Text() == b.Text() }

// inPeer notes a place in another cluster, which is no part of this input.
func inPeer(at rule.Location, peer *rule.Input) []rule.Related {
	at.Ref = corbel.Ref{}
	if name := peer.Facts().Name; name != "" {
		return see(at, "this is in cluster "+name)
	}
	return see(at, "this is in the other cluster")
}

var trustRoot = rule.Rule{
	ID:       "mesh/trust-root",
	Severity: rule.Error,
	Doc: `The issuer of one cluster of a mesh is under none of the roots that another believes.

Both directions are judged, so that applying one step of a rotation too early is refused in either cluster. Istio and Cilium make a root of their own if they are given none, which is reported only with --complete.`,
	Run: func(p *rule.Pass) {
		if c, installed := model.IstioOf(p.Input); installed {
			for _, peer := range c.Peers() {
				if c.Istiod.Remote().Off() && peer.Istiod.Remote().Off() {
					compareTrust(p, peer.Input, model.IstioTrust)
				}
			}
		}
		for _, peer := range model.LinkerdPeers(p.Input) {
			compareTrust(p, peer, model.LinkerdTrust)
		}
		if c, meshed := model.ClusterMeshOf(p.Input); meshed {
			for _, peer := range c.Peers() {
				compareTrust(p, peer.Input, model.CiliumTrust)
			}
		}
	},
}

func compareTrust(p *rule.Pass, peer *rule.Input, trustOf func(*rule.Input) model.Trust) {
	ours, theirs := trustOf(p.Input), trustOf(peer)
	refuses := func(judge, signer model.Trust) bool {
		return !judge.MoreRoots && len(judge.Roots) > 0 && len(signer.Chain) > 0 && !pki.Chains(signer.Chain, judge.Roots)
	}
	finding := rule.Finding{Why: "every handshake between the clusters fails", Fix: "give all clusters one root, and each an intermediate under it"}
	switch {
	case ours.OwnRoot && !theirs.Federates:
		finding.At, finding.Message = ours.IssuerAt, ours.Mesh+" makes a root of its own, which no other cluster believes"
	case refuses(theirs, ours):
		finding.At, finding.Message, finding.Related = ours.IssuerAt, "this issuer is under none of the other cluster's roots", inPeer(theirs.RootsAt, peer)
	case refuses(ours, theirs):
		finding.At, finding.Message, finding.Related = ours.RootsAt, "the other cluster's issuer is under none of these roots", inPeer(theirs.IssuerAt, peer)
	case len(ours.Roots) == 0 || len(theirs.Roots) == 0 || ours.MoreRoots || theirs.MoreRoots:
		p.Lacks("the roots of " + ours.Mesh + " in every cluster")
		return
	default:
		return
	}
	p.Report(finding)
}

var meshID = rule.Rule{
	ID:       "mesh/mesh-id",
	Severity: rule.Warning,
	Doc: `Two clusters of one mesh differ in their mesh ID, or in their trust domain.

The first splits their telemetry. The second is an error, unless each lists the other's domain as an alias.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		for _, peer := range c.Peers() {
			domain, other := c.Istiod.TrustDomain(), peer.Istiod.TrustDomain()
			aliased := !c.Istiod.Value("meshConfig.trustDomainAliases").Known ||
				slices.ContainsFunc(c.Istiod.TrustDomains(), func(alias string) bool { return match.Equal(alias, other.Text()) != match.No })
			// A remote cluster's workloads are named by its primary.
			if differ(domain, other) && !aliased && c.Istiod.Remote().Off() && peer.Istiod.Remote().Off() {
				p.Report(rule.Finding{
					Severity: rule.Error, At: domain.At, Message: fmt.Sprintf("the trust domain is %s, and that of %s is %s", domain.Text(), peer.Name(), other.Text()),
					Why: "its workloads are refused", Fix: "use one domain, or list the other in meshConfig.trustDomainAliases", Related: inPeer(other.At, peer.Input),
				})
			}
			if id, other := c.Istiod.Value("global.meshID"), peer.Istiod.Value("global.meshID"); differ(id, other) && peer.Istiod.Remote().Off() && c.Istiod.Remote().Off() {
				p.Report(rule.Finding{
					At: id.At, Message: fmt.Sprintf("the mesh ID is %q, and that of %s is %q", id.Text(), peer.Name(), other.Text()),
					Why: "their telemetry counts as two meshes", Fix: "use one ID", Related: inPeer(other.At, peer.Input),
				})
			}
		}
	}),
}

var clusterName = rule.Rule{
	ID:       "mesh/cluster-name",
	Severity: rule.Error,
	Doc: `Istio's name for a cluster is not the same in all its charts, or is another cluster's too.

It is "Kubernetes" unless set.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		name := c.Istiod.ClusterName()
		for _, ztunnel := range model.Istio(p.Input, catalog.Ztunnel) {
			if own := ztunnel.ClusterName(); differ(own, name) {
				p.Report(rule.Finding{
					At: own.At, Message: fmt.Sprintf("ztunnel calls the cluster %s, and istiod calls it %s", own.Text(), name.Text()),
					Why: "istiod gives it no certificates", Fix: "set multiCluster.clusterName to " + name.Text(), Related: see(name.At, "istiod's is here"),
				})
			}
		}
		for _, peer := range c.Peers() {
			if other := peer.Istiod.ClusterName(); same(name, other) {
				p.Report(rule.Finding{
					At: name.At, Message: "two clusters of the mesh are named " + name.Text(), Why: "each takes the other for itself, and ignores it",
					Fix: "give each its own global.multiCluster.clusterName", Related: inPeer(other.At, peer.Input),
				})
			}
		}
	}),
}

var ambientMultiNetwork = rule.Rule{
	ID:       "mesh/ambient-multi-network",
	Severity: rule.Error,
	Doc: `An ambient mesh spans clusters in a way that istiod does not serve.

It needs AMBIENT_ENABLE_MULTI_NETWORK, and a control plane in every cluster.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		if !c.Istiod.Ambient().On() {
			return
		}
		spans := len(eastWestGateways(p.Input)) > 0 || slices.ContainsFunc(c.Peers(), func(peer model.IstioCluster) bool { return peer.Istiod.Ambient().On() })
		switch remote, switched := c.Istiod.Remote(), c.Istiod.Value("env.AMBIENT_ENABLE_MULTI_NETWORK"); {
		case remote.On():
			p.Report(rule.Finding{At: remote.At, Message: "the cluster is in ambient mode, with no control plane of its own", Why: "its ztunnels get no configuration", Fix: "run istiod in every cluster"})
		case spans && switched.Off():
			p.Report(rule.Finding{
				At: switched.At, Message: "the ambient mesh spans clusters, and AMBIENT_ENABLE_MULTI_NETWORK is off",
				Why: "istiod makes no class " + meshkeys.EastWestClass + ", and tells ztunnel of no other cluster", Fix: `set env.AMBIENT_ENABLE_MULTI_NETWORK to "true"`,
			})
		}
	}),
}

var globalServiceDrift = rule.Rule{
	ID:       "mesh/global-service-drift",
	Severity: rule.Warning,
	Doc: `A Service that spans clusters is not the same in each.

Its ports must agree, as must its waypoint's name, and the label or annotation that makes it global. With sidecars every Service is global, but for those of kube-system and of istiod.`,
	Run: func(p *rule.Pass) {
		if c, installed := model.IstioOf(p.Input); installed {
			for _, peer := range c.Peers() {
				compareServices(p, peer.Input, "the label "+meshkeys.Global, func(o corbel.Object) bool {
					if c.Istiod.Ambient().Off() { // Istio keeps each cluster's own Services local.
						return o.GetNamespace() != "kube-system" && o.GetNamespace() != c.Istiod.Namespace
					}
					return o.GetLabels()[meshkeys.Global] == "true" && c.Istiod.Value("meshConfig.serviceScopeConfigs").Off()
				})
			}
		}
		if c, meshed := model.ClusterMeshOf(p.Input); meshed {
			const marker = "service.cilium.io/global"
			for _, peer := range c.Peers() {
				compareServices(p, peer.Input, "the annotation "+marker, func(o corbel.Object) bool { return o.GetAnnotations()[marker] == "true" })
			}
		}
	},
}

func compareServices(p *rule.Pass, peer *rule.Input, marker string, isGlobal func(corbel.Object) bool) {
	ports := func(s *service.Service) (all []string) {
		for _, port := range s.Spec.Ports {
			all = append(all, fmt.Sprint(port.Name, " ", port.Port, " ", service.Protocol(port)))
		}
		return slices.Sorted(slices.Values(all))
	}
	waypoint := func(in *rule.Input, s *service.Service) chart.Value {
		use, _ := model.ServiceWaypoint(in, s.Object.GetNamespace(), s)
		return chart.Value{Value: use.Waypoint.Name, Known: s.Object.GetLabels()[meshkeys.UseWaypoint] != "" || workload.NamespaceOf(in, s.Object.GetNamespace()).Defined}
	}
	for _, ours := range service.Of(p.Input).All {
		theirs, what := model.ServiceOf(peer, ours.Object.Ref()), ""
		switch {
		case theirs == nil || !isGlobal(ours.Object) && !isGlobal(theirs.Object) || ours.Spec.Type == corev1.ServiceTypeExternalName:
			continue
		case isGlobal(ours.Object) != isGlobal(theirs.Object):
			what = marker
		case !slices.Equal(ports(ours), ports(theirs)):
			what = "its ports"
		case differ(waypoint(p.Input, ours), waypoint(peer, theirs)):
			what = "its waypoint"
		default:
			continue
		}
		p.Report(rule.Finding{
			At: rule.At(ours.Object, ""), Message: "the Service differs from the other cluster's in " + what,
			Why: "calls cross between the clusters only in part", Fix: "make the two equal", Related: inPeer(rule.At(theirs.Object, ""), peer),
		})
	}
}
