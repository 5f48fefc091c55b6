package storage_test

import (
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestImmediateBinding(t *testing.T) {
	topology := func(zones string) string {
		return "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [" + zones + "]}]}]"
	}
	const local = "rancher.io/local-path"
	run(t, "immediate-binding", cases{
		{Name: "declared zones", Input: docs{class(ebs, topology("a, b"))}, Facts: pool(0, "a", "b"), Want: docs{"^warning .*span 2 zones"}},
		{Name: "one zone", Input: docs{class(ebs, "")}, Facts: pool(9, "a")},
		{Name: "pinned to one zone", Input: docs{class(ebs, topology("a"))}, Facts: pool(0, "a", "b")},
		{Name: "zones unknown", Input: docs{class(ebs, "")}, Lacks: "the nodes' zones"},
		{Name: "not zonal", Input: docs{class(efs, "")}, Facts: pool(9, "a", "b")},
		{Name: "local on many nodes", Input: docs{class(local, "volumeBindingMode: Immediate")}, Facts: pool(3), Want: docs{"one node of 3"}},
		{Name: "local on one node", Input: docs{class(local, "")}, Facts: pool(1)},
		{Name: "the chart's classes wait", Input: docs{ebsChart("storageClasses: [{name: a}]")}, Facts: pool(0, "a", "b")},
		{Name: "unless told not to", Input: docs{ebsChart("storageClasses: [{name: a, volumeBindingMode: Immediate}]")}, Facts: pool(0, "a", "b"), Want: docs{`storageClasses\[0\].volumeBindingMode`}},
		{
			Name: "local volumes", Facts: pool(3), Want: docs{"one node of 3"},
			Input: docs{class("kubernetes.io/no-provisioner", ""), volume("v", ofA+", local: {path: /a}"), claim("1Gi", ofA)},
		},
	})
}

func TestZoneWithoutNodes(t *testing.T) {
	in := func(zones string) docs {
		return docs{class(ebs, "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: ["+zones+"]}]}]")}
	}
	run(t, "zone-without-nodes", cases{
		{Name: "none has nodes", Input: in("c, d"), Facts: pool(0, "a", "b"), Want: docs{"only in c, d"}},
		{Name: "one has", Input: in("b, c"), Facts: pool(0, "a", "b")},
		{Name: "a pool's zones are unknown", Input: in("c"), Facts: pool(3)},
		{Name: "a zone's ID", Input: in("use1-az1"), Facts: pool(0, "us-east-1a")},
		{Name: "Karpenter may add a node", Input: append(in("c"), "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}}"), Facts: pool(0, "a")},
		{Name: "a driver's own zones", Input: docs{strings.Replace(in("nova")[0], "topology.kubernetes.io", "topology.cinder.csi.openstack.org", 1)}, Facts: pool(0, "a")},
		{Name: "any zone", Input: docs{class(ebs, "")}, Facts: pool(0, "a")},
	})
}

func TestClassMissing(t *testing.T) {
	manifest := func(name string) string {
		return "{apiVersion: corbel.dev/v1, kind: Manifest, name: " + name + ", version: 1.0.0, source: {dir: a}}"
	}
	eks := corbel.Facts{Distribution: corbel.EKS}
	run(t, "class-missing", cases{
		{Name: "no class is known", Input: docs{claim("1Gi", ofA)}, Lacks: "the rest"},
		{Name: "the whole cluster", Input: docs{claim("1Gi", ofA)}, Complete: true, Want: docs{"^error .*StorageClass a is not"}},
		{Name: "another class", Input: docs{claim("1Gi", ofA), defaultClass("other")}, Lacks: "the rest"},
		{Name: "a digit is no slip", Input: docs{claim("1Gi", "storageClassName: ssd-1"), defaultClass("ssd-2")}, Lacks: "the rest"},
		{Name: "a chart may make it", Input: docs{claim("1Gi", ofA), otherChart}, Complete: true, Lacks: "what Release kube-system/longhorn installs"},
		{Name: "so may a manifest", Input: docs{claim("1Gi", ofA), manifest("addons")}, Complete: true, Lacks: "what Manifest addons holds"},
		{Name: "but not one of CRDs", Input: docs{claim("1Gi", ofA), manifest("gateway-api")}, Complete: true, Want: docs{"^error .*StorageClass a is not"}},
		{Name: "a slip beside a chart", Input: docs{claim("1Gi", "storageClassName: fsat"), defaultClass("fast"), otherChart}, Want: docs{`^warning .*did you mean "fast"`}},
		{Name: "the driver's chart makes it", Input: docs{claim("1Gi", ofA), ebsChart("storageClasses: [{name: a}]")}, Complete: true},
		{Name: "or the default", Input: docs{claim("1Gi", rwo), ebsChart("defaultStorageClass: {enabled: true}")}, Complete: true},
		{Name: "the chart's values are elsewhere", Input: docs{claim("1Gi", ofA), ruletest.Helm("aws-ebs-csi-driver", "2.64.0", "valuesFrom: [{kind: ConfigMap, name: a}]")}, Complete: true, Lacks: "all the values"},
		{Name: "a platform's class", Input: docs{claim("1Gi", "storageClassName: standard"), defaultClass("b")}},
		{Name: "a variable", Input: docs{claim("1Gi", `storageClassName: "${CLASS}"`)}, Complete: true},
		{Name: "a volume suits it", Input: docs{claim("1Gi", ofA), volume("v", ofA)}, Complete: true},
		{Name: "the volume is too small", Input: docs{claim("11Gi", ofA), volume("v", ofA)}, Complete: true, Want: docs{"^error"}},
		{Name: "EKS has no default", Input: docs{claim("1Gi", rwo), class(ebs, "")}, Facts: eks, Want: docs{"^warning .*no StorageClass is the default"}},
		{Name: "kind has", Input: docs{claim("1Gi", rwo)}, Facts: corbel.Facts{Distribution: corbel.Kind}, Complete: true},
		{Name: "no class at all", Input: docs{claim("1Gi", `storageClassName: ""`), defaultClass("a")}, Complete: true, Want: docs{"provisions nothing"}},
		{
			Name: "a template", Complete: true, Want: docs{`volumeClaimTemplates\[0\].spec.storageClassName`},
			Input: docs{workload("StatefulSet", mountsData, "volumeClaimTemplates: [{metadata: {name: data}, spec: {"+ofA+"}}]")},
		},
		{
			Name: "an ephemeral volume", Complete: true, Want: docs{`spec.volumes\[0\].ephemeral.volumeClaimTemplate.spec.storageClassName`},
			Input: docs{pod(mountsData + ", volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {" + ofA + "}}}}]")},
		},
	})
}

func TestMultipleDefaults(t *testing.T) {
	const byDefault = `, annotations: {snapshot.storage.kubernetes.io/is-default-class: "true"}`
	run(t, "multiple-defaults", cases{
		{Name: "one class in two overlays", Input: docs{defaultClass("a"), defaultClass("a")}},
		{Name: "the chart's own", Input: docs{defaultClass("a"), ebsChart("defaultStorageClass: {enabled: true}")}, Want: docs{"a and ebs-csi-default-sc"}},
		{Name: "snapshots of one driver", Input: docs{snapshotClass("a"+byDefault, ebs), snapshotClass("b"+byDefault, ebs)}, Want: docs{"^error "}},
		{Name: "snapshots of two", Input: docs{snapshotClass("a"+byDefault, ebs), snapshotClass("b"+byDefault, nfs)}},
	})
}

func TestAttributesClass(t *testing.T) {
	stable, beta := attributes("v1", "type: gp3"), attributes("v1beta1", "type: gp3")
	old := corbel.Facts{Kubernetes: "1.33"}
	const api, gate = `runtimeConfig: {storage.k8s.io/v1beta1: "true"}`, "featureGates: {VolumeAttributesClass: true}"
	run(t, "attributes-class", cases{
		{Name: "v1 too early", Input: docs{stable}, Facts: old, Want: docs{"v1 from Kubernetes 1.34"}},
		{Name: "v1 in time", Input: docs{stable}, Facts: corbel.Facts{Kubernetes: "v1.34.1-eks-1"}},
		{Name: "version unknown", Input: docs{stable}, Lacks: "Kubernetes version"},
		{Name: "beta on EKS", Input: docs{beta}, Facts: corbel.Facts{Kubernetes: "1.33", Distribution: corbel.EKS}},
		{Name: "beta, gates unknown", Input: docs{beta}, Facts: old, Lacks: "feature gates"},
		{Name: "beta without its API", Input: docs{beta, kind(gate)}, Facts: old, Want: docs{"does not serve"}},
		{Name: "beta without its gate", Input: docs{beta, kind(api)}, Facts: old, Want: docs{"gate VolumeAttributesClass is off"}},
		{Name: "beta with both", Input: docs{beta, kind(api + ", " + gate)}, Facts: old},
		{Name: "by kubeadm", Input: docs{beta, kubeadm("v1.33.2", `[{name: runtime-config, value: api/all=true}, {name: feature-gates, value: "A=false,VolumeAttributesClass=true"}]`)}},
		{Name: "missing", Input: docs{claim("1Gi", "volumeAttributesClassName: fast")}, Complete: true, Want: docs{"^error .*fast is not in the input"}},
	})
}

func TestInvalidParameter(t *testing.T) {
	const accessPoint, subnet = `provisioningMode: efs-ap, directoryPerms: "700", `, "subnetId: subnet-0a, "
	run(t, "invalid-parameter", cases{
		{Name: "multi-attach", Input: docs{with(ebs, `multiAttachEnabled: "true"`)}, Want: docs{"no parameter multiAttachEnabled; remove it"}},
		{Name: "a slip", Input: docs{with(ebs, `througput: "250"`)}, Want: docs{`did you mean "throughput"`}},
		{Name: "any case, and later keys", Input: docs{with(ebs, `IOPSPERGB: "5", tagSpecification_1: a=b, csi.storage.k8s.io/fstype: xfs, someday: x`)}},
		{Name: "a unit", Input: docs{with(ebs, "throughput: 250Mi")}, Want: docs{"no number"}},
		{Name: "a type", Input: docs{with(ebs, "type: gp4")}, Want: docs{`type is "gp4"`}},
		{Name: "a chart's number", Input: docs{ebsChart("storageClasses: [{name: a, parameters: {iops: 4000}}]")}, Want: docs{"must be a string"}},
		{Name: "no file system", Input: docs{with(efs, accessPoint)}, Want: docs{"needs the parameter fileSystemId"}},
		{Name: "two", Input: docs{with(efs, accessPoint+"fileSystemId: a, fileSystemIdSecretRef: b")}, Want: docs{"both fileSystemId and"}},
		{Name: "half a range", Input: docs{with(efs, accessPoint+`fileSystemId: a, gidRangeEnd: "9"`)}, Want: docs{"only one of"}},
		{Name: "S3 Files", Input: docs{with(efs, `provisioningMode: s3files-ap, directoryPerms: "700", fileSystemId: a`)}},
		{Name: "only a name", Input: docs{class(efs, ""), volume("v", ofA), claim("1Gi", ofA)}},
		{Name: "only a name, and a claim waits", Input: docs{class(nfs, ""), claim("1Gi", ofA)}, Want: docs{"parameter server", "parameter share"}},
		{Name: "Lustre's throughput", Input: docs{with(fsx, subnet+`deploymentType: PERSISTENT_2, perUnitStorageThroughput: "200"`)}, Want: docs{`\[125 250 500 1000\]`}},
		{Name: "of hard disks", Input: docs{with(fsx, subnet+`deploymentType: PERSISTENT_1, storageType: HDD, perUnitStorageThroughput: "12"`)}},
		{Name: "of scratch", Input: docs{with(fsx, subnet+`perUnitStorageThroughput: "200"`)}, Want: docs{"scratch file system takes no"}},
	})
}

func TestSharedFileSystems(t *testing.T) {
	run(t, "efs-shared-directory", cases{
		{Name: "reused", Input: docs{with(efs, `reuseAccessPoint: "true"`)}, Want: docs{"share one access point"}},
		{Name: "no pattern, so the volume's name", Input: docs{with(efs, `ensureUniqueDirectory: "false"`)}},
		{Name: "a suffix by default", Input: docs{with(efs, `subPathPattern: "${.PVC.name}"`)}},
	})
	run(t, "fsx-size", cases{
		{Name: "the least", Input: docs{with(fsx, "subnetId: a"), claim("100Gi", ofA)}, Want: docs{"file system of 1200"}},
		{Name: "the default deployment", Input: docs{with(fsx, "subnetId: a"), claim("2401Gi", ofA)}, Want: docs{"file system of 3600"}},
		{Name: "an existing one", Input: docs{with(fsx, "subnetId: a"), claim("1Gi", ofA+", volumeName: v")}},
	})
	run(t, "s3-dynamic", cases{
		{Name: "no bucket", Input: docs{volume("v", "csi: {driver: "+s3+", volumeHandle: a}")}, Want: docs{"names no bucket"}},
		{Name: "a class that only pairs them", Input: docs{class(s3, ""), claim("1Gi", ofA), volume("v", ofA)}},
	})
}
