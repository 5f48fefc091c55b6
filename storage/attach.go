package storage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Mount puts a volume in a container.
type Mount struct {
	// Volume is required. Several mounts may have the same one.
	Volume Volume
	// Path is where it appears: a folder or, for a Block claim, a device. It is required.
	Path string
	// Container is the name of a container or an init container. Empty means the pod's only container.
	Container string
	// SubPath is a folder of the volume. Empty means all of it.
	SubPath string
	// ReadOnly refuses writes.
	ReadOnly bool
}

// Attach adds volumes and their mounts to a Pod, Deployment, StatefulSet, DaemonSet, Job
// or CronJob. It reports every mistake at once, and then leaves the workload as it was.
func Attach(workload runtime.Object, mounts ...Mount) error {
	pod, templates := partsOf(workload)
	if pod == nil {
		return fmt.Errorf("cannot attach volumes to a %T; pass a pointer to a Pod, Deployment, StatefulSet, DaemonSet, Job or CronJob", workload)
	}
	a := attachment{pod: pod.DeepCopy(), isSet: templates != nil}
	if a.isSet {
		a.templates = slices.Clone(*templates)
	}
	for i, mount := range mounts {
		a.add(field.NewPath("mounts").Index(i), mount)
	}
	if err := a.errs.Err(); err != nil {
		return err
	}
	if *pod = *a.pod; a.isSet {
		*templates = a.templates
	}
	return nil
}

func partsOf(workload runtime.Object) (*corev1.PodSpec, *[]corev1.PersistentVolumeClaim) {
	if valid.IsNil(workload) {
		return nil, nil
	}
	switch w := workload.(type) {
	case *corev1.Pod:
		return &w.Spec, nil
	case *appsv1.Deployment:
		return &w.Spec.Template.Spec, nil
	case *appsv1.StatefulSet:
		return &w.Spec.Template.Spec, &w.Spec.VolumeClaimTemplates
	case *appsv1.DaemonSet:
		return &w.Spec.Template.Spec, nil
	case *batchv1.Job:
		return &w.Spec.Template.Spec, nil
	case *batchv1.CronJob:
		return &w.Spec.JobTemplate.Spec.Template.Spec, nil
	}
	return nil, nil
}

// An attachment is a copy of a workload's parts, in the making.
type attachment struct {
	pod       *corev1.PodSpec
	templates []corev1.PersistentVolumeClaim
	isSet     bool
	errs      valid.Errors
}

func (a *attachment) add(at *field.Path, m Mount) {
	if !path.IsAbs(m.Path) || path.Clean(m.Path) != m.Path {
		a.errs.Invalid(at.Child("Path"), m.Path, `write a clean absolute path, such as "/data"`)
	}
	if path.IsAbs(m.SubPath) || slices.Contains(strings.Split(m.SubPath, "/"), "..") {
		a.errs.Invalid(at.Child("SubPath"), m.SubPath, "write a relative path that stays inside the volume")
	}
	container := a.container(at.Child("Container"), m.Container)
	if slices.ContainsFunc(container.VolumeMounts, func(other corev1.VolumeMount) bool { return other.MountPath == m.Path }) ||
		slices.ContainsFunc(container.VolumeDevices, func(other corev1.VolumeDevice) bool { return other.DevicePath == m.Path }) {
		a.errs.Invalid(at.Child("Path"), m.Path, "the container has a volume there already; choose another path")
	}
	if valid.IsNil(m.Volume) {
		a.errs.Required(at.Child("Volume"), "give a Claim, PerReplica, Ephemeral, EmptyDir or Image")
		return
	}
	v := m.Volume.resolve(&a.errs, at.Child("Volume"))
	a.declare(at.Child("Volume"), v)
	switch {
	case !v.block:
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: v.Name, MountPath: m.Path, SubPath: m.SubPath, ReadOnly: m.ReadOnly || v.readOnly})
	case m.SubPath != "" || m.ReadOnly:
		a.errs.Invalid(at, m.Path, "a raw device takes neither SubPath nor ReadOnly; remove them")
	default:
		container.VolumeDevices = append(container.VolumeDevices, corev1.VolumeDevice{Name: v.Name, DevicePath: m.Path})
	}
}

// container returns a spare one if there is no such container, so that the other mistakes are still found.
func (a *attachment) container(at *field.Path, name string) *corev1.Container {
	if name == "" && len(a.pod.Containers) == 1 {
		return &a.pod.Containers[0]
	}
	var names []string
	for _, containers := range [][]corev1.Container{a.pod.Containers, a.pod.InitContainers} {
		for i := range containers {
			if names = append(names, containers[i].Name); containers[i].Name == name {
				return &containers[i]
			}
		}
	}
	a.errs.Invalid(at, name, "name one of the pod's containers, which are %q", names)
	return &corev1.Container{}
}

// declare adds a volume, unless the workload has that very one.
func (a *attachment) declare(at *field.Path, v resolved) {
	volume := slices.IndexFunc(a.pod.Volumes, func(other corev1.Volume) bool { return other.Name == v.Name })
	template := slices.IndexFunc(a.templates, func(other corev1.PersistentVolumeClaim) bool { return other.Name == v.Name })
	switch {
	case v.template != nil && !a.isSet:
		a.errs.Invalid(at, v.Name, "only a StatefulSet has a claim for each replica; use a Claim or an Ephemeral")
	case volume >= 0 && equality.Semantic.DeepEqual(a.pod.Volumes[volume], v.Volume):
	case template >= 0 && equality.Semantic.DeepEqual(&a.templates[template], v.template):
	case volume >= 0 || template >= 0:
		a.errs.Invalid(at.Child("Name"), v.Name, "the workload has another volume of that name; rename one")
	case v.template != nil:
		a.templates = append(a.templates, *v.template)
	default:
		a.pod.Volumes = append(a.pod.Volumes, v.Volume)
	}
}
