package cilium

import (
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An Entity is a peer that Cilium knows by its role.
type Entity string

// The entities.
const (
	// Host is the pod's own node. It can always reach the pod.
	Host Entity = "host"
	// RemoteNodes are the other nodes.
	RemoteNodes Entity = "remote-node"
	// KubeAPIServer is the API server, wherever it runs.
	KubeAPIServer Entity = "kube-apiserver"
	// GatewayProxy is the Envoy of Cilium's Gateways and Ingresses.
	GatewayProxy Entity = "ingress"
	// Cluster is all of the above, and every pod.
	Cluster Entity = "cluster"
	// MeshedClusters is Cluster, and the same of each cluster in its [ClusterMesh].
	MeshedClusters Entity = "cluster-mesh"
	// World is everything outside the cluster.
	World Entity = "world"
)

// Peer describes it.
func (Entity) Peer() string { return "one of Cilium's entities" }

// An FQDN is a DNS name. In it "*" matches within one label, a leading "**."
// matches one label or more, and "*" alone matches any name. As a peer it is the
// addresses that the pod has been told for such names.
type FQDN string

// Peer describes it.
func (FQDN) Peer() string { return "a DNS name" }

var fqdn = regexp.MustCompile(`^([-\w*]+\.)*[-\w*]+\.?$`)

func (n FQDN) spec(errs *valid.Errors, at *field.Path) nameSpec {
	if len(n) > 255 || !fqdn.MatchString(string(n)) {
		errs.Invalid(at, n, `write a DNS name with no scheme or port, such as "api.example.com" or "*.example.com"`)
	}
	if strings.Contains(string(n), "*") {
		return nameSpec{MatchPattern: n}
	}
	return nameSpec{MatchName: n}
}

// A Service is a peer that stands for its backends. A rule's ports are still theirs.
type Service struct {
	// Name and Namespace are required.
	Namespace, Name string
}

// Peer describes it.
func (Service) Peer() string { return "a Service" }

// A ServiceAccount is the pods that run as it.
type ServiceAccount struct {
	// Name and Namespace are required.
	Namespace, Name string
}

// Peer describes it.
func (ServiceAccount) Peer() string { return "a ServiceAccount" }

// RemotePods are pods of another cluster in the [ClusterMesh].
type RemotePods struct {
	// Cluster and Pods are required.
	Cluster string
	Pods    cni.Pods
}

// Peer describes it.
func (RemotePods) Peer() string { return "pods of another cluster" }

// The labels that Cilium adds to every pod.
const (
	namespaceLabel  = "io.kubernetes.pod.namespace"
	namespaceLabels = "io.cilium.k8s.namespace.labels."
	accountLabel    = "io.cilium.k8s.policy.serviceaccount"
	clusterLabel    = "io.cilium.k8s.policy.cluster"
)

// endpoints puts pods and their namespaces in one selector.
func endpoints(errs *valid.Errors, at *field.Path, peer cni.Pods, clusterWide bool) corbel.Selector {
	pods, namespaces := policy.Pods(peer).Selectors(errs, at, clusterWide)
	selector := corbel.Selector{All: true, Labels: maps.Clone(pods.MatchLabels), Expressions: pods.MatchExpressions}
	if namespaces == nil {
		return selector
	}
	if namespaces.Size() == 0 {
		return selector.And(among(namespaceLabel, metav1.LabelSelectorOpExists))
	}
	key := func(label string) string {
		if label == corev1.LabelMetadataName {
			return namespaceLabel
		}
		return namespaceLabels + label
	}
	within := corbel.Selector{Labels: map[string]string{}}
	for label, value := range namespaces.MatchLabels {
		within.Labels[key(label)] = value
	}
	for _, term := range namespaces.MatchExpressions {
		term.Key = key(term.Key)
		within.Expressions = append(within.Expressions, term)
	}
	if len(within.Labels) == 0 { // Else NotIn would match what is no pod, such as the world.
		within = within.And(among(namespaceLabel, metav1.LabelSelectorOpExists))
	}
	return selector.And(within)
}

// add files a peer under its kind.
func (p *peersSpec) add(errs *valid.Errors, at *field.Path, peer cni.Peer, clusterWide bool) {
	switch peer := policy.Value(peer).(type) {
	case cni.Pods:
		p.Endpoints = append(p.Endpoints, endpoints(errs, at, peer, clusterWide).LabelSelector())
	case RemotePods:
		validateClusterName(errs, at.Child("Cluster"), peer.Cluster)
		p.Endpoints = append(p.Endpoints, endpoints(errs, at.Child("Pods"), peer.Pods, clusterWide).And(corbel.Label(clusterLabel, peer.Cluster)).LabelSelector())
	case ServiceAccount:
		errs.Label(at.Child("Name"), peer.Name)
		errs.Label(at.Child("Namespace"), peer.Namespace)
		p.Endpoints = append(p.Endpoints, corbel.Label(accountLabel, peer.Name).And(corbel.Label(namespaceLabel, peer.Namespace)).LabelSelector())
	case cni.CIDR:
		whole, except := policy.CIDR(peer).Strings(errs, at)
		p.CIDRs = append(p.CIDRs, cidrSpec{whole, except})
	case cni.Nodes:
		errs.RequiredSelector(at.Child("Selector"), peer.Selector.LabelSelector())
		if isEveryNode(peer) {
			p.Entities = append(p.Entities, Host, RemoteNodes)
		} else {
			p.Nodes = append(p.Nodes, peer.Selector.LabelSelector())
		}
	case cni.Anywhere:
		p.Entities = append(p.Entities, "all")
	case Entity:
		valid.RequiredOneOf(errs, at, peer, Host, RemoteNodes, KubeAPIServer, GatewayProxy, Cluster, MeshedClusters, World)
		p.Entities = append(p.Entities, peer)
	case FQDN:
		p.FQDNs = append(p.FQDNs, peer.spec(errs, at))
	case Service:
		errs.Label(at.Child("Name"), peer.Name)
		errs.Label(at.Child("Namespace"), peer.Namespace)
		var service serviceSpec
		service.Service.Name, service.Service.Namespace = peer.Name, peer.Namespace
		p.Services = append(p.Services, service)
	default:
		policy.Unsupported(errs, at, peer, "a Cilium policy")
	}
}

func isEveryNode(nodes cni.Nodes) bool { return nodes.Selector.LabelSelector().Size() == 0 }
