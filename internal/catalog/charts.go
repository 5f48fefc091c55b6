package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
)

// A Chart is a chart that corbel knows.
type Chart string

// The known charts.
const (
	Cilium       Chart = "cilium"
	RKE2Cilium   Chart = "rke2-cilium"
	Calico       Chart = "tigera-operator"
	AWSVPC       Chart = "aws-vpc-cni"
	IstioBase    Chart = "istio-base"
	Istiod       Chart = "istiod"
	IstioCNI     Chart = "istio-cni"
	IstioGateway Chart = "istio-gateway"
	Ztunnel      Chart = "ztunnel"
	EnvoyGateway Chart = "envoy-gateway"
	Traefik      Chart = "traefik"
	AWSBalancers Chart = "aws-load-balancer-controller"
	Lattice      Chart = "aws-gateway-controller-chart"
	Knative      Chart = "knative-operator"

	LinkerdControlPlane Chart = "linkerd-control-plane"
	LinkerdCNI          Chart = "linkerd2-cni"
	LinkerdMulticluster Chart = "linkerd-multicluster"
	LinkerdCRDs         Chart = "linkerd-crds"
	LinkerdViz          Chart = "linkerd-viz"

	EBS                Chart = "aws-ebs-csi-driver"
	EFS                Chart = "aws-efs-csi-driver"
	FSx                Chart = "aws-fsx-csi-driver"
	MountpointS3       Chart = "aws-mountpoint-s3-csi-driver"
	NFS                Chart = "csi-driver-nfs"
	SnapshotController Chart = "snapshot-controller"

	VCluster         Chart = "vcluster"
	Flux             Chart = "flux2"
	FluxOperator     Chart = "flux-operator"
	FluxInstance     Chart = "flux-instance"
	ArgoCD           Chart = "argo-cd"
	Sveltos          Chart = "projectsveltos"
	RunnerController Chart = "gha-runner-scale-set-controller"
	RunnerScaleSet   Chart = "gha-runner-scale-set"
)

// Identify returns the chart that a release installs, or "".
func Identify(release corbel.Release) Chart {
	// Istio publishes three charts under names that anybody might use.
	fromIstio := strings.Contains(fmt.Sprint(release.Source, release.Name, release.Namespace), "istio")
	switch chart := Chart(release.Chart); {
	case slices.Contains([]Chart{Cilium, RKE2Cilium, Calico, AWSVPC, Istiod, IstioCNI, Ztunnel, Traefik, AWSBalancers, Lattice, Knative}, chart),
		slices.Contains([]Chart{LinkerdControlPlane, LinkerdCNI, LinkerdMulticluster, LinkerdCRDs, LinkerdViz}, chart),
		slices.Contains([]Chart{EBS, EFS, FSx, MountpointS3, NFS}, chart),
		slices.Contains([]Chart{VCluster, Flux, FluxOperator, FluxInstance, Sveltos, RunnerController, RunnerScaleSet}, chart):
		return chart
	case chart == ArgoCD && !strings.Contains(fmt.Sprint(release.Source), "bitnami"): // Bitnami's has other keys.
		return chart
	case chart == SnapshotController && strings.Contains(fmt.Sprint(release.Source), "piraeus"): // Others publish a chart of that name.
		return chart
	case chart == "base" && fromIstio:
		return IstioBase
	case chart == "gateway" && fromIstio:
		return IstioGateway
	case chart == "cni" && fromIstio:
		return IstioCNI
	case chart == "gateway-helm":
		return EnvoyGateway
	}
	return ""
}

// IsIstio reports whether the chart is one of Istio's. They hand their values
// on whole, to templates that run inside istiod, and users give all of them the
// same values. So a key that is not in their tables is not known to be wrong.
func (c Chart) IsIstio() bool {
	return c == IstioBase || c == Istiod || c == IstioCNI || c == Ztunnel || c == IstioGateway
}

// rke2Defaults are where RKE2's build of the chart departs from Cilium's, read
// from rancher/rke2-charts at 1.20.1.
var rke2Defaults = map[string]any{
	"cni.chainingMode":       "portmap",
	"cni.exclusive":          false,
	"envoy.enabled":          false,
	"hubble.enabled":         false,
	"ipam.mode":              "kubernetes",
	"operator.setNodeTaints": false,
}

func forRKE2(root *Key) *Key {
	for path, value := range rke2Defaults {
		key := root.Ensure(strings.Split(path, ".")...)
		key.Default, key.HasDefault = value, true
	}
	for _, key := range root.All() {
		if strings.Contains(strings.ToLower(key.Path), "image.") {
			key.Default, key.HasDefault = nil, false // it has images of its own
		}
	}
	root.Ensure("portmapPlugin").Open = true
	return root
}
