package storage

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
)

// Nodes returns the machines that are known, without those that a kubelet's configuration alone stands for.
func Nodes(in *rule.Input) []cluster.Machines {
	type nodes []cluster.Machines
	return rule.Shared(in, func(in *rule.Input) nodes {
		return slices.DeleteFunc(slices.Clone(cluster.Of(in).Machines), func(m cluster.Machines) bool { return m.Node == nil && m.At.Ref.Kind != "" })
	})
}

// Candidates returns the known machines that a pod's nodeName and nodeSelector allow. It reads no
// affinity and no taint, so it errs towards more: only what holds of them all is sure.
func Candidates(in *rule.Input, pod *corev1.PodSpec) (allowed []cluster.Machines) {
	nodes := Nodes(in)
	if pod.NodeName == "" && len(pod.NodeSelector) == 0 {
		return nodes
	}
	for i := range nodes {
		if allows(pod, &nodes[i]) {
			allowed = append(allowed, nodes[i])
		}
	}
	return allowed
}

func allows(pod *corev1.PodSpec, m *cluster.Machines) bool {
	for key, want := range pod.NodeSelector {
		if have, labelled := m.Labels[key]; have != want && (labelled || m.Node != nil) {
			return false
		}
	}
	return pod.NodeName == "" || m.Node == nil || m.Node.Name == pod.NodeName
}
