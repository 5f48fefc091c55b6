// Package volume has the facts and the arithmetic of storage that the blocks
// and the checker share.
package volume

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/version"
)

// The provisioners that something here treats in a way of its own.
const (
	EBS           = "ebs.csi.aws.com"
	AutoEBS       = "ebs.csi.eks.amazonaws.com"
	InTreeEBS     = "kubernetes.io/aws-ebs"
	EFS           = "efs.csi.aws.com"
	FSx           = "fsx.csi.aws.com"
	S3            = "s3.csi.aws.com"
	NFS           = "nfs.csi.k8s.io"
	InstanceStore = "lis.csi.aws.com"
	LocalPath     = "rancher.io/local-path"
	NoProvisioner = "kubernetes.io/no-provisioner"

	gcePD     = "pd.csi.storage.gke.io"
	azureDisk = "disk.csi.azure.com"
	azureFile = "file.csi.azure.com"
)

// The annotations that make a class the default, and the name of the snapshot controller.
const (
	DefaultClass         = "storageclass.kubernetes.io/is-default-class"
	DefaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"
	SnapshotController   = "snapshot-controller"
)

// SnapshotGroup is the API group of snapshots.
const SnapshotGroup = "snapshot.storage.k8s.io"

// The kinds.
var (
	ClaimKind           = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind          = schema.GroupKind{Kind: "PersistentVolume"}
	ClassKind           = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	AttributesKind      = schema.GroupKind{Group: "storage.k8s.io", Kind: "VolumeAttributesClass"}
	DriverKind          = schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIDriver"}
	SnapshotKind        = schema.GroupKind{Group: SnapshotGroup, Kind: "VolumeSnapshot"}
	SnapshotClassKind   = schema.GroupKind{Group: SnapshotGroup, Kind: "VolumeSnapshotClass"}
	SnapshotContentKind = schema.GroupKind{Group: SnapshotGroup, Kind: "VolumeSnapshotContent"}
)

// Traits are what a driver is known to do, or not to. The zero value claims nothing.
type Traits struct {
	// Zonal volumes stay in one zone, and Local ones on one node.
	Zonal, Local bool
	// OneNode volumes cannot hold a file system that several nodes write to.
	OneNode bool
	// NoSnapshots and NoClones are set where the driver has no such call.
	NoSnapshots, NoClones bool
}

var traits = map[string]Traits{
	EBS:           {Zonal: true, OneNode: true},
	AutoEBS:       {Zonal: true, OneNode: true},
	gcePD:         {Zonal: true, OneNode: true},
	azureDisk:     {OneNode: true}, // Its ZRS disks span zones.
	InstanceStore: {Local: true, OneNode: true, NoSnapshots: true},
	LocalPath:     {Local: true, NoSnapshots: true}, // It can be given a shared file system.
	EFS:           {NoSnapshots: true, NoClones: true},
	FSx:           {NoSnapshots: true, NoClones: true},
	S3:            {NoSnapshots: true, NoClones: true},
}

// TraitsOf returns what is known of a provisioner.
func TraitsOf(provisioner string) Traits { return traits[DriverOf(provisioner)] }

var migrated = map[string]string{
	InTreeEBS: EBS, "kubernetes.io/gce-pd": gcePD, "kubernetes.io/azure-disk": azureDisk, "kubernetes.io/azure-file": azureFile,
}

// DriverOf returns the driver that does a provisioner's work. Kubernetes hands that of its former built-in ones to CSI drivers.
func DriverOf(provisioner string) string { return cmp.Or(migrated[provisioner], provisioner) }

// IsEBS reports whether a provisioner makes EBS volumes.
func IsEBS(provisioner string) bool { return DriverOf(provisioner) == EBS || provisioner == AutoEBS }

var builtIn = map[corbel.Distribution][]string{
	corbel.Kind: {LocalPath}, corbel.K3s: {LocalPath}, corbel.EKSAutoMode: {AutoEBS}, corbel.GKE: {gcePD}, corbel.AKS: {azureDisk, azureFile},
}

// ComesWith reports whether a provisioner needs no installing on a distribution.
func ComesWith(distribution corbel.Distribution, provisioner string) bool {
	return provisioner == NoProvisioner || slices.Contains(builtIn[distribution], DriverOf(provisioner))
}

// HasSnapshots reports whether a distribution runs the snapshot controller itself.
func HasSnapshots(distribution corbel.Distribution) bool {
	return distribution == corbel.GKE || distribution == corbel.AKS || distribution == corbel.RKE2
}

// AttributesAPI is the API version of VolumeAttributesClass in a version of Kubernetes, which may be unknown.
func AttributesAPI(kubernetes string) string {
	if kubernetes != "" && !version.AtLeast(kubernetes, "1.34") {
		return "storage.k8s.io/v1beta1"
	}
	return "storage.k8s.io/v1"
}
