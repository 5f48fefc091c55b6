package arc

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/gitops"
)

// Containers is [DockerInDocker] or [Pods].
type Containers interface {
	set(gitops.Spec, *field.Path)
}

// DockerInDocker gives each runner a Docker daemon. That is privileged, so a job can take
// over its node. The chart names the image docker:dind outright, and no mirror reaches it.
type DockerInDocker struct{}

func (DockerInDocker) set(s gitops.Spec, _ *field.Path) { s.Set("containerMode.type", "dind") }

// Pods runs a job's containers as pods beside the runner, sharing a volume with it. Every job must then name a container.
type Pods struct {
	// Size is the volume's. It is required.
	Size resource.Quantity
	// Class is its StorageClass. Empty means the default one.
	Class string
}

func (p Pods) set(s gitops.Spec, at *field.Path) {
	const claim = "containerMode.kubernetesModeWorkVolumeClaim"
	if p.Size.Sign() <= 0 {
		s.Required(at.Child("Size"), "give the size of a job's workspace, such as 10Gi")
	}
	s.Set("containerMode.type", "kubernetes")
	s.Set(claim+".accessModes", []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce})
	s.Set(claim+".resources.requests.storage", p.Size.String())
	s.Reference(claim+".storageClassName", at.Child("Class"), p.Class)
	// A new volume is root's, and the runner is not.
	s.Set("template.spec.securityContext.fsGroup", 1001)
}
