package storage_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
	"github.com/corbel-sdk/corbel/storage"
	"github.com/corbel-sdk/corbel/storage/ebs"
	"github.com/corbel-sdk/corbel/storage/efs"
	"github.com/corbel-sdk/corbel/storage/fsx"
	"github.com/corbel-sdk/corbel/storage/nfs"
	"github.com/corbel-sdk/corbel/storage/s3"
)

func withAddOns() corbel.Cluster {
	c := corbel.Cluster{Provided: []corbel.Need{need.VolumeSnapshots{}}}
	for _, name := range []string{ebs.Driver, efs.Driver, fsx.Driver, nfs.Driver, s3.Driver} {
		c.Provided = append(c.Provided, need.CSIDriver{Name: name})
	}
	return c
}

func TestEveryMistakeIsReportedAtItsField(t *testing.T) {
	groups := []string{"sg-0a"}
	for _, test := range []struct {
		block  corbel.Block
		fields string
	}{
		{storage.LocalClass{Reclaim: corev1.PersistentVolumeReclaimRecycle}, "Name Reclaim"},
		{storage.Class{Name: "a", Parameters: map[string]string{"": "a"}, Topology: map[string][]string{"a": nil}}, "Driver Parameters Topology[a]"},
		{storage.LocalVolume{Path: "/a/../b"}, "Name Class Node Path Size"},
		{storage.Claim{Name: "a", Size: resource.MustParse("500m"), Class: "A", Access: "Any", From: storage.Clone("a")}, "Namespace From Size Class Access"},
		{storage.Static{Name: strings.Repeat("a", 250), Namespace: "shop", Size: gib, Block: true, Filesystem: "xfs"}, "Name Driver Handle Filesystem"},
		{storage.AttributesClass{}, "Name Driver Parameters"},
		{storage.SnapshotClass{Name: "a", Driver: efs.Driver}, "Driver"},
		{storage.Snapshot{}, "Name Namespace Claim"},
		{storage.StaticSnapshot{}, "Name Namespace Driver Handle"},
		{storage.SnapshotController{}, "Version"},
		{ebs.Install{Role: "admin", AttachLimit: -1}, "Version Role AttachLimit"},
		{ebs.Class{Mode: "other", Type: "gp4", KMSKey: "mine", Filesystem: "zfs", Tags: map[string]string{"a=b": ""}, Zones: []string{"a b"}}, "Name Mode Type KMSKey Filesystem Tags Zones"},
		{ebs.Class{Name: "a", MiBps: 751}, "MiBps"},
		{ebs.Class{Name: "a", IOPS: 2999}, "IOPS"},
		{ebs.Class{Name: "a", Type: ebs.IO2, MiBps: 200}, "IOPS MiBps"},
		{ebs.Class{Name: "a", Type: ebs.GP2, IOPSPerGiB: 3}, "IOPSPerGiB"},
		{ebs.Class{Name: "a", IOPS: 4000, IOPSPerGiB: 3}, "IOPSPerGiB"},
		{ebs.AttributesClass{Type: ebs.ST1, IOPS: 100}, "Name IOPS"},
		{ebs.Volume{}, "Name Namespace ID Zone Size"},
		{efs.Class{FileSystem: "fsap-0a", Path: "/a/b/c/d", Permissions: 700}, "Name FileSystem Path Permissions"},
		{efs.Volume{Name: "a", Namespace: "b", AccessPoint: "a", Path: "/a:b"}, "FileSystem AccessPoint Path"},
		{fsx.Class{Name: "a", MBpsPerTiB: 200, BackupDays: 91, Import: "s3://data"}, "Subnet SecurityGroups MBpsPerTiB BackupDays Import"},
		{fsx.Class{Name: "a", Subnet: "subnet-0a", SecurityGroups: groups, Deployment: fsx.Scratch2, BackupDays: 7}, "Deployment"},
		{fsx.Volume{Name: "a", Namespace: "b"}, "FileSystem DNSName MountName Size"},
		{nfs.Class{Share: "/a#b"}, "Name Server Share"},
		{nfs.Volume{Name: "a", Namespace: "b", Server: "a:/b"}, "Server Share"},
		{s3.Volume{Name: "a", Namespace: "b", Bucket: "s3://a", Prefix: "a,allow-delete/", Writes: "all", MetadataTTL: time.Millisecond}, "Bucket Prefix Writes MetadataTTL"},
	} {
		assert.ElementsMatch(t, strings.Fields(test.fields), blocktest.Fields(t, withAddOns(), test.block), "%#v", test.block)
	}
}

func TestAClassNeedsItsDriver(t *testing.T) {
	class, copies := ebs.Class{Name: "a"}, storage.SnapshotClass{Name: "a", Driver: ebs.Driver}
	problems := blocktest.Problems(t, corbel.Cluster{}, class, copies)
	require.ErrorContains(t, problems, "ebs.Class a: needs the storage driver ebs.csi.aws.com")
	require.ErrorContains(t, problems, "needs the snapshot CRDs and their controller")

	install, controller := ebs.Install{Version: "2.64.0", Role: "arn:aws:iam::111122223333:role/ebs"}, storage.SnapshotController{Version: "5.2.0"}
	for name, cluster := range map[string]corbel.Cluster{
		"installed": {Blocks: []corbel.Block{install, controller}},
		"external":  {Blocks: []corbel.Block{corbel.External{Block: ebs.Install{Version: "2.64.0"}}, corbel.External{Block: controller}}},
		"provided":  withAddOns(),
	} {
		b := blocktest.Render(t, cluster, class, copies)
		assert.Empty(t, check.Run(b, check.Options{Complete: true}).Findings, name)
		assert.Len(t, b.Objects, 2, name)
		assert.Len(t, b.Retained, len(b.Releases), name)
	}
}

func TestATeamsBundleNeedsNoDriver(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Namespace: "shop", Provided: []corbel.Need{need.VolumeSnapshots{}}},
		storage.Claim{Name: "data", Namespace: "shop", Size: gib}, storage.Snapshot{Name: "monday", Namespace: "shop", Claim: "data"})
	assert.Len(t, b.Objects, 2)
}

func TestACopyComesAfterItsSource(t *testing.T) {
	b := blocktest.Render(t, withAddOns(),
		storage.Claim{Name: "copy", Namespace: "shop", Size: gib, From: storage.Restore("monday")},
		storage.Snapshot{Name: "monday", Namespace: "shop", Claim: "data"},
		storage.SnapshotClass{Name: "copies", Driver: ebs.Driver, Default: true},
		storage.Claim{Name: "data", Namespace: "shop", Size: gib})
	var edges []string
	for _, edge := range b.Edges {
		edges = append(edges, edge.First.Name+" < "+edge.Then.Name)
	}
	assert.ElementsMatch(t, []string{
		"storage.Claim shop/data < storage.Snapshot shop/monday",
		"storage.SnapshotClass copies < storage.Snapshot shop/monday",
		"storage.Snapshot shop/monday < storage.Claim shop/copy",
	}, edges)
}

func TestAutoModeIsExplained(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Distribution: corbel.EKSAutoMode, Kubernetes: "1.33"},
		ebs.Class{Name: "a"}, ebs.AttributesClass{Name: "a"}, ebs.Volume{Name: "a", Namespace: "default", ID: "vol-0a", Zone: "a", Size: gib})
	var fields []corbel.Path
	for _, derivation := range b.Derivations {
		if derivation.By == "Cluster.Distribution" && derivation.Value == ebs.AutoModeDriver {
			fields = append(fields, derivation.Path)
		}
	}
	assert.ElementsMatch(t, []corbel.Path{"provisioner", "driverName", "spec.csi.driver"}, fields)
	for _, object := range b.Objects {
		assert.LessOrEqual(t, len(object.Origin.Blocks), 1, "%s", object.Ref())
	}
}

func TestABuilderAloneGivesWhatItRenders(t *testing.T) {
	type pair interface {
		corbel.Block
		Objects() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error)
	}
	for _, block := range []pair{
		ebs.Volume{Name: "a", Namespace: "shop", ID: "vol-0a", Zone: "a", Size: gib},
		efs.Volume{Name: "a", Namespace: "shop", FileSystem: "fs-0a"},
		fsx.Volume{Name: "a", Namespace: "shop", FileSystem: "fs-0a", DNSName: "a.test", MountName: "a", Size: gib},
		nfs.Volume{Name: "a", Namespace: "shop", Server: "2001:db8::1", Share: "/"},
		s3.Volume{Name: "a", Namespace: "shop", Bucket: "logs"},
	} {
		volume, claim, err := block.Objects()
		require.NoError(t, err)
		b := blocktest.Render(t, withAddOns(), block)
		rendered, err := corbel.Get[*corev1.PersistentVolume](b, "shop.a")
		require.NoError(t, err)
		assert.JSONEq(t, tree.Format(volume), tree.Format(rendered))
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, volume.Spec.PersistentVolumeReclaimPolicy)
		assert.Equal(t, new(""), claim.Spec.StorageClassName)
		assert.Empty(t, check.Run(b, check.Options{Complete: true}).Findings)
	}
}
