package options

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/need"
	"github.com/corbel-sdk/corbel/storage"
	"github.com/corbel-sdk/corbel/storage/ebs"
	"github.com/corbel-sdk/corbel/storage/efs"
	"github.com/corbel-sdk/corbel/storage/fsx"
	"github.com/corbel-sdk/corbel/storage/nfs"
	"github.com/corbel-sdk/corbel/storage/s3"
)

const (
	kmsKey  = "arn:aws:kms:eu-west-1:111122223333:key/0a"
	deletes = corev1.PersistentVolumeReclaimDelete
)

var (
	mirroredStorage   = corbel.Cluster{Mirror: storageMirror, Provided: []corbel.Need{need.VolumeSnapshots{}}}
	teamTag           = pairs{"team": "shop"}
	verboseController = corbel.Values{"controller": map[string]any{"logLevel": 4}}
)

var _ = cover("storage/ebs",
	row{
		name: "the driver", cluster: mirroredStorage,
		blocks: []corbel.Block{ebs.Install{
			Version: "2.64.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Role: role, Region: "eu-west-1", Tags: teamTag, Metrics: true, AttachLimit: 20, Values: verboseController,
		}},
		want: pairs{"Release b/a: sidecars.snapshotter.forceEnable": "true", "Release b/a: imagePullSecrets": "[pull]", "Release b/a: node.volumeAttachLimit": "20"},
	},
	row{
		name: "classes", cluster: withDriver(ebs.Driver),
		blocks: []corbel.Block{
			ebs.Class{
				Name: "a", Type: ebs.GP3, IOPS: 4000, MiBps: 1000, KMSKey: kmsKey, Filesystem: ebs.XFS, Zones: []string{"eu-west-1a"}, Tags: teamTag,
				Default: true, Reclaim: deletes, Parameters: pairs{"IOPS": "5000"},
			},
			ebs.Class{Name: "b", Type: ebs.IO1, IOPSPerGiB: 50, Filesystem: ebs.Ext4},
			ebs.Class{Name: "c", Type: ebs.IO2, IOPS: 100},
			ebs.Class{Name: "d", Type: ebs.GP2}, ebs.Class{Name: "e", Type: ebs.ST1}, ebs.Class{Name: "f", Type: ebs.SC1},
			ebs.AttributesClass{Name: "base"}, ebs.AttributesClass{Name: "wide", MiBps: 500}, ebs.AttributesClass{Name: "fast", Type: ebs.IO2, IOPS: 9000},
			ebs.Volume{Name: "a", Namespace: "shop", ID: "vol-0a", Zone: "eu-west-1a", Size: tenGiB, Filesystem: ebs.XFS},
			ebs.Volume{Name: "b", Namespace: "shop", ID: "vol-0b", Zone: "eu-west-1a", Size: tenGiB, Block: true},
		},
		want: pairs{
			"StorageClass a: parameters": `{type: gp3, IOPS: "5000", throughput: "1000", encrypted: "true", kmsKeyId: "` + kmsKey + `",
				csi.storage.k8s.io/fstype: xfs, tagSpecification_1: team=shop}`,
			"StorageClass b: parameters.allowAutoIOPSPerGBIncrease": `"true"`,
			"VolumeAttributesClass base: parameters":                `{type: gp3, iops: "3000", throughput: "125"}`,
			"PersistentVolume shop.a: spec.csi":                     "{driver: ebs.csi.aws.com, volumeHandle: vol-0a, fsType: xfs}",
		},
	},
	row{
		name: "Auto Mode", cluster: corbel.Cluster{Distribution: corbel.EKSAutoMode}, blocks: []corbel.Block{ebs.Class{Name: "a"}},
		want: pairs{
			"StorageClass a: provisioner":       "ebs.csi.eks.amazonaws.com",
			"StorageClass a: allowedTopologies": "[{matchLabelExpressions: [{key: eks.amazonaws.com/compute-type, values: [auto]}]}]",
		},
	},
	row{
		name: "both drivers", cluster: corbel.Cluster{Provided: []corbel.Need{need.CSIDriver{Name: ebs.Driver}, need.CSIDriver{Name: ebs.AutoModeDriver}}},
		blocks: []corbel.Block{
			ebs.Class{Name: "a", Mode: ebs.AutoMode}, ebs.Class{Name: "b", Mode: ebs.Standard}, ebs.AttributesClass{Name: "a", Mode: ebs.AutoMode},
			ebs.Volume{Name: "a", Namespace: "shop", Mode: ebs.AutoMode, ID: "vol-0a", Zone: "eu-west-1a", Size: tenGiB},
		},
		want: pairs{"VolumeAttributesClass a: driverName": "ebs.csi.eks.amazonaws.com", "StorageClass b: provisioner": "ebs.csi.aws.com"},
	},
)

var _ = cover("storage/efs", row{
	name: "all", cluster: mirroredStorage,
	blocks: []corbel.Block{
		efs.Install{Version: "4.4.1", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Role: role, Tags: teamTag, DeleteFiles: true, Values: verboseController},
		efs.Class{Name: "a", FileSystem: "fs-0a"},
		efs.Class{
			Name: "b", FileSystem: "fs-0a", Path: "/claims", Permissions: 0o750, Owner: &storage.Owner{UID: 1000, GID: 2000}, MountOptions: []string{"iam"},
			Default: true, Reclaim: deletes, Parameters: pairs{"az": "eu-west-1a"},
		},
		efs.Volume{Name: "a", Namespace: "shop", FileSystem: "fs-0a"},
		efs.Volume{Name: "b", Namespace: "shop", FileSystem: "fs-0a", AccessPoint: "fsap-0b", Path: "/c", MountOptions: []string{"iam", "tls"}},
	},
	want: pairs{
		"StorageClass a: parameters":   `{provisioningMode: efs-ap, fileSystemId: fs-0a, directoryPerms: "700"}`,
		"StorageClass b: mountOptions": "[tls, iam]", "StorageClass b: parameters.gid": `"2000"`,
		"PersistentVolume shop.a: spec.csi.volumeHandle": "fs-0a", "PersistentVolume shop.b: spec.csi.volumeHandle": `"fs-0a:/c:fsap-0b"`,
	},
})

func lustre(name string, deployment fsx.Deployment, edit func(*fsx.Class)) fsx.Class {
	class := fsx.Class{Name: name, Subnet: "subnet-0a", SecurityGroups: []string{"sg-0a", "sg-0b"}, Deployment: deployment}
	if edit != nil {
		edit(&class)
	}
	return class
}

var _ = cover("storage/fsx", row{
	name: "all", cluster: mirroredStorage,
	blocks: []corbel.Block{
		fsx.Install{Version: "1.17.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Role: role, Region: "eu-west-1", Tags: teamTag, Values: verboseController},
		lustre("a", "", nil), lustre("b", fsx.Persistent1HDD, nil), lustre("c", fsx.Persistent1, nil), lustre("d", fsx.Scratch1, nil),
		lustre("e", fsx.Scratch2, func(c *fsx.Class) { c.Import = "s3://data/sets" }),
		lustre("f", fsx.Persistent2, func(c *fsx.Class) {
			c.MBpsPerTiB, c.KMSKey, c.BackupDays, c.Compress, c.MountOptions = 500, kmsKey, 7, true, []string{"flock"}
			c.Default, c.Reclaim, c.Parameters = true, deletes, pairs{"weeklyMaintenanceStartTime": "7:09:00"}
		}),
		fsx.Volume{Name: "a", Namespace: "shop", FileSystem: "fs-0a", DNSName: "fs-0a.fsx.test", MountName: "abc", Size: tenGiB, MountOptions: []string{"flock"}},
	},
	want: pairs{
		"StorageClass a: parameters": `{subnetId: subnet-0a, securityGroupIds: "sg-0a,sg-0b", deploymentType: PERSISTENT_2, perUnitStorageThroughput: "125"}`,
		"StorageClass b: parameters": `{subnetId: subnet-0a, securityGroupIds: "sg-0a,sg-0b", deploymentType: PERSISTENT_1, perUnitStorageThroughput: "12",
			storageType: HDD, driveCacheType: NONE}`,
		"PersistentVolume shop.a: spec.csi.volumeAttributes": "{dnsname: fs-0a.fsx.test, mountname: abc}",
	},
})

var _ = cover("storage/nfs", row{
	name: "all", cluster: mirroredStorage,
	blocks: []corbel.Block{
		nfs.Install{Version: "4.13.4", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Values: verboseController},
		nfs.Class{
			Name: "a", Server: "files.test", Share: "/exports", Archive: true, MountOptions: []string{"nfsvers=4.1"}, Default: true, Reclaim: deletes, Parameters: pairs{"mountPermissions": "0770"},
		},
		nfs.Volume{Name: "a", Namespace: "shop", Server: "192.0.2.1", Share: "/media", MountOptions: []string{"ro"}},
	},
	want: pairs{ //nolint:gosec // These are names of Secrets.
		"Release b/a: imagePullSecrets": "[{name: pull}]", "StorageClass a: parameters.onDelete": "archive",
		"PersistentVolume shop.a: spec.csi": `{driver: nfs.csi.k8s.io, volumeHandle: "192.0.2.1#/media##shop.a", volumeAttributes: {server: 192.0.2.1, share: /media}}`,
	},
})

var _ = cover("storage/s3", row{
	name: "all", cluster: mirroredStorage,
	blocks: []corbel.Block{
		s3.Install{Version: "2.7.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Role: role, Values: corbel.Values{"node": map[string]any{"logLevel": 2}}},
		s3.Volume{Name: "a", Namespace: "shop", Bucket: "logs", Writes: s3.Create},
		s3.Volume{Name: "b", Namespace: "shop", Bucket: "logs", Writes: s3.Overwrite},
		s3.Volume{
			Name: "c", Namespace: "shop", Bucket: "logs", Region: "eu-west-1", Prefix: "shop/", Writes: s3.Delete, Owner: &storage.Owner{UID: 1000, GID: 2000},
			PodCredentials: true, Cache: tenGiB, MetadataTTL: time.Minute, MountOptions: []string{"debug"},
		},
	},
	want: pairs{
		"Release b/a: image.repository":                      "mirror.example.com/public.ecr.aws/mountpoint-s3-csi-driver/aws-mountpoint-s3-csi-driver",
		"PersistentVolume shop.a: spec.mountOptions":         "null",
		"PersistentVolume shop.c: spec.mountOptions":         "[allow-overwrite, allow-delete, region eu-west-1, prefix shop/, allow-other, uid=1000, gid=2000, metadata-ttl 60, debug]",
		"PersistentVolume shop.c: spec.csi.volumeAttributes": "{bucketName: logs, authenticationSource: pod, cache: emptyDir, cacheEmptyDirSizeLimit: 10Gi}",
	},
})
