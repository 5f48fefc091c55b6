package storage_test

import (
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestNoDriver(t *testing.T) {
	run(t, "no-driver", cases{
		{Name: "an add-on may have it", Input: docs{class(ebs, ""), namedClass("b", ebs, "")}, Lacks: "the rest"},
		{Name: "the whole cluster, once a driver", Input: docs{class(ebs, ""), namedClass("b", ebs, "")}, Complete: true, Want: docs{"^error "}},
		{Name: "a volume's", Input: docs{volume("v", "csi: {driver: "+efs+"}")}, Complete: true, Want: docs{"spec.csi.driver: the driver efs"}},
		{Name: "its chart", Input: docs{class(ebs, ""), ebsChart("")}, Complete: true},
		{Name: "some chart", Input: docs{class(ebs, ""), otherChart}, Complete: true, Lacks: "longhorn installs"},
		{Name: "its pods", Input: docs{class(ebs, ""), workload("DaemonSet", "volumes: [{name: a, hostPath: {path: /var/lib/kubelet/plugins/"+ebs+"}}]", "")}, Complete: true},
		{Name: "built in", Input: docs{class(auto, "")}, Facts: corbel.Facts{Distribution: corbel.EKSAutoMode}, Complete: true},
		{Name: "in-tree", Input: docs{class(inTree, ""), claim("1Gi", ofA)}, Complete: true, Want: docs{"hands it the work of"}},
		{Name: "in-tree and unused", Input: docs{class(inTree, "")}, Complete: true},
		{Name: "none is needed", Input: docs{class("kubernetes.io/no-provisioner", "")}, Complete: true},
		{Name: "not of CSI", Input: docs{class("example.com/nfs", "")}, Complete: true},
		{Name: "no such thing", Input: docs{class("kubernetes.io/nfs", "")}, Want: docs{"^error .*has no provisioner"}},
	})
}

func TestWrongCompute(t *testing.T) {
	const label = "eks.amazonaws.com/compute-type: "
	autoMode, used := corbel.Facts{Distribution: corbel.EKSAutoMode}, claim("1Gi", ofA)
	onFargate := pod(usesData + ", nodeSelector: {" + label + "fargate}")
	existing := func(driver string) string { return volume("v", "csi: {driver: "+driver+"}") }
	run(t, "wrong-compute", cases{
		{Name: "declared", Input: docs{class(ebs, ""), used, pod(usesData)}, Facts: autoMode, Want: docs{"^error .*provisioner: .*on Auto Mode"}},
		{Name: "unused", Input: docs{class(ebs, "")}, Facts: autoMode, Want: docs{"^warning "}},
		{Name: "the class that EKS makes", Input: docs{class(inTree, "")}, Facts: autoMode},
		{Name: "the reverse", Input: docs{class(auto, ""), used, node("a", "")}, Want: docs{"outside Auto Mode"}},
		{Name: "Auto Mode has no node yet", Input: docs{class(auto, ""), used, node("a", ""), driver(auto)}},
		{Name: "mixed", Input: docs{class(ebs, ""), used, pod(usesData), node("a", ""), node("b", label+"auto")}},
		{
			Name: "mixed, and the pod chooses", Want: docs{"claimName: .*on Auto Mode"},
			Input: docs{class(ebs, ""), used, pod(usesData + ", nodeSelector: {pool: b}"), node("a", ""), node("b", "pool: b, "+label+"auto")},
		},
		{Name: "nodes unknown", Input: docs{class(ebs, ""), used, pod(usesData)}},
		{Name: "EBS on Fargate", Input: docs{class(ebs, ""), used, onFargate}, Want: docs{"on Fargate"}},
		{Name: "new EFS on Fargate", Input: docs{class(efs, ""), used, onFargate}, Want: docs{"provisioned for Fargate"}},
		{Name: "existing EFS on Fargate", Input: docs{existing(efs), claim("1Gi", "volumeName: v"), onFargate}},
		{Name: "existing FSx on Fargate", Input: docs{existing(fsx), claim("1Gi", "volumeName: v"), onFargate}, Want: docs{"on Fargate"}},
	})
}

func TestNoIdentity(t *testing.T) {
	run(t, "no-identity", cases{
		{Name: "Pod Identity cannot be seen", Input: docs{ebsChart("")}, Want: docs{"^info "}},
		{Name: "unless it is an object", Input: docs{ebsChart(""), "{apiVersion: eks.services.k8s.aws/v1alpha1, kind: PodIdentityAssociation, metadata: {name: a}}"}},
		{Name: "the account is made elsewhere", Input: docs{ebsChart("controller: {serviceAccount: {create: false}}")}},
		{Name: "keys", Input: docs{ebsChart("awsAccessSecret: {name: keys}")}},
		{Name: "values elsewhere", Input: docs{ruletest.Helm("aws-efs-csi-driver", "4.4.1", "valuesFrom: [{kind: Secret, name: a}]")}},
		{Name: "not of AWS", Input: docs{ruletest.Helm("csi-driver-nfs", "4.13.4", "")}},
	})
}
