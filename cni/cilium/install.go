package cilium

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/internal/vpc"
	"github.com/corbel-sdk/corbel/need"
)

// Install is Cilium. With only Version set, it is a safe installation: pods
// get their addresses from the cluster's ranges, traffic between nodes is
// tunnelled, and a change of configuration restarts the agents.
type Install struct {
	// Version is the chart's version, such as "1.20.5". It is required.
	Version string
	// Name is the release's name. Empty means "cilium".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means Cilium's Helm repository.
	Source corbel.Source
	// Platform is a preset, which the fields below override. Nil means that of
	// the cluster's distribution.
	Platform Platform

	// IPAM is where pods' addresses come from. Nil means ClusterPool{}, or
	// MultiPool{} if the cluster has a [PodPool].
	IPAM IPAM
	// Families are those of pods' addresses. Empty means those of their ranges.
	Families Families
	// Routing is how pod traffic crosses nodes. Nil means Tunnel{}.
	Routing Routing
	// Masquerade is how traffic that leaves the cluster gets its node's address.
	// Nil means iptables, or BPF where iptables will not do.
	Masquerade Masquerade
	// Encryption protects pod traffic between nodes. Nil means none.
	Encryption Encryption
	// Chaining puts Cilium behind another CNI plugin, or portmap behind Cilium.
	Chaining Chaining
	// Exclusive removes other plugins' configuration from the nodes. Nil means
	// unless Cilium is chained, or a mesh's plugin chains to it.
	Exclusive *bool
	// Datapath tunes how packets move through a node.
	Datapath Datapath

	// KubeProxyReplacement has Cilium implement Services. Nil means when the
	// cluster has no kube-proxy, or a feature needs it.
	KubeProxyReplacement *bool
	// APIServer is the host:port at which the agents reach the API server with no
	// Service. Empty means the cluster's, if they replace kube-proxy.
	APIServer string
	// Services tunes that replacement.
	Services Services

	// Features switches on what objects from outside this cluster's blocks need.
	Features Features
	// Leases times the elections behind L2 announcements.
	Leases Leases
	// RateLimit bounds each agent's calls to the API server. Zero means 10 a
	// second, or as many as L2 announcements need.
	RateLimit RateLimit
	// Enforcement is how network policy is enforced.
	Enforcement Enforcement
	// Hubble shows the flows.
	Hubble Hubble
	// GatewayAPI adds the GatewayClass "cilium". Nil means none.
	GatewayAPI *GatewayAPI
	// ClusterMesh joins the cluster to others. Nil means none.
	ClusterMesh *ClusterMesh
	// Identities is where security identities are kept. Empty means in CRDs.
	Identities IdentityStore
	// Operators is the number of the operator's pods, each on a node of its own.
	// Zero means two, or one on a cluster of one node.
	Operators int

	// Values are merged last, over what the fields above set.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// An option is a field of Install that writes its own values.
type option interface {
	set(fit.Values, *valid.Errors)
}

// Release returns the Helm release as written, with nothing derived.
func (c Install) Release() (corbel.Release, error) {
	preset := fit.Values{}
	if !valid.IsNil(c.Platform) {
		for _, s := range c.Platform.preset(corbel.Network{}) {
			preset.Set(s.key, s.value)
		}
	}
	return c.release(preset)
}

// release lays the fields over v.
func (c Install) release(v fit.Values) (corbel.Release, error) {
	var errs valid.Errors
	for _, w := range workloads {
		v.Set(w.rollOut, true)
	}
	for _, o := range []option{
		c.IPAM, c.Families, c.Routing, c.Masquerade, c.Encryption, c.Chaining, c.Datapath, c.Services,
		c.Features, c.Leases, c.RateLimit, c.Enforcement, c.Hubble, c.GatewayAPI, c.ClusterMesh, c.Identities,
	} {
		if !valid.IsNil(o) {
			o.set(v, &errs)
		}
	}
	v.Optional("cni.exclusive", c.Exclusive)
	v.Optional("kubeProxyReplacement", c.KubeProxyReplacement)
	if errs.OptionalHostPort(field.NewPath("APIServer"), c.APIServer); c.APIServer != "" {
		for _, s := range apiServerAt(c.APIServer) {
			v.Set(s.key, s.value)
		}
	}
	errs.NotNegative(field.NewPath("Operators"), c.Operators)
	v.Optional("operator.replicas", c.Operators)

	release := corbel.Release{
		Name:      cmp.Or(c.Name, "cilium"),
		Namespace: cmp.Or(c.Namespace, "kube-system"),
		Chart:     "cilium",
		Version:   c.Version,
		Source:    cmp.Or[corbel.Source](c.Source, corbel.Repository("https://helm.cilium.io")),
		Values:    corbel.Values(v),
	}
	if isRKE2(c.Platform) {
		release = c.asRKE2Ships(release, &errs)
	}
	release, err := release.WithValues(c.Values)
	release.NeedsRestart = needsRestart(release)
	return release, errors.Join(err, errs.Err())
}

// Declare offers a pod network that a mesh can work on and that enforces policy,
// and asks for the kernel modules that encryption uses.
func (c Install) Declare(d *corbel.Declaration) {
	d.Want(vpc.Network{})
	d.Provide(need.PodNetwork{})
	d.Provide(need.ChainedCNI{})
	d.Provide(need.PodLevelLoadBalancing{})
	d.Provide(agents{})

	release, _ := c.Release() // Render reports the error.
	v := fit.Values(release.Values)
	if !v.Is("policyEnforcementMode", string(Never)) {
		d.Provide(need.NetworkPolicy{})
		// Chained to another CNI, it has no proxy in the way.
		d.Provide(need.CiliumPolicy{Requests: !v.Is("l7Proxy", "false") && (!v.Has("cni.chainingMode") || v.Is("cni.chainingMode", "portmap") || v.Is("cni.chainingMode", "none"))})
		if c.atLeast("1.20") {
			d.Provide(need.ClusterNetworkPolicy{})
		}
	}
	if v.Is("encryption.enabled", "true") && v.Is("encryption.type", "wireguard") {
		d.Want(need.KernelModule{Name: "wireguard"})
	}
	if c.GatewayAPI != nil {
		c.declareGatewayAPI(d)
	}
}

func (c Install) atLeast(minor string) bool { return version.AtLeast(version.Minor(c.Version), minor) }

// Render adds the release, adapted to the cluster and to its other blocks.
func (c Install) Render(s *corbel.Scope) error {
	presetBy := "" // The block itself.
	if valid.IsNil(c.Platform) {
		c.Platform, presetBy = c.platformOf(s)
	}
	release, invalid := c.release(fit.Values{})
	if s.External() && presetBy == "" {
		release, invalid = c.Release() // To name a preset is to state its values.
	}
	f := fitting{Fitting: fit.New(release), install: c, scope: s, facts: s.Facts()}
	f.toPlatform(presetBy)
	f.toBlocks()
	f.toAddresses()
	f.toFeatures()
	f.toListeners()
	f.toMasquerading()
	f.toServices()
	f.toAmbient()
	f.toLeases()
	f.toCluster()
	f.checkCombinations()
	err := errors.Join(invalid, f.Err(s), f.addDefaultPool())

	const why = "without it, pods have no network"
	if isRKE2(c.Platform) {
		s.Retain(rke2Config, why)
		return errors.Join(err, s.Delegate(release, helmChartConfig, f.Adaptations()...))
	}
	s.Retain(release.Ref(), why)
	return errors.Join(err, s.AddRelease(release, f.Adaptations()...))
}
