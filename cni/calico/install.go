package calico

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/internal/vpc"
	"github.com/corbel-sdk/corbel/need"
)

// Install is Calico. With only Version set, pods get their addresses from the
// cluster's ranges, and their traffic crosses nodes in VXLAN, with no BGP.
type Install struct {
	// Version is Calico's, such as "3.32.1". It is required.
	Version string
	// Name is the release's name. Empty means "calico".
	Name string
	// Namespace is the operator's. Empty means "tigera-operator".
	Namespace string
	// Source is where the chart is. Nil means Calico's Helm repository.
	Source corbel.Source
	// CRDSource is where the CRDs are, which the chart lacks from 3.32. Nil means the
	// release's tag on GitHub.
	CRDSource corbel.Source

	// Plugin is what connects the pods. With a cloud's, Calico only enforces policy.
	// Empty means the cloud's on a cluster that runs one, and otherwise Calico's.
	Plugin Plugin
	// Pools are those that the operator makes. Nil means one for each of the
	// cluster's pod ranges.
	Pools []Pool
	// BGP runs BIRD on the nodes. Nil means if a pool or a [BGP] block needs it.
	BGP *bool
	// FelixRoutes has Felix route between the nodes, so that no pool needs BGP.
	FelixRoutes bool
	// Interface is a regular expression for the one whose address a node goes by.
	// Empty means the node's internal IP.
	Interface string
	// MTU is the pods'. Zero means to detect it. See [cni.Stack].
	MTU int
	// WireGuard encrypts pod traffic between nodes.
	WireGuard bool

	// Dataplane is empty for EBPF on a cluster with no kube-proxy, and otherwise
	// for the same as kube-proxy.
	Dataplane Dataplane
	// DSR has a backend answer a client from outside directly. It needs EBPF.
	DSR bool
	// APIServer is the host:port at which the nodes reach Kubernetes' API server
	// with no Service. Empty means the cluster's, with EBPF.
	APIServer string

	// Typha is the cache between the nodes and the API server.
	Typha Typha
	// API serves group projectcalico.org, which the other blocks use. It is on if nil.
	API *bool
	// FlowLogs runs Goldmane and Whisker, its UI. They are on if nil.
	FlowLogs *bool

	// Values are merged last, over what the fields above set.
	Values corbel.Values
}

// A Plugin is a CNI plugin.
type Plugin string

// The plugins.
const (
	Calico    Plugin = "Calico"
	AmazonVPC Plugin = "AmazonVPC"
	GKE       Plugin = "GKE"
	AzureVNET Plugin = "AzureVNET"
)

// A Dataplane is what filters and forwards on the nodes.
type Dataplane string

// The data planes.
const (
	IPTables Dataplane = "Iptables"
	NFTables Dataplane = "Nftables"
	// EBPF also implements Services.
	EBPF Dataplane = "BPF"
)

const (
	pluginKey    corbel.Path = "installation.cni.type"
	networkKey   corbel.Path = "installation.calicoNetwork."
	poolsKey                 = networkKey + "ipPools"
	bgpKey                   = networkKey + "bgp"
	dataplaneKey             = networkKey + "linuxDataplane"
	felixKey     corbel.Path = "defaultFelixConfiguration."
	hostKey      corbel.Path = "kubernetesServiceEndpoint.host"
	portKey      corbel.Path = "kubernetesServiceEndpoint.port"
)

var _ corbel.Declarer = Install{}

// Release returns the operator's Helm release as written, with nothing derived.
func (c Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	valid.OneOf(&errs, field.NewPath("Plugin"), c.Plugin, Calico, AmazonVPC, GKE, AzureVNET)
	valid.OneOf(&errs, field.NewPath("Dataplane"), c.Dataplane, IPTables, NFTables, EBPF)
	errs.OptionalMTU(field.NewPath("MTU"), c.MTU)
	errs.OptionalHostPort(field.NewPath("APIServer"), c.APIServer)
	errs.Pattern(field.NewPath("Interface"), c.Interface)

	v := fit.Values{}
	// Helm cannot take over the object once Calico has made it, so it is there from the start.
	v.Set(felixKey+"enabled", true)
	v.Optional(pluginKey, c.Plugin)
	v.Optional(poolsKey, poolSpecs(&errs, c.Pools))
	if c.BGP != nil {
		v.Set(bgpKey, switched(*c.BGP))
	}
	if c.FelixRoutes {
		v.Set(networkKey+"clusterRoutingMode", "Felix")
	}
	v.Optional(networkKey+"nodeAddressAutodetectionV4.interface", c.Interface)
	v.Optional(networkKey+"mtu", c.MTU)
	v.Optional(felixKey+"wireguardEnabled", c.WireGuard)
	v.Optional(dataplaneKey, c.Dataplane)
	if c.DSR {
		v.Set(felixKey+"bpfExternalServiceMode", "DSR")
	}
	if host, port, err := net.SplitHostPort(c.APIServer); err == nil {
		v.Set(hostKey, host)
		v.Set(portKey, port)
	}
	c.Typha.set(v, &errs)
	v.Optional("apiServer.enabled", c.API)
	v.Optional("goldmane.enabled", c.FlowLogs)
	v.Optional("whisker.enabled", c.FlowLogs)

	release, err := corbel.Release{
		Name:      cmp.Or(c.Name, "calico"),
		Namespace: cmp.Or(c.Namespace, "tigera-operator"),
		Chart:     "tigera-operator",
		Version:   c.tag(),
		Source:    cmp.Or[corbel.Source](c.Source, corbel.Repository("https://docs.tigera.io/calico/charts")),
		Values:    corbel.Values(v),
	}.WithValues(c.Values)
	return release, errors.Join(err, errs.Err())
}

// tag is the version as Calico's charts write it.
func (c Install) tag() string {
	if !version.IsExact(c.Version) {
		return c.Version
	}
	return "v" + strings.TrimPrefix(c.Version, "v")
}

func (c Install) hasSeparateCRDs() bool { return version.AtLeast(version.Minor(c.Version), "3.32") }

func switched(on bool) string {
	if on {
		return "Enabled"
	}
	return "Disabled"
}

// Declare offers a pod network that a mesh can chain to, and policy. It asks for
// the kernel module that WireGuard uses.
func (c Install) Declare(d *corbel.Declaration) {
	if c.Plugin == "" || c.Plugin == AmazonVPC {
		d.Want(vpc.CalicoPolicy{})
	}
	d.Provide(need.PodNetwork{})
	d.Provide(need.ChainedCNI{})
	d.Provide(need.PodLevelLoadBalancing{})
	d.Provide(need.NetworkPolicy{})
	d.Provide(api{})
	if c.hasSeparateCRDs() {
		d.Provide(need.ClusterNetworkPolicy{})
		d.Provide(need.ClusterNetworkPolicyAPI{})
	}
	for _, pool := range c.Pools {
		pool.offer(d)
	}
	if c.WireGuard {
		d.Want(need.KernelModule{Name: "wireguard"})
	}
}

// Render adds the CRDs and the release, adapted to the cluster and to its other blocks.
func (c Install) Render(s *corbel.Scope) error {
	release, invalid := c.Release()
	f := fitting{Fitting: fit.New(release), install: c, scope: s, facts: s.Facts()}
	f.toPlatform()
	f.toPools()
	f.toServices()
	f.toBlocks()
	f.toMirror()
	f.checkTypha()

	var errs []error
	if c.hasSeparateCRDs() && invalid == nil {
		published := fmt.Sprintf("https://raw.githubusercontent.com/projectcalico/calico/%s/manifests/v1_crd_projectcalico_org.yaml", c.tag())
		crds := corbel.Manifest{Name: "calico-crds", Version: c.tag(), Source: cmp.Or[corbel.Source](c.CRDSource, corbel.URL(published))}
		s.Order(crds.Ref(), release.Ref(), "the chart's objects are of its kinds")
		f.Default("manageCRDs", false, corbel.Cause{Why: "the CRDs are in the bundle, and would otherwise have two owners"})
		errs = append(errs, valid.Rename(s.AddManifest(crds), map[string]string{"Source": "CRDSource"}))
	}
	if !s.External() && invalid == nil {
		// The operator runs on the nodes' network.
		errs = append(errs, s.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: release.Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
		}}))
	}
	s.Retain(release.Ref(), "without it, pods have no network")
	return errors.Join(append(errs, invalid, f.Err(s), s.AddRelease(release, f.Adaptations()...))...)
}
