package istio

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Footprint counts a mesh's proxies, to weigh one mode against the other.
type Footprint struct {
	// Sidecars and Waypoints are pods.
	Sidecars, Waypoints int
	// AmbientNodes each run ztunnel and the CNI plugin.
	AmbientNodes int
}

// Requests returns what they ask for with the charts' defaults. It leaves istiod out.
func (f Footprint) Requests() corev1.ResourceList {
	envoys, nodes := int64(f.Sidecars+f.Waypoints), int64(f.AmbientNodes)
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(100*envoys+300*nodes, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity((128*envoys+612*nodes)<<20, resource.BinarySI),
	}
}
