package storage

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Claim is a PersistentVolumeClaim. Only its Size and Attributes can change. No prune removes it.
type Claim struct {
	// Name and Namespace are required.
	Name, Namespace string
	// Size is required. Raise it to expand the volume; it cannot fall.
	Size resource.Quantity
	// Class is the name of a StorageClass. Empty means the cluster's default.
	Class string
	// Access is who may mount it. Empty means ReadWriteOnce, which is one node and not one pod.
	Access corev1.PersistentVolumeAccessMode
	// Block asks for a raw device.
	Block bool
	// Attributes is the name of an [AttributesClass]. Name another to change the volume while it is in use.
	Attributes string
	// From is what the volume starts as a copy of. Nil means that it starts empty.
	From Source

	_ grow.Room
}

var _ corbel.Declarer = Claim{}

// A Source is [Restore] or [Clone]. It is in the claim's own namespace, and the claim does not inherit its class.
type Source interface {
	source() sibling
}

// Restore starts a volume from the snapshot of this name.
type Restore string

// Clone starts a volume from the claim of this name, as a crash would leave it.
type Clone string

func (r Restore) source() sibling { return sibling{kind: volume.SnapshotKind.Kind, name: string(r)} }
func (c Clone) source() sibling   { return sibling{kind: volume.ClaimKind.Kind, name: string(c)} }

// Object returns the PersistentVolumeClaim.
func (c Claim) Object() (*corev1.PersistentVolumeClaim, error) {
	var errs valid.Errors
	return unless(&errs, c.build(&errs))
}

func (c Claim) build(errs *valid.Errors) *corev1.PersistentVolumeClaim {
	errs.Name(field.NewPath("Name"), c.Name)
	errs.Label(field.NewPath("Namespace"), c.Namespace)
	if c.From == Clone(c.Name) {
		errs.Invalid(field.NewPath("From"), c.Name, "a claim cannot be a clone of itself; name another")
	}
	return &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: volume.ClaimKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: c.Name, Namespace: c.Namespace},
		Spec:       c.spec(errs, nil),
	}
}

func (c Claim) spec(errs *valid.Errors, at *field.Path) corev1.PersistentVolumeClaimSpec {
	checkSize(errs, at.Child("Size"), c.Size)
	errs.OptionalName(at.Child("Class"), c.Class)
	errs.OptionalName(at.Child("Attributes"), c.Attributes)
	valid.OneOf(errs, at.Child("Access"), c.Access, corev1.ReadWriteOnce, corev1.ReadWriteOncePod, corev1.ReadOnlyMany, corev1.ReadWriteMany)
	spec := corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{cmp.Or(c.Access, corev1.ReadWriteOnce)},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: c.Size.DeepCopy()}},
		VolumeMode:  modeOf(c.Block),
	}
	if c.Class != "" {
		spec.StorageClassName = &c.Class
	}
	if c.Attributes != "" {
		spec.VolumeAttributesClassName = &c.Attributes
	}
	if !valid.IsNil(c.From) {
		from := c.From.source()
		errs.Name(at.Child("From"), from.name)
		spec.DataSource = &corev1.TypedLocalObjectReference{Kind: from.kind, Name: from.name}
		if from.kind == volume.SnapshotKind.Kind {
			spec.DataSource.APIGroup = new(volume.SnapshotGroup)
		}
	}
	return spec
}

// Declare puts the claim after what it names.
func (c Claim) Declare(d *corbel.Declaration) {
	d.Provide(sibling{volume.ClaimKind.Kind, c.Namespace, c.Name})
	d.Want(sibling{kind: volume.AttributesKind.Kind, name: c.Attributes})
	if !valid.IsNil(c.From) {
		from := c.From.source()
		d.Want(sibling{from.kind, c.Namespace, from.name})
	}
}

// Render adds the claim.
func (c Claim) Render(s *corbel.Scope) error {
	object, err := c.Object()
	if err != nil {
		return err
	}
	return s.Add(object)
}

func checkSize(errs *valid.Errors, at *field.Path, size resource.Quantity) {
	switch {
	case size.IsZero():
		errs.Required(at, `give a size, such as resource.MustParse("10Gi")`)
	case size.CmpInt64(1_000_000) < 0: // "500m" is half a byte.
		errs.Invalid(at, size.String(), `give at least a megabyte, with a unit such as "Mi" or "Gi"`)
	}
}

func modeOf(block bool) *corev1.PersistentVolumeMode {
	if block {
		return new(corev1.PersistentVolumeBlock)
	}
	return nil
}
