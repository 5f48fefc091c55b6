package storage_test

import (
	"testing"

	"github.com/corbel-sdk/corbel"
)

func mounting(reference, mount string) string {
	return pod("containers: [{name: a, volumeMounts: [{name: code, " + mount + "}]}], volumes: [{name: code, image: {reference: '" + reference + "'}}]")
}

func TestImageVolumeUnsupported(t *testing.T) {
	whole, part := mounting("app:1", ""), mounting("app:1", "subPath: lib")
	on := func(kubernetes string, runtimes ...string) corbel.Facts {
		facts := corbel.Facts{Kubernetes: kubernetes}
		for _, runtime := range runtimes {
			facts.NodePools = append(facts.NodePools, corbel.NodePool{Name: "a", Runtime: runtime})
		}
		return facts
	}
	kubelet := func(gates string) string {
		return "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, featureGates: {" + gates + "}}"
	}
	const recent = "containerd://2.2.0"
	server := kubeadm("v1.34.0", "{feature-gates: ImageVolume=true}")
	run(t, "image-volume-unsupported", cases{
		{Name: "nothing is known", Input: docs{whole}, Lacks: "Kubernetes version"},
		{Name: "gates unknown", Input: docs{whole}, Facts: on("1.34", recent), Lacks: "feature gates"},
		{Name: "one drop-in of the kubelet's", Input: docs{whole, kubelet("")}, Facts: on("1.34", recent), Lacks: "feature gates"},
		{Name: "on by default", Input: docs{part, kind("")}, Facts: on("1.35", recent)},
		{Name: "switched off", Input: docs{whole, kind("featureGates: {ImageVolume: false}")}, Facts: on("1.35"), Want: docs{"off in the API server"}},
		{Name: "by a patch", Input: docs{whole, kind("kubeadmConfigPatches: ['ImageVolume: true']")}, Facts: on("1.34", recent)},
		{Name: "only in the server", Input: docs{whole, server, kubelet("")}, Want: docs{"off in the kubelet"}},
		{Name: "in both", Input: docs{whole, server, kubelet("ImageVolume: true")}, Facts: on("", recent)},
		{Name: "EKS", Input: docs{whole}, Facts: corbel.Facts{Kubernetes: "1.34", Distribution: corbel.EKS}, Want: docs{"cannot be switched on"}},
		{Name: "too early", Input: docs{whole}, Facts: on("1.30"), Want: docs{"has no image volumes"}},
		{Name: "an old runtime", Input: docs{whole}, Facts: on("1.35", "containerd://1.6.20~ds1"), Want: docs{"containerd 1.6.20, which mounts no"}},
		{Name: "one pool will do", Input: docs{whole}, Facts: on("1.35", "containerd://1.7.27", "cri-o://1.31.0")},
		{Name: "a part, on 2.1", Input: docs{part}, Facts: on("1.35", "containerd://2.1.4-k3s1"), Want: docs{"ignores the subPath"}},
		{Name: "the whole, on 2.1", Input: docs{whole}, Facts: on("1.35", "containerd://2.1.4+bottlerocket")},
		{Name: "runtime unknown", Input: docs{whole}, Facts: on("1.35", ""), Lacks: "container runtime"},
	})
}

func TestFloatingImage(t *testing.T) {
	run(t, "floating-image", cases{
		{Name: "latest", Input: docs{mounting("app:latest", "")}, Want: docs{"latest app;"}},
		{Name: "a port is no tag", Input: docs{mounting("localhost:5001/app", "")}, Want: docs{"follows the latest"}},
		{Name: "a digest", Input: docs{mounting("app:latest@sha256:0a", "")}},
		{Name: "a variable", Input: docs{mounting("${IMAGE}", "")}},
	})
}
