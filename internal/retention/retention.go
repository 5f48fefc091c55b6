// Package retention knows the kinds whose removal loses data, addresses or
// protection, whichever block or file they come from.
package retention

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/gvk"
)

const (
	losesData      = "deleting it can lose data"
	losesAddresses = "its addresses are in use"
	losesRoutes    = "deleting it withdraws routes"
	opensAccess    = "deleting it opens access"
	closesAccess   = "deleting it cuts off the callers of a Server"
)

var reasons = map[schema.GroupKind]string{
	gvk.CRD:       "deleting it deletes every object of its kind",
	gvk.Namespace: "deleting it deletes everything in it",
	gvk.Gateway:   "deleting it releases its address",

	{Kind: "PersistentVolume"}:                                        losesData,
	{Kind: "PersistentVolumeClaim"}:                                   losesData,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}:        losesData,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"}: losesData,
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:                      "its volumes cannot be mounted without it",

	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot"}:        losesData,
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshotContent"}: losesData,

	{Group: "cilium.io", Kind: "CiliumPodIPPool"}:          losesAddresses,
	{Group: "cilium.io", Kind: "CiliumLoadBalancerIPPool"}: losesAddresses,
	{Group: "projectcalico.org", Kind: "IPPool"}:           losesAddresses,
	{Group: "cilium.io", Kind: "CiliumBGPClusterConfig"}:   losesRoutes,
	{Group: "cilium.io", Kind: "CiliumBGPPeerConfig"}:      losesRoutes,
	{Group: "cilium.io", Kind: "CiliumBGPAdvertisement"}:   losesRoutes,
	{Group: "projectcalico.org", Kind: "BGPConfiguration"}: losesRoutes,
	{Group: "projectcalico.org", Kind: "BGPPeer"}:          losesRoutes,

	{Group: "security.istio.io", Kind: "AuthorizationPolicy"}:        opensAccess,
	{Group: "security.istio.io", Kind: "PeerAuthentication"}:         opensAccess,
	{Group: "security.istio.io", Kind: "RequestAuthentication"}:      opensAccess,
	{Group: "application-networking.k8s.aws", Kind: "IAMAuthPolicy"}: opensAccess,
	{Group: "gateway.envoyproxy.io", Kind: "SecurityPolicy"}:         opensAccess,

	{Group: "policy.linkerd.io", Kind: "Server"}:                opensAccess,
	{Group: "policy.linkerd.io", Kind: "EgressNetwork"}:         opensAccess,
	{Group: "policy.linkerd.io", Kind: "AuthorizationPolicy"}:   closesAccess,
	{Group: "policy.linkerd.io", Kind: "ServerAuthorization"}:   closesAccess,
	{Group: "policy.linkerd.io", Kind: "MeshTLSAuthentication"}: closesAccess,
	{Group: "policy.linkerd.io", Kind: "NetworkAuthentication"}: closesAccess,
}

// Reason says why every object of a kind is retained, or returns "".
func Reason(kind schema.GroupKind) string {
	if kind.Group == "crd.projectcalico.org" { // where Calico stores what its own API serves
		kind.Group = "projectcalico.org"
	}
	return reasons[kind]
}

// KindPattern is a regular expression for the names of all the kinds that are retained.
func KindPattern() string {
	var kinds []string
	for kind := range reasons {
		kinds = append(kinds, kind.Kind)
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), "|")
}
