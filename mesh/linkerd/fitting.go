package linkerd

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

func (i Install) adapt(s *corbel.Scope, f *fit.Fitting, release corbel.Release) {
	chart := catalog.Identify(release)
	if chart == catalog.LinkerdMulticluster {
		toLinks(s, f)
	}
	if s.External() {
		return
	}
	switch chart {
	case catalog.LinkerdCRDs:
		f.Ensure("installGatewayAPI", false, corbel.Cause{Why: "the chart would install a second copy of Gateway API's CRDs"})
	case catalog.LinkerdCNI:
		toFamilies(s, f)
		toNodes(s, f)
	case catalog.LinkerdControlPlane:
		toFamilies(s, f)
		toNetworks(s, f)
	default:
		f.Default("createNamespaceMetadataJob", false, corbel.Cause{Why: "the bundle labels the namespace"})
	}
	toMirror(s.Mirror(), f, chart)
}

func toFamilies(s *corbel.Scope, f *fit.Fitting) {
	network := s.Facts().Network
	if slices.ContainsFunc(slices.Concat(network.Pods, network.Services), func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		f.Default("disableIPv6", false, corbel.Cause{By: "Cluster.Network", Why: "IPv6 traffic would otherwise pass the proxies by"})
	}
}

// toNetworks only adds to the chart's ranges: a CNI's pools, or a peer's, may lie anywhere in those.
func toNetworks(s *corbel.Scope, f *fit.Fitting) {
	const key = "clusterNetworks"
	if f.Has(key) {
		return
	}
	var networks []netip.Prefix
	for text := range strings.SplitSeq(f.Text(key), ",") {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			networks = append(networks, prefix)
		}
	}
	var causes []string
	cover := func(by string, ranges []netip.Prefix) {
		for _, own := range ranges {
			if !slices.ContainsFunc(networks, func(p netip.Prefix) bool { return cidr.Covers(p, own) }) {
				networks, causes = append(networks, own), append(causes, by)
			}
		}
	}
	cover("Cluster.Network.Pods", s.Facts().Network.Pods)
	cover("Cluster.Network.Services", s.Facts().Network.Services)
	for _, demand := range corbel.Demands[mirroring](s) {
		cover(demand.By, demand.Need.pods)
	}
	if causes != nil {
		f.Default(key, commaSeparated(networks), corbel.Cause{
			By: strings.Join(slices.Compact(causes), " and "), Why: "proxies use neither discovery nor mTLS for an address outside these",
		})
	}
}

func toNodes(s *corbel.Scope, f *fit.Fitting) {
	cause := corbel.Cause{By: "Cluster.Distribution", Why: "its nodes keep their CNI in a place of their own"}
	ownCNI := s.Facts().Network.BuiltInCNI == corbel.Flannel || len(corbel.Offers[need.PodNetwork](s)) == 0
	switch distribution := s.Facts().Distribution; {
	case distribution == corbel.K3s && ownCNI:
		f.Default("destCNINetDir", "/var/lib/rancher/k3s/agent/etc/cni/net.d", cause)
		f.Default("destCNIBinDir", "/var/lib/rancher/k3s/data/cni", cause)
	case distribution == corbel.GKE:
		f.Default("destCNIBinDir", "/home/kubernetes/bin", cause)
	}
}

// images are what each chart pulls, by the key that names it. That includes what is injected into other pods.
var images = map[catalog.Chart]map[corbel.Path]string{
	catalog.LinkerdControlPlane: {"proxy.image.name": registry + "/proxy", "debugContainer.image.name": registry + "/debug", "controllerImage": registry + "/controller"},
	catalog.LinkerdCNI:          {"image.name": registry + "/cni-plugin"},
	catalog.LinkerdViz:          {"defaultRegistry": registry, "prometheus.image.registry": "docker.io/prom"},
	catalog.LinkerdMulticluster: {
		"controllerDefaults.image.name": registry + "/controller", "localServiceMirror.image.name": registry + "/controller", "gateway.pauseImage": "registry.k8s.io/pause:3.2",
	},
}

const registry = "cr.l5d.io/linkerd"

func toMirror(mirror corbel.Mirror, f *fit.Fitting, chart catalog.Chart) {
	for key, image := range images[chart] {
		if mirror.Registry == "" {
			break
		}
		if strings.HasSuffix(strings.ToLower(string(key)), "registry") { // A chart adds the image's name.
			f.Default(key, strings.TrimSuffix(mirror.Image(image+"/image"), "/image"), mirror.Cause())
		} else {
			f.Default(key, mirror.Image(image), mirror.Cause())
		}
	}
	if len(mirror.PullSecrets) > 0 && images[chart] != nil {
		f.Default("imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
}

func (i Install) fitsNodes(facts corbel.Facts) error {
	nodes := 0
	for _, pool := range facts.NodePools {
		if pool.Max == 0 {
			return nil
		}
		nodes += pool.Max
	}
	if i.HighAvailability && nodes > 0 && nodes < replicas {
		return field.Invalid(field.NewPath("HighAvailability"), true, "it needs three nodes, and Cluster.NodePools allows fewer; add nodes, or leave it off")
	}
	return nil
}

// addNamespace labels a release's namespace as Linkerd's own installer does, which its charts leave out.
func (i Install) addNamespace(s *corbel.Scope, release corbel.Release) error {
	const webhooks, level = "config.linkerd.io/admission-webhooks", "metadata.labels[pod-security.kubernetes.io/enforce]"
	meta := metav1.ObjectMeta{Name: release.Namespace}
	var adaptations []corbel.Adaptation
	if i.CNI == nil && s.Facts().Distribution == corbel.Talos {
		adaptations = append(adaptations, corbel.Default(level, "privileged",
			corbel.Cause{By: "Cluster.Distribution", Why: "Talos enforces the baseline level, which refuses the proxy's init container"}).Widening())
	}
	switch catalog.Identify(release) {
	case catalog.LinkerdCNI:
		meta.Labels = map[string]string{"linkerd.io/cni-resource": "true", webhooks: "disabled"}
		adaptations = append(adaptations, corbel.Default(level, "privileged", corbel.Cause{Why: "the CNI's pods write to their node"}).Widening())
	case catalog.LinkerdControlPlane:
		meta.Labels = map[string]string{"linkerd.io/is-control-plane": "true", "linkerd.io/control-plane-ns": meta.Name, webhooks: "disabled"}
		meta.Annotations = map[string]string{inject: string(NoProxy)}
	default:
		meta.Labels = map[string]string{"linkerd.io/extension": strings.TrimPrefix(release.Chart, "linkerd-")}
		if url := tree.As[string](tree.Map(release.Values), "prometheusUrl"); url != "" {
			meta.Annotations = map[string]string{"viz.linkerd.io/external-prometheus": url}
		}
	}
	return s.Add(&corev1.Namespace{ObjectMeta: meta}, adaptations...)
}
