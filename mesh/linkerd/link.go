package linkerd

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/remote"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Link mirrors another cluster's exported Services into this one. It goes one
// way. Apply reads the credentials from that cluster, so it needs a way there.
// Both need [Install.MultiCluster] and a root in common. [MultiCluster] writes these.
type Link struct {
	// Cluster is the other's name. It is required, and ends the names of its Services here.
	Cluster string
	// APIServer is the host:port at which this cluster's pods reach the other's API
	// server. Empty means the address that it gives its own pods, read at apply time.
	APIServer string

	// Gateway is the other's, for [ThroughGateway]. It or Flat is required.
	Gateway *RemoteGateway
	// Flat says that this cluster's pods reach the other's, for [PodToPod] and [Federated].
	Flat bool
	// Pods are the other's ranges, which a flat link adds to [Install.Networks].
	Pods []netip.Prefix

	// Namespace, TrustDomain and ClusterDomain are as in the other's [Install].
	Namespace, TrustDomain, ClusterDomain string
}

// A RemoteGateway is the [Gateway] at the other end of a [Link], on the chart's ports.
type RemoteGateway struct {
	// Address is its IP address or DNS name. Empty means its load balancer's, read at apply time.
	Address string
	// ByName reads the load balancer's host name instead of its IP address, as AWS needs.
	ByName bool
}

// mirroring is a link's need for a controller of its own in the multicluster chart.
type mirroring struct {
	cluster string
	gateway bool
	pods    []netip.Prefix
}

func (m mirroring) Need() string { return "a controller that mirrors cluster " + m.cluster }

func toLinks(s *corbel.Scope, f *fit.Fitting) {
	var controllers []fit.Values
	var cause corbel.Cause
	for _, demand := range corbel.Demands[mirroring](s) {
		controller := fit.Values{"gateway": fit.Values{"enabled": demand.Need.gateway}}
		controller.Set("link.ref.name", demand.Need.cluster)
		controllers, cause = append(controllers, controller), demand.Because("each link is served by a controller of its own")
	}
	// A list that the user wrote may tune them. The checker finds one that it lacks.
	if controllers != nil && !s.External() {
		f.Default("controllers", controllers, cause)
	}
}

var _ corbel.Declarer = Link{}

func (l Link) String() string { return "linkerd.Link " + l.Cluster }

const gatewayName = "linkerd-gateway"

func (l Link) secretName() string { return "cluster-credentials-" + l.Cluster }

func (l Link) install() Install {
	return Install{Namespace: l.Namespace, TrustDomain: l.TrustDomain, ClusterDomain: l.ClusterDomain}
}

// Object returns the Link, without its credentials or an address that is read at apply time.
func (l Link) Object() (*unstructured.Unstructured, error) {
	clusterDomain, _ := l.install().domains()
	spec := fit.Values{
		"targetClusterName": l.Cluster, "targetClusterDomain": clusterDomain,
		"targetClusterLinkerdNamespace": l.install().namespace(), "clusterCredentialsSecret": l.secretName(),
	}
	if l.Flat {
		spec.Set("remoteDiscoverySelector.matchLabels", PodToPod.labels())
		spec.Set("federatedServiceSelector.matchLabels", Federated.labels())
	}
	if l.Gateway != nil {
		spec.Set("selector.matchLabels", ThroughGateway.labels())
		spec.Optional("gatewayAddress", l.Gateway.Address)
		spec.Set("gatewayPort", "4143")
		spec.Set("gatewayIdentity", l.install().Identity(ServiceAccount{Namespace: multiclusterNamespace, Name: gatewayName}))
		spec.Set("probeSpec", fit.Values{"path": "/ready", "port": "4191", "period": "3s"})
	}
	return custom.Kind[fit.Values]{APIVersion: "multicluster.linkerd.io/v1alpha3", Name: "Link"}.New(l.validate(), multiclusterNamespace, l.Cluster, spec)
}

func (l Link) validate() *valid.Errors {
	var errs valid.Errors
	validateLinkName(&errs, field.NewPath("Cluster"), l.Cluster)
	errs.OptionalHostPort(field.NewPath("APIServer"), l.APIServer)
	errs.OptionalLabel(field.NewPath("Namespace"), l.Namespace)
	errs.OptionalName(field.NewPath("TrustDomain"), l.TrustDomain)
	errs.OptionalName(field.NewPath("ClusterDomain"), l.ClusterDomain)
	if errs.Prefixes(field.NewPath("Pods"), l.Pods); len(l.Pods) > 0 && !l.Flat {
		errs.Invalid(field.NewPath("Pods"), l.Pods[0].String(), "only a flat link reaches them; set Flat, or remove these")
	}
	switch {
	case l.Gateway != nil:
		l.Gateway.validate(&errs, field.NewPath("Gateway"))
	case !l.Flat:
		errs.Required(field.NewPath("Gateway"), "write &linkerd.RemoteGateway{}, or set Flat if pods reach each other")
	}
	return &errs
}

func (g RemoteGateway) validate(errs *valid.Errors, at *field.Path) {
	if _, err := netip.ParseAddr(g.Address); err != nil && g.Address != "" {
		errs.OneHost(at.Child("Address"), g.Address)
	}
	if g.Address != "" && g.ByName {
		errs.Invalid(at.Child("ByName"), true, "nothing is read when there is an Address; set one of the two")
	}
}

func validateLinkName(errs *valid.Errors, at *field.Path, name string) {
	const longest = 63 - len("probe-") // The chart names a Service after it.
	if errs.Label(at, name); len(name) > longest {
		errs.Invalid(at, name, "use at most %d characters", longest)
	}
}

// Declare waits for the mesh, and asks it for a controller.
func (l Link) Declare(d *corbel.Declaration) {
	d.Require(controlPlane)
	d.Want(mirroring{cluster: l.Cluster, gateway: l.Gateway != nil, pods: slices.Clone(l.Pods)})
}

// Render adds the Link, and the credentials for its controller and for the control plane.
func (l Link) Render(s *corbel.Scope) error {
	link, err := l.Object()
	if err != nil {
		return err
	}
	if l.Cluster == s.Facts().Name {
		return field.Invalid(field.NewPath("Cluster"), l.Cluster, "that is this cluster; name the other")
	}
	if g := l.Gateway; g != nil && g.Address == "" {
		s.Defer(corbel.Deferred{
			Into: corbel.FieldRef{Of: custom.Ref(link), Path: "spec.gatewayAddress"}, Cluster: l.Cluster,
			From: corbel.FieldRef{
				Of:   corbel.Ref{Kind: "Service", Namespace: multiclusterNamespace, Name: gatewayName},
				Path: "status.loadBalancer.ingress[0]." + map[bool]corbel.Path{false: "ip", true: "hostname"}[g.ByName],
			},
		})
	}
	plane := defaultNamespace
	for _, offer := range corbel.Offers[need.Mesh](s) {
		if offer.Need.Product == need.Linkerd {
			plane = cmp.Or(offer.Need.Namespace, plane)
		}
	}
	const prefix = "multicluster.linkerd.io/"
	clusterDomain, trustDomain := l.install().domains()
	errs := []error{s.Add(link)}
	for _, meta := range []metav1.ObjectMeta{
		{Name: l.secretName(), Namespace: multiclusterNamespace},
		{
			Name: l.secretName(), Namespace: plane, Labels: map[string]string{prefix + "cluster-name": l.Cluster},
			Annotations: map[string]string{prefix + "trust-domain": trustDomain, prefix + "cluster-domain": clusterDomain},
		},
	} {
		s.Order(corbel.Ref{Kind: "Secret", Namespace: meta.Namespace, Name: meta.Name}, custom.Ref(link), "the controller reads the credentials when it sees the link")
		errs = append(errs, remote.AddKubeconfig(s, &corev1.Secret{ObjectMeta: meta, Type: "mirror.linkerd.io/remote-kubeconfig"}, "kubeconfig", remote.Cluster{
			Name: l.Cluster, APIServer: l.APIServer,
			Token: corbel.Ref{Kind: "Secret", Namespace: multiclusterNamespace, Name: "linkerd-service-mirror-remote-access-default-token"},
		}))
	}
	return errors.Join(errs...)
}
