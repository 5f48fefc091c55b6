package linkerd

import (
	"cmp"
	"errors"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/need"
)

// Install is Linkerd's CRDs and control plane, and its optional charts. Gateway
// API's CRDs are installed with it, unless something else provides them.
type Install struct {
	// Version is the charts', such as "2026.8.3" for edge-26.8.3. It is required.
	Version string
	// Namespace is the control plane's. Empty means "linkerd".
	Namespace string
	// Source is where the charts are. Nil means Linkerd's edge repository.
	Source corbel.Source

	// Trust is required. Its issuer needs a P-256 key, which goes into a Secret and never into Helm's values.
	Trust mesh.Trust
	// RootsElsewhere says that something else, such as trust-manager, keeps the
	// roots in the ConfigMap "linkerd-identity-trust-roots". Trust then needs none.
	RootsElsewhere bool
	// TrustDomain ends every identity. Empty means ClusterDomain.
	TrustDomain string
	// ClusterDomain is the cluster's in DNS. Empty means "cluster.local".
	ClusterDomain string

	// Namespaces are enrolled. Pods that run already join when they restart.
	Namespaces []string
	// DefaultAccess is who may call a port that has no [Server]. Empty means [AllUnauthenticated].
	DefaultAccess Access
	// Networks are the addresses that proxies look up and use mTLS to. None means
	// the private ranges, and those of the cluster's pods and Services that lie outside them.
	Networks []netip.Prefix
	// ProxyResources are each proxy's CPU and memory.
	ProxyResources corev1.ResourceRequirements
	// HighAvailability runs three of everything, each on its own node, and starts no pod while it cannot be given a proxy.
	HighAvailability bool

	// CRDs and ControlPlane adjust the two charts that are always installed.
	CRDs, ControlPlane Component
	// CNI redirects traffic from the node, in namespace "linkerd-cni", so that pods need no NET_ADMIN. Nil means none.
	CNI *Component
	// Viz is the dashboard, tap and Prometheus, in "linkerd-viz". Nil means none.
	Viz *Component
	// MultiCluster is needed at both ends of a [Link], in "linkerd-multicluster". Nil means none, unless there is a Gateway.
	MultiCluster *Component
	// Gateway takes the calls of clusters whose pods cannot reach this one's. Nil means none.
	Gateway *Gateway
}

// A Component adjusts one of Linkerd's releases.
type Component struct {
	// Name is the release's. Empty means the chart's, or "linkerd-cni".
	Name string
	// Values are merged last.
	Values corbel.Values
}

// A Gateway is a load balancer that lets in the meshed pods of linked clusters.
type Gateway struct {
	// LoadBalancerClass is its loadBalancerClass.
	LoadBalancerClass string
	// Annotations are its Service's.
	Annotations map[string]string
	// From are the addresses that may connect. None means all.
	From []netip.Prefix
}

const (
	defaultNamespace      = "linkerd"
	defaultDomain         = "cluster.local"
	cniNamespace          = "linkerd-cni"
	vizNamespace          = "linkerd-viz"
	multiclusterNamespace = "linkerd-multicluster"
)

var (
	_ corbel.Declarer = Install{}

	controlPlane = need.Mesh{Product: need.Linkerd}
)

func (i Install) namespace() string { return cmp.Or(i.Namespace, defaultNamespace) }

// domains allows for their being among the raw values.
func (i Install) domains() (cluster, trust string) {
	raw := func(key string) string {
		text, _ := i.ControlPlane.Values[key].(string)
		return text
	}
	cluster = cmp.Or(raw("clusterDomain"), i.ClusterDomain, defaultDomain)
	return cluster, cmp.Or(raw("identityTrustDomain"), i.TrustDomain, cluster)
}

// Declare offers the mesh and its namespaces, and asks the CNI to make room for it.
func (i Install) Declare(d *corbel.Declaration) {
	_, trustDomain := i.domains()
	d.Provide(need.Mesh{Product: need.Linkerd, Namespace: i.namespace(), TrustDomain: trustDomain})
	for _, namespace := range i.Namespaces {
		d.Provide(need.Enrolment{Namespace: namespace, Proxy: need.LinkerdProxy})
	}
	d.Want(need.PodNetwork{})
	d.Want(need.PodLevelLoadBalancing{})
	// Its policy controller looks for the routes' kinds only when it starts.
	d.RequireOr(need.GatewayAPI{Version: "1.2"}, gateway.CRDs{Version: "1.6.3"})
	if i.CNI != nil {
		d.Require(need.ChainedCNI{})
	}
	if i.Gateway != nil {
		d.Require(need.LoadBalancer{})
	}
}

// Render adds the namespaces, the issuer and the releases, in Linkerd's order.
func (i Install) Render(s *corbel.Scope) error {
	releases, err := i.releases(s.External())
	if err != nil {
		return err
	}
	errs := []error{i.fitsNodes(s.Facts())}
	for _, demand := range corbel.Demands[mirroring](s) {
		if i.MultiCluster == nil && i.Gateway == nil {
			errs = append(errs, field.Required(field.NewPath("MultiCluster"), demand.By+" needs its chart; write &linkerd.Component{}"))
		}
	}
	for _, namespace := range i.Namespaces {
		errs = append(errs, Enrol{Namespace: namespace}.Render(s))
	}
	var plane corbel.Ref
	for n, release := range releases {
		f := fit.New(release)
		i.adapt(s, f, release)
		errs = append(errs, s.AddRelease(release, f.Adaptations()...))
		switch {
		case plane != corbel.Ref{}:
			s.Order(plane, release.Ref(), "its pods need proxies")
		case catalog.Identify(release) == catalog.LinkerdControlPlane:
			plane = release.Ref()
			for _, earlier := range releases[:n] {
				s.Order(earlier.Ref(), plane, "the control plane does not start without it")
			}
		}
		if !s.External() && catalog.Identify(release) != catalog.LinkerdCRDs {
			errs = append(errs, i.addNamespace(s, release))
		}
	}
	return errors.Join(append(errs, i.addIssuer(s, plane))...)
}
