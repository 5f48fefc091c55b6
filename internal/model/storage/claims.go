package storage

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Claim is a PersistentVolumeClaim, or the template of one for each pod.
type Claim struct {
	Place
	corev1.PersistentVolumeClaim
	// Ref is zero for a template.
	Ref corbel.Ref
	// Partial says that it may be a patch of another, so that what it leaves out is unknown.
	Partial bool
	// ClassName is nil if it takes the default.
	ClassName *string
	// Class, Attributes and Volume are nil unless the input has them. Volume is one that it names, or that names it.
	Class      *Class
	Attributes *Attributes
	Volume     *Volume
	// Matched says that a volume of the input suits it, which may spare it provisioning.
	Matched bool
	Uses    []Use
}

// A Use is a workload's mounting of a claim.
type Use struct {
	Workload *workload.Workload
	// Volume is the name that the containers know it by.
	Volume string
	At     rule.Location
}

// PodPlace returns where a workload's pod spec is written.
func PodPlace(w *workload.Workload) Place {
	_, steps := podspec.Template(w.Object.Unstructured)
	return placeOf(w.Object, corbel.Path(tree.Join(tree.Child(steps, "spec")...)))
}

var statefulSet = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}

func (m *Model) readClaims(in *rule.Input) {
	for _, typed := range rule.Decoded[corev1.PersistentVolumeClaim](in, volume.ClaimKind) {
		c := &Claim{Place: placeOf(typed.Object, ""), PersistentVolumeClaim: *typed.Value, Ref: typed.Object.Ref()}
		m.Claims = append(m.Claims, c)
		m.claims.add(c.Ref, c)
	}
	for _, c := range m.Claims {
		c.Partial = len(m.claims[c.Ref]) > 1
	}
	for _, w := range workload.All(in) {
		m.readUses(w)
	}
	reserved, byClass := index[corbel.Ref, Volume]{}, index[string, Volume]{}
	for _, v := range m.Volumes {
		reserved.add(v.ReservedFor(), v)
		byClass.add(v.ClassName(), v)
	}
	for _, c := range m.Claims {
		m.link(c, reserved, byClass)
	}
}

func (m *Model) readUses(w *workload.Workload) {
	template := func(place Place, name string, claim corev1.PersistentVolumeClaim) {
		claim.Name, claim.Namespace, claim.Status = name, w.Namespace.Name, corev1.PersistentVolumeClaimStatus{}
		// A workload with no image is a patch.
		partial := !slices.ContainsFunc(w.Pod.Spec.Containers, func(c corev1.Container) bool { return c.Image != "" })
		m.Claims = append(m.Claims, &Claim{Place: place, PersistentVolumeClaim: claim, Partial: partial, Uses: []Use{{w, name, place.At("")}}})
	}
	templated := map[string]bool{}
	if w.Object.Ref().GroupKind() == statefulSet {
		for i, content := range tree.As[[]any](w.Object.Object, "spec", "volumeClaimTemplates") {
			var claim corev1.PersistentVolumeClaim
			if templated[tree.As[string](content, "metadata", "name")] = true; tree.Decode(content, &claim) == nil {
				template(placeOf(w.Object, corbel.Path(fmt.Sprintf("spec.volumeClaimTemplates[%d]", i))), claim.Name, claim)
			}
		}
	}
	for i, v := range w.Pod.Spec.Volumes {
		switch {
		case templated[v.Name]: // The template takes its place.
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			place, stated := PodPlace(w), v.Ephemeral.VolumeClaimTemplate
			place.prefix += corbel.Path(fmt.Sprintf(".volumes[%d].ephemeral.volumeClaimTemplate", i))
			template(place, v.Name, corev1.PersistentVolumeClaim{ObjectMeta: stated.ObjectMeta, Spec: stated.Spec})
		case v.PersistentVolumeClaim != nil:
			if c := m.Claim(corbel.Ref{Kind: volume.ClaimKind.Kind, Namespace: w.Namespace.Name, Name: v.PersistentVolumeClaim.ClaimName}); c != nil {
				c.Uses = append(c.Uses, Use{w, v.Name, PodPlace(w).At(corbel.Path(fmt.Sprintf("volumes[%d].persistentVolumeClaim.claimName", i)))})
			}
		}
	}
}

func (m *Model) link(c *Claim, reserved index[corbel.Ref, Volume], byClass index[string, Volume]) {
	c.ClassName = c.Spec.StorageClassName
	if name, found := c.Annotations[corev1.BetaStorageClassAnnotation]; found {
		c.ClassName = &name
	}
	name := ptr.Deref(c.ClassName, "")
	switch {
	case c.ClassName != nil:
		c.Class = m.classes.only(name)
	case m.Default != nil && !c.Partial:
		c.Class, name = m.Default, m.Default.Name
	}
	c.Attributes = m.attributes.only(ptr.Deref(c.Spec.VolumeAttributesClassName, ""))
	switch {
	case c.Spec.VolumeName != "":
		c.Volume = m.Volume(c.Spec.VolumeName)
	case !c.IsTemplate() && len(reserved[c.Ref]) > 0:
		c.Volume, c.Matched = reserved.only(c.Ref), true
	default:
		c.Matched = slices.ContainsFunc(byClass[name], func(v *Volume) bool { return v.suits(c) })
	}
	if c.Provisioned() {
		c.Class.Claims = append(c.Class.Claims, c)
	}
}

// String is for a message.
func (c *Claim) String() string { return "claim " + c.Name }

// IsTemplate reports whether each pod has its own.
func (c *Claim) IsTemplate() bool { return c.Ref == corbel.Ref{} }

// IsBound reports whether it is known to have its volume.
func (c *Claim) IsBound() bool { return c.Status.Phase == corev1.ClaimBound }

// IsBlock reports whether it asks for a raw device.
func (c *Claim) IsBlock() bool {
	return ptr.Deref(c.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock
}

// Size is what it asks for.
func (c *Claim) Size() resource.Quantity { return *c.Spec.Resources.Requests.Storage() }

// Has reports whether it asks for an access mode.
func (c *Claim) Has(mode corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(c.Spec.AccessModes, mode)
}

// Waits reports whether it has yet to be given a volume, and can be given none of the input's.
func (c *Claim) Waits() bool { return c.Spec.VolumeName == "" && !c.Matched && !c.IsBound() }

// Provisioned reports whether a class of the input makes its volume, or has made it.
func (c *Claim) Provisioned() bool {
	made := c.IsBound() && c.Annotations["volume.kubernetes.io/storage-provisioner"] != ""
	return c.Class != nil && (made || c.Waits() && c.Spec.Selector == nil)
}

// Driver is what mounts its volume, or "" if that is unknown.
func (c *Claim) Driver() string {
	switch {
	case c.Volume != nil:
		return c.Volume.Driver()
	case c.Provisioned():
		return volume.DriverOf(c.Class.Provisioner)
	}
	return ""
}

// Mode is "Block" or "Filesystem".
func (c *Claim) Mode() string {
	return string(ptr.Deref(c.Spec.VolumeMode, corev1.PersistentVolumeFilesystem))
}
