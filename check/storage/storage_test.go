package storage_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/storage"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, storage.Rules()...) }

type (
	cases = []ruletest.Case
	docs  = []string
)

const (
	ebs, auto, inTree = "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs"
	efs, fsx, s3, nfs = "efs.csi.aws.com", "fsx.csi.aws.com", "s3.csi.aws.com", "nfs.csi.k8s.io"

	waits = "volumeBindingMode: WaitForFirstConsumer"
	rwo   = "accessModes: [ReadWriteOnce]"
	rwx   = "accessModes: [ReadWriteMany]"
	ofA   = "storageClassName: a, " + rwo
)

func only(t *testing.T, id string) []check.Rule {
	t.Helper()
	rules := slices.DeleteFunc(check.Rules(), func(r check.Rule) bool { return r.ID != id })
	require.Len(t, rules, 1)
	return rules
}

func run(t *testing.T, name string, all cases) {
	t.Helper()
	ruletest.Run(t, only(t, "storage/"+name), all)
}

// class is named "a".
func class(provisioner, rest string) string { return namedClass("a", provisioner, rest) }

func namedClass(name, provisioner, rest string) string {
	return fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s, %s}", name, provisioner, rest)
}

func defaultClass(name string) string {
	return namedClass(name+`, annotations: {storageclass.kubernetes.io/is-default-class: "true"}`, ebs, "")
}

func with(provisioner, parameters string) string {
	return class(provisioner, "parameters: {"+parameters+"}")
}

// claim is named "data".
func claim(size, spec string) string { return namedClaim("data", size, spec) }

func namedClaim(name, size, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: shop}, spec: {resources: {requests: {storage: %s}}, %s}}", name, size, spec)
}

func volume(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {capacity: {storage: 10Gi}, %s}}", name, spec)
}

func attributes(version, parameters string) string {
	return fmt.Sprintf("{apiVersion: storage.k8s.io/%s, kind: VolumeAttributesClass, metadata: {name: fast}, driverName: %s, parameters: {%s}}", version, ebs, parameters)
}

func driver(name string) string {
	return "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: " + name + "}}"
}

const mountsData = "containers: [{name: a, image: a, volumeMounts: [{name: data, mountPath: /data}]}]"

const usesData = mountsData + ", volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"

func pod(spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {" + spec + "}}"
}

func workload(kind, pod, rest string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: a, namespace: shop}, spec: {template: {spec: {%s}}, %s}}", kind, pod, rest)
}

func node(name, labels string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}}", name, labels)
}

func pool(nodes int, zones ...string) corbel.Facts {
	return corbel.Facts{NodePools: []corbel.NodePool{{Max: nodes, Zones: zones}}}
}

func kind(rest string) string {
	return "{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, " + rest + "}"
}

func kubeadm(version, arguments string) string {
	return fmt.Sprintf("{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: %s, apiServer: {extraArgs: %s}}", version, arguments)
}

func ebsChart(values string) string {
	return ruletest.Helm("aws-ebs-csi-driver", "2.64.0", "values: {"+values+"}")
}

var otherChart = ruletest.Helm("longhorn", "1.9.0", "")
