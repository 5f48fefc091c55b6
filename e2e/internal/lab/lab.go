// Package lab is what the suites need in order to run on a machine that has no
// registry: images built from local programs, and a network for their pods.
//
// The scripts beside it install those programs and run a private Docker engine.
// Each image has the name of the upstream one that it stands in for, so the
// suites are the same wherever they run.
package lab

import (
	_ "embed"
	"os"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/need"
)

// Kubernetes is the version of the nodes. The install script pins the same.
const Kubernetes = "1.34.3"

// Cilium is the version of the operator and of the chart. e2e/tools pins the same.
const Cilium = "1.20.5"

// Envoy is the version of Envoy Gateway's controller and chart. e2e/tools pins the same.
const Envoy = "1.9.1"

// Istio is the version of istiod and of the charts. e2e/tools pins the same.
const Istio = "1.31.0"

// The images that the suites run. Every node has BusyBox from the start.
const (
	BusyBox         = "docker.io/library/busybox:1.37.0"
	Traefik         = "docker.io/library/traefik:v3.7.1"
	NetworkPolicies = "registry.k8s.io/networking/kube-network-policies:v0.8.0"
	EnvoyGateway    = "docker.io/envoyproxy/gateway:v" + Envoy
	CiliumOperator  = "quay.io/cilium/operator-generic:v" + Cilium
	Istiod          = "docker.io/istio/pilot:" + Istio
	// Echo is Istio's test server, with its client at /usr/local/bin/client.
	Echo = "docker.io/istio/app:" + Istio

	nodeImage = "lab.local/node:v" + Kubernetes
)

var (
	//go:embed network.yaml
	network string
	//go:embed policy.yaml
	policy string
)

// Network is a CNI that writes nothing outside its node's network namespace.
func Network() corbel.Block {
	return corbel.WithNeeds{Block: corbel.YAML{Name: "network", Text: network}, Provides: []corbel.Need{need.PodNetwork{}}}
}

// Policy enforces NetworkPolicy. It runs [NetworkPolicies].
func Policy() corbel.Block { return corbel.YAML{Name: "policy", Text: policy} }

// Images returns the node image, and which of the workload images to copy to
// the nodes. Outside the sandbox both are empty, and everything is pulled.
func Images(workloads ...string) (node string, load []string) {
	if os.Getenv("CORBEL_E2E_SANDBOX") == "" {
		return "", nil
	}
	return nodeImage, workloads
}
