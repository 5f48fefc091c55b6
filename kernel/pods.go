package kernel

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// PodSysctls returns what belongs in the security context of the tuned pods, for your own
// objects or a chart's values. Keep those pods to the pool, as other kubelets refuse them.
func (t Tuning) PodSysctls() ([]corev1.Sysctl, error) {
	if t.PodNetwork == "" {
		return nil, errors.New("the tuning sets nothing on pods; set its PodNetwork to kernel.OwnNetwork")
	}
	t.Pool = "" // What a pod gets is the same on any node.
	p := t.plan(corbel.Facts{}, nil)
	if err := p.errs.Err(); err != nil {
		return nil, err
	}
	var sysctls []corev1.Sysctl
	for _, s := range p.in(PodSysctl) {
		sysctls = append(sysctls, corev1.Sysctl{Name: s.Name, Value: s.Value})
	}
	return sysctls, nil
}

// OnDeployment returns a patch, for Cluster.Patches, that gives [Tuning.PodSysctls] to one of the
// cluster's own Deployments, named "namespace/name". Those that it sets already stay.
func (t Tuning) OnDeployment(name string) corbel.Patch {
	return corbel.TryEdit(name, func(d *appsv1.Deployment) error {
		sysctls, err := t.PodSysctls()
		pod := &d.Spec.Template.Spec
		for _, s := range sysctls {
			if pod.SecurityContext == nil {
				pod.SecurityContext = &corev1.PodSecurityContext{}
			}
			if own := &pod.SecurityContext.Sysctls; !slices.ContainsFunc(*own, func(set corev1.Sysctl) bool { return sysctl.Normal(set.Name) == s.Name }) {
				*own = append(*own, s)
			}
		}
		return err
	})
}

// Allocatable predicts the CPU and memory that a tuned node offers to pods. The pool must
// state its CPUs, and its Memory as the kubelet sees it, which is less than is sold.
// The reservations of AL2023, Bottlerocket, a Talos worker and kind are counted.
func (t Tuning) Allocatable(facts corbel.Facts) (corev1.ResourceList, error) {
	p := t.plan(facts, nil)
	if err := p.errs.Err(); err != nil {
		return nil, err
	}
	pool := p.pool
	if pool.CPUs == 0 || pool.Memory.IsZero() {
		return nil, errors.New("the size of a node is unknown; set the tuning's Pool, and that pool's CPUs and Memory")
	}
	config := kubelet.Image{OS: pool.OS, Distribution: facts.Distribution, CPUs: pool.CPUs, MaxPods: pool.MaxPods}.Effective(p.config(Kubelet))
	if _, known := tree.Get(config, "kubeReserved", "memory"); !known && pool.OS != "" {
		return nil, fmt.Errorf("%s reserves memory for each pod; set the pool's MaxPods", pool.OS)
	}
	reserved, _ := kubelet.ReservedMemory(config, pool.Memory.Value())
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(max(0, 1000*int64(pool.CPUs)-kubelet.ReservedCPU(config)), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(max(0, pool.Memory.Value()-reserved-p.hugePages()), resource.BinarySI),
	}, nil
}
