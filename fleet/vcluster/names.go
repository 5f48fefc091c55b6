package vcluster

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
)

// KubeconfigSecret returns the Secret, in the tenant's Namespace, to which the
// control plane writes an administrator's kubeconfig once it runs.
func (t Tenant) KubeconfigSecret() corev1.SecretKeySelector {
	return corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "vc-" + t.Name}, Key: "config"}
}

// HostName returns the name that one of the tenant's pods, Services, claims or
// routes has in the host's Namespace. It does not hold for custom resources, which
// get an opaque name, or in [Sync.Namespaces], where names are kept.
func (t Tenant) HostName(namespace, name string) string {
	whole := name + "-x-" + namespace + "-x-" + t.Name
	if len(whole) <= 63 {
		return whole
	}
	sum := sha256.Sum256([]byte(whole))
	return strings.ReplaceAll(fmt.Sprintf("%s-%x", whole[:52], sum[:5]), ".-", "-")
}

// ControlPlane names the pods of the tenant's API server, for package explain.
// They listen on port 8443. To the command "explain reach" they are NAMESPACE/NAME.
func (t Tenant) ControlPlane() corbel.Workload {
	return corbel.Workload{Namespace: t.namespace(), Name: t.Name}
}

// Workloads names any pod that the tenant runs, for package explain. To the
// command "explain reach" it is NAMESPACE/NAME-workloads.
func (t Tenant) Workloads() corbel.Workload {
	return corbel.Workload{Namespace: t.namespace(), Name: t.Name + "-workloads"}
}
