package vcluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// ManagedBy is the label of every pod that a tenant runs. It holds the release's name.
const ManagedBy = "vcluster.loft.sh/managed-by"

// The ports that the pods listen on.
const (
	APIPort  = 8443
	dnsPort  = 1053
	etcdPort = 2379
)

// ControlPlane returns the pods of the API server and the syncer.
func (t Tenant) ControlPlane() *workload.Workload {
	own := t.labels("controlPlane.statefulSet.pods.labels", labels.Set{"app": "vcluster", "release": t.Name})
	return t.pods("", own, t.account("serviceAccount", "vc-"), corev1.ContainerPort{ContainerPort: APIPort})
}

// Workloads stands for any pod that the tenant runs.
func (t Tenant) Workloads() *workload.Workload {
	return t.pods("-workloads", labels.Set{ManagedBy: t.Name}, t.account("workloadServiceAccount", "vc-workload-"))
}

// Pods returns all that it is known to run in the host.
func (t Tenant) Pods() []*workload.Workload {
	all := []*workload.Workload{t.ControlPlane()}
	if t.Written("controlPlane.backingStore.etcd.deploy.enabled").On() {
		own := t.labels("controlPlane.backingStore.etcd.deploy.statefulSet.pods.labels", labels.Set{"app": "vcluster-etcd", "release": t.Name})
		all = append(all, t.pods("-etcd", own, t.account("serviceAccount", "vc-"), corev1.ContainerPort{ContainerPort: etcdPort}))
	}
	if t.PrivateNodes().On() {
		return all
	}
	if t.runsCoreDNS() {
		own := t.labels("controlPlane.coredns.deployment.pods.labels", labels.Set{"k8s-app": "vcluster-kube-dns", ManagedBy: t.Name, "vcluster.loft.sh/namespace": "kube-system"})
		all = append(all, t.pods("-coredns", own, t.account("workloadServiceAccount", "vc-workload-"),
			corev1.ContainerPort{ContainerPort: dnsPort, Protocol: corev1.ProtocolUDP}, corev1.ContainerPort{ContainerPort: dnsPort}))
	}
	return append(all, t.Workloads())
}

func (t Tenant) runsCoreDNS() bool {
	return !t.Written("controlPlane.coredns.enabled").Is("false") && !t.Written("controlPlane.coredns.embedded").On()
}

func (t Tenant) labels(key corbel.Path, own labels.Set) labels.Set {
	for name, value := range tree.As[tree.Map](t.Written(key).Value) {
		own[name] = tree.Format(value)
	}
	return own
}

func (t Tenant) account(key corbel.Path, prefix string) string {
	return cmp.Or(t.Written("controlPlane.advanced."+key+".name").Text(), prefix+t.Name)
}

func (t Tenant) pods(suffix string, own labels.Set, account string, ports ...corev1.ContainerPort) *workload.Workload {
	return &workload.Workload{
		Object: t.object("v1", "Pod", t.Name+suffix), Namespace: workload.NamespaceOf(t.in, t.Namespace),
		Pod: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: own},
			Spec:       corev1.PodSpec{ServiceAccountName: account, Containers: []corev1.Container{{Ports: ports}}},
		},
	}
}

// object returns one that the release will make. Each of its fields is located at the release.
func (t Tenant) object(apiVersion, kind, name string) corbel.Object {
	object := corbel.Object{Unstructured: &unstructured.Unstructured{}, Origin: corbel.Origin{Blocks: t.Origin.Blocks, Locator: fixed(t.Origin.Position(""))}}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(t.Namespace)
	object.SetName(name)
	return object
}

type fixed corbel.Position

func (f fixed) Locate(corbel.Path) corbel.Position { return corbel.Position(f) }
