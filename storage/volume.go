package storage

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Volume is what a pod can mount: a [Claim], of which only Name and Block
// matter there, or a [PerReplica], [Ephemeral], [EmptyDir] or [Image].
type Volume interface {
	resolve(errs *valid.Errors, at *field.Path) resolved
}

// resolved is a volume in the API's terms.
type resolved struct {
	corev1.Volume
	// template takes the place of the volume's source.
	template        *corev1.PersistentVolumeClaim
	block, readOnly bool
}

func (c Claim) resolve(errs *valid.Errors, at *field.Path) resolved {
	name := strings.ReplaceAll(c.Name, ".", "-") // A volume's name has no dots.
	errs.Label(at.Child("Name"), name)
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: c.Name}
	return resolved{Volume: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}, block: c.Block}
}

// PerReplica is a claim for each pod of a StatefulSet, named "NAME-SET-ORDINAL". The claims outlive
// their pods and the set. It has no Namespace, and none of its fields can change.
type PerReplica Claim

func (c PerReplica) resolve(errs *valid.Errors, at *field.Path) resolved {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: c.Name}, Spec: Claim(c).template(errs, at)}
	return resolved{Volume: corev1.Volume{Name: c.Name}, template: claim, block: c.Block}
}

// Ephemeral is a claim that comes and goes with its pod, named "POD-NAME". It has no Namespace.
// Give it a class whose Reclaim is Delete, or every pod leaves a volume behind.
type Ephemeral Claim

func (c Ephemeral) resolve(errs *valid.Errors, at *field.Path) resolved {
	source := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: Claim(c).template(errs, at)}}
	return resolved{Volume: corev1.Volume{Name: c.Name, VolumeSource: corev1.VolumeSource{Ephemeral: source}}, block: c.Block}
}

func (c Claim) template(errs *valid.Errors, at *field.Path) corev1.PersistentVolumeClaimSpec {
	errs.Label(at.Child("Name"), c.Name)
	if c.Namespace != "" {
		errs.Invalid(at.Child("Namespace"), c.Namespace, "leave it out: the claim is in its pod's namespace")
	}
	return c.spec(errs, at)
}

// EmptyDir is scratch space on the node, which goes with its pod.
type EmptyDir struct {
	// Name is required.
	Name string
	// Limit is the most that it may hold. Zero means none, which Memory does not allow.
	Limit resource.Quantity
	// Memory keeps the files in memory, where they count against the container's limit.
	Memory bool
}

func (d EmptyDir) resolve(errs *valid.Errors, at *field.Path) resolved {
	errs.Label(at.Child("Name"), d.Name)
	source := &corev1.EmptyDirVolumeSource{}
	if d.Memory {
		source.Medium = corev1.StorageMediumMemory
	}
	if d.Memory || !d.Limit.IsZero() {
		checkSize(errs, at.Child("Limit"), d.Limit)
		source.SizeLimit = new(d.Limit.DeepCopy())
	}
	return resolved{Volume: corev1.Volume{Name: d.Name, VolumeSource: corev1.VolumeSource{EmptyDir: source}}}
}

// Image is the files of an OCI image, read-only. It needs containerd 2.1 or CRI-O 1.31
// and, before Kubernetes 1.35, the feature gate ImageVolume.
type Image struct {
	// Name is required.
	Name string
	// Reference is the image, best with a digest or a tag that never moves. It is required.
	Reference string
	// Pull is when the node fetches it. Empty means IfNotPresent, or Always for the tag "latest".
	Pull corev1.PullPolicy
}

var reference = regexp.MustCompile(`^([\w.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-f]{32,})?$`)

func (i Image) resolve(errs *valid.Errors, at *field.Path) resolved {
	errs.Label(at.Child("Name"), i.Name)
	if !reference.MatchString(i.Reference) {
		errs.Invalid(at.Child("Reference"), i.Reference, `name an image, such as "registry.example.com/app:1.2.3"`)
	}
	valid.OneOf(errs, at.Child("Pull"), i.Pull, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	source := &corev1.ImageVolumeSource{Reference: i.Reference, PullPolicy: i.Pull}
	return resolved{Volume: corev1.Volume{Name: i.Name, VolumeSource: corev1.VolumeSource{Image: source}}, readOnly: true}
}
