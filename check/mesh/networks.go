package mesh

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/secret"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func eastWestGateways(in *rule.Input) []corbel.Object {
	return slices.DeleteFunc(slices.Clone(in.Objects(gvk.Gateway)), func(o corbel.Object) bool {
		return specOf(o).text("gatewayClassName") != meshkeys.EastWestClass
	})
}

// networkGateways returns the releases of Istio's gateway chart that are for other networks.
func networkGateways(in *rule.Input) []chart.Install {
	return slices.DeleteFunc(chart.Of(in, catalog.IstioGateway), func(i chart.Install) bool { return i.Written("networkGateway").Text() == "" })
}

func labelOf(in *rule.Input, object corbel.Object) chart.Value {
	return chart.Field(in, object, corbel.Path(tree.Join("metadata", "labels", meshkeys.Network)))
}

// podRanges returns those that the CNI gives out, or else those that the cluster states.
func podRanges(in *rule.Input) (ranges []cluster.Range) {
	for _, pool := range network.Pools(in) {
		ranges = append(ranges, cluster.Ranges([]netip.Prefix{pool.Prefix}, pool.At)...)
	}
	if len(ranges) == 0 {
		return cluster.Of(in).Pods
	}
	return ranges
}

func reportOverlap(p *rule.Pass, peer *rule.Input, why, fix string) {
	for _, own := range podRanges(p.Input) {
		if other, overlaps := cluster.Overlapping(podRanges(peer), own.Prefix); overlaps {
			p.Report(rule.Finding{At: own.At, Message: fmt.Sprintf("the pods' range %s overlaps the other cluster's, %s", own.Prefix, other.Prefix), Why: why, Fix: fix, Related: inPeer(other.At, peer)})
			return
		}
	}
}

var networkName = rule.Rule{
	ID:       "mesh/network-name",
	Severity: rule.Error,
	Doc: `Istio's name for a cluster's network is not the same everywhere, or is shared by clusters whose pods cannot reach each other.

istiod, ztunnel, the label of istiod's namespace and the east-west gateway must agree. Clusters with one name, or with none, call each other's pods directly. Whether their ranges are routed cannot be known offline.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		name := c.Istiod.Network()
		var others []chart.Value
		for _, ztunnel := range model.Istio(p.Input, catalog.Ztunnel) {
			others = append(others, ztunnel.Network())
		}
		// The label alone does nothing while the mesh has one network.
		namespace, idle := workload.NamespaceOf(p.Input, c.Istiod.Namespace), name.Off() && !c.Istiod.Ambient().On() && len(c.Peers())+len(networkGateways(p.Input)) == 0
		if namespace.Labels[meshkeys.Network] != "" && !idle || namespace.Defined && len(eastWestGateways(p.Input)) > 0 {
			others = append(others, labelOf(p.Input, namespace.Object))
		}
		for _, object := range eastWestGateways(p.Input) {
			others = append(others, labelOf(p.Input, object))
		}
		for _, install := range networkGateways(p.Input) {
			others = append(others, install.Written("networkGateway"))
		}
		for _, other := range others {
			if differ(other, name) {
				p.Report(rule.Finding{
					At: other.At, Message: fmt.Sprintf("the network is %q here, and %q to istiod", other.Text(), name.Text()),
					Why: "proxies dial addresses that they cannot reach", Fix: "use one name", Related: see(name.At, "istiod's is here"),
				})
			}
		}
		for _, peer := range c.Peers() {
			if same(name, peer.Istiod.Network()) {
				reportOverlap(p, peer.Input, "on one network, a call to the other cluster's pod lands in this one", "give each cluster a network of its own, with an east-west gateway")
			}
		}
	}),
}

var eastWestGateway = rule.Rule{
	ID:       "mesh/east-west-gateway",
	Severity: rule.Error,
	Doc: `A mesh spans networks, and a cluster has no gateway that the others can come in by.

In ambient mode that is a Gateway of class istio-east-west that terminates HBONE. With sidecars it is a gateway release with networkGateway, and AUTO_PASSTHROUGH on 15443. Its load balancer must pass TLS on. gateway/no-load-balancer looks for the provider.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		report := func(severity rule.Severity, at rule.Location, message, fix string) {
			p.Report(rule.Finding{Severity: severity, At: at, Message: message, Why: "no other network reaches this cluster's pods", Fix: fix})
		}
		endsTLS := func(annotations chart.Value) {
			if tree.As[any](annotations.Value, "service.beta.kubernetes.io/aws-load-balancer-ssl-cert") != nil {
				report(rule.Error, annotations.At, "the load balancer ends TLS", "remove its certificate, so that it passes TCP on")
			}
		}
		for _, object := range eastWestGateways(p.Input) {
			endsTLS(chart.Field(p.Input, object, "spec.infrastructure.annotations"))
			if !slices.ContainsFunc(specOf(object).items("listeners"), func(l node) bool {
				return l.text("protocol") == "HBONE" && l.has("tls") && l.text("tls.mode") != "Passthrough"
			}) {
				report(rule.Error, rule.At(object, "spec.listeners"), "no listener terminates HBONE", "add one on 15008, with the protocol HBONE and the TLS mode Terminate")
			}
		}
		for _, install := range networkGateways(p.Input) {
			endsTLS(install.Written("service.annotations"))
			if kind, external := install.Written("service.type"), install.Written("service.externalIPs"); kind.Is("ClusterIP") && (external.Off() || external.Is("[]")) {
				report(rule.Error, kind.At, "the gateway has no address outside the cluster", "make its Service a LoadBalancer")
			}
		}
		name := c.Istiod.Network()
		spans := slices.ContainsFunc(c.Peers(), func(peer model.IstioCluster) bool { return differ(name, peer.Istiod.Network()) })
		// The gateway of any cluster serves its whole network.
		served := slices.ContainsFunc(append(c.Peers(), c), func(member model.IstioCluster) bool {
			return !differ(name, member.Istiod.Network()) && hasEastWest(member.Input)
		})
		if spans && !served && c.Istiod.Value("global.meshNetworks").Off() {
			report(ifAbsent(p), name.At, fmt.Sprintf("the mesh has several networks, and %q has no east-west gateway", name.Text()), "add one, as istio.Membership does")
		}
	}),
}

func hasEastWest(in *rule.Input) bool {
	labelled := func(o corbel.Object) bool { return o.GetLabels()[meshkeys.Network] != "" }
	passes := slices.ContainsFunc(in.Objects(model.IstioGateway), func(o corbel.Object) bool {
		return slices.ContainsFunc(specOf(o).items("servers"), func(s node) bool { return s.text("tls.mode") == "AUTO_PASSTHROUGH" })
	})
	mayBe := func(i chart.Install) bool { return !i.Written("networkGateway").Off() }
	return len(eastWestGateways(in)) > 0 || slices.ContainsFunc(in.Objects(gvk.Gateway), labelled) ||
		passes && (slices.ContainsFunc(chart.Of(in, catalog.IstioGateway), mayBe) || slices.ContainsFunc(in.Objects(gvk.Service), labelled))
}

var remoteSecret = rule.Rule{
	ID:       "mesh/remote-secret",
	Severity: rule.Error,
	Doc: `istiod has no way to read another cluster of its mesh.

It needs a Secret in its own namespace, labelled istio/multiCluster: "true", whose key is that cluster's name and whose server its pods can reach. Secrets are often kept out of Git, so one that is absent is a warning, unless the input is complete.`,
	Run: withIstio(func(p *rule.Pass, c model.IstioCluster) {
		report := func(severity rule.Severity, at rule.Location, message, fix string) {
			p.Report(rule.Finding{Severity: severity, At: at, Message: message, Why: "istiod knows none of that cluster's endpoints", Fix: fix})
		}
		secrets, misplaced := c.RemoteSecrets(), false
		for _, object := range p.Objects(gvk.Secret) {
			if strings.HasPrefix(object.GetName(), "istio-remote-secret-") && len(model.SecretKeys(object)) > 0 && !c.Reads(object) {
				misplaced = true
				report(rule.Error, rule.At(object, "metadata"), "istiod does not see this Secret", fmt.Sprintf(`put it in %s, with the label %s: "true"`, c.Istiod.Namespace, meshkeys.RemoteCluster))
			}
		}
		for _, name := range tree.Keys(secrets) {
			if text, _, _ := model.SecretText(secrets[name], name); isLoopback(text) {
				report(rule.Error, rule.At(secrets[name], ""), fmt.Sprintf("the server of %s is a loopback address", name), "use an address of its API server that this cluster's pods reach")
			}
		}
		for _, peer := range c.Peers() {
			name := peer.Istiod.ClusterName()
			if _, has := secrets[name.Text()]; has || misplaced || !name.Known || !c.Istiod.Remote().Off() || same(name, c.Istiod.ClusterName()) {
				continue
			}
			if wrong, has := secrets[peer.Facts().Name]; has {
				report(rule.Error, rule.At(wrong, ""), fmt.Sprintf("the key is %s, and that cluster's istiod calls it %s", peer.Facts().Name, name.Text()), "name the key as the cluster's istiod does")
			} else if !secret.MayBeMade(p.Input, c.Istiod.Namespace) {
				report(ifAbsent(p), c.Istiod.At(), fmt.Sprintf("no remote secret has the key %s", name.Text()), "add one, as istio.Membership does")
			}
		}
	}),
}

func isLoopback(kubeconfig []byte) bool {
	var config struct {
		Clusters []struct{ Cluster struct{ Server string } }
	}
	if yaml.Unmarshal(kubeconfig, &config) != nil || len(config.Clusters) == 0 {
		return false
	}
	server, err := url.Parse(config.Clusters[0].Cluster.Server)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(server.Hostname())
	return server.Hostname() == "localhost" || address.IsLoopback() || address.IsUnspecified()
}
