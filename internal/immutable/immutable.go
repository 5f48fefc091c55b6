// Package immutable knows the fields that an API server will not let change.
package immutable

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/gvk"
)

// A Field cannot change once its object exists.
type Field struct {
	Path string
	// Default is what the server fills in. If it is nil and Assigned is set,
	// the server picks a value, so leaving the field out changes nothing.
	Default  any
	Assigned bool
}

var (
	selector = Field{Path: "spec.selector"}
	roleRef  = []Field{{Path: "roleRef.kind"}, {Path: "roleRef.name"}}
)

// Fields are the immutable fields of each kind.
var Fields = map[schema.GroupKind][]Field{
	{Group: "apps", Kind: "Deployment"}: {selector},
	{Group: "apps", Kind: "ReplicaSet"}: {selector},
	gvk.DaemonSet:                       {selector},
	{Group: "apps", Kind: "StatefulSet"}: {
		selector, {Path: "spec.serviceName"}, {Path: "spec.volumeClaimTemplates"}, {Path: "spec.podManagementPolicy", Default: "OrderedReady"},
	},
	{Group: "batch", Kind: "Job"}: {{Path: "spec.template"}},
	gvk.Service:                   {{Path: "spec.clusterIP", Assigned: true}},
	gvk.Secret:                    {{Path: "type", Default: "Opaque"}},
	gvk.GatewayClass:              {{Path: "spec.controllerName"}},
	gvk.CRD:                       {{Path: "spec.scope"}},
	{Kind: "PersistentVolumeClaim"}: {
		{Path: "spec.accessModes"}, {Path: "spec.storageClassName", Assigned: true}, {Path: "spec.volumeMode", Default: "Filesystem"},
		{Path: "spec.volumeName", Assigned: true}, {Path: "spec.selector"},
		{Path: "spec.dataSource.kind", Assigned: true}, {Path: "spec.dataSource.name", Assigned: true},
	},
	{Kind: "PersistentVolume"}: {
		{Path: "spec.csi.driver"}, {Path: "spec.csi.volumeHandle"}, {Path: "spec.csi.volumeAttributes"}, {Path: "spec.csi.fsType"},
		{Path: "spec.local.path"}, {Path: "spec.hostPath.path"}, {Path: "spec.nfs.server"}, {Path: "spec.nfs.path"},
		{Path: "spec.volumeMode", Default: "Filesystem"}, {Path: "spec.nodeAffinity", Assigned: true},
	},
	{Group: "storage.k8s.io", Kind: "VolumeAttributesClass"}:          {{Path: "driverName"}, {Path: "parameters"}},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}:        {{Path: "spec.source"}},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"}: {{Path: "spec.source"}},
	{Group: "storage.k8s.io", Kind: "StorageClass"}: {
		{Path: "provisioner"}, {Path: "parameters"}, {Path: "reclaimPolicy", Default: "Delete"}, {Path: "volumeBindingMode", Default: "Immediate"},
	},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:        roleRef,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}: roleRef,
}

// LinkerdIssuer is the Secret that Linkerd reads its certificate authority from.
const LinkerdIssuer = "linkerd-identity-issuer"

// Istio reads its certificate authority from a Secret of this name, and trusts
// the roots under this key.
const (
	CASecret = "cacerts"
	RootsKey = "root-cert.pem"
)
