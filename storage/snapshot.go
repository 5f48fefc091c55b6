package storage

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
)

const snapshotAPI = volume.SnapshotGroup + "/v1"

var (
	snapshots = custom.Kind[tree.Map]{APIVersion: snapshotAPI, Name: volume.SnapshotKind.Kind}
	contents  = custom.Kind[tree.Map]{APIVersion: snapshotAPI, Name: volume.SnapshotContentKind.Kind}
)

// SnapshotClass is a VolumeSnapshotClass. It schedules nothing.
type SnapshotClass struct {
	// Name is required.
	Name string
	// Driver is required, and something must provide it as a need.CSIDriver.
	Driver string
	// Parameters are the driver's own.
	Parameters map[string]string
	// Default gives the class to every snapshot of the driver's that names none.
	Default bool
	// Reclaim is what happens to the stored copy when its snapshot is deleted. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy
	// Velero has Velero back up with this class. Velero deletes an expired backup's copies even under Retain.
	Velero bool
}

var _ corbel.Declarer = SnapshotClass{}

// Object returns the VolumeSnapshotClass.
func (c SnapshotClass) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	checkSnapshotDriver(&errs, c.Driver)
	checkParameters(&errs, c.Parameters)
	valid.OneOf(&errs, field.NewPath("Reclaim"), c.Reclaim, corev1.PersistentVolumeReclaimRetain, corev1.PersistentVolumeReclaimDelete)
	class := &unstructured.Unstructured{Object: tree.Map{
		"apiVersion": snapshotAPI, "kind": volume.SnapshotClassKind.Kind,
		"driver": c.Driver, "deletionPolicy": string(cmp.Or(c.Reclaim, corev1.PersistentVolumeReclaimRetain)),
	}}
	class.SetName(c.Name)
	for key, value := range c.Parameters {
		tree.Set(class.Object, []string{"parameters", key}, value)
	}
	if c.Default {
		class.SetAnnotations(map[string]string{volume.DefaultSnapshotClass: "true"})
	}
	if c.Velero {
		class.SetLabels(map[string]string{"velero.io/csi-volumesnapshot-class": "true"})
	}
	return unless(&errs, class)
}

// Declare asks for the driver, and for the snapshot CRDs and controller.
func (c SnapshotClass) Declare(d *corbel.Declaration) {
	requireDriver(d, c.Driver)
	requireSnapshots(d)
	d.Provide(sibling{kind: volume.SnapshotClassKind.Kind, name: c.Name})
	if c.Default {
		d.Provide(sibling{kind: volume.SnapshotClassKind.Kind})
	}
}

// Render adds the class.
func (c SnapshotClass) Render(s *corbel.Scope) error {
	if err := custom.Add(s, c.Object); err != nil {
		return err
	}
	return errors.Join(stateDriver(s, c.Driver), stateSnapshots(s))
}

// Snapshot is a copy of a claim's volume as a crash would leave it, taken once, when
// it is first applied. Bring it back with [Restore]. No prune removes it.
type Snapshot struct {
	// Name and Namespace are required.
	Name, Namespace string
	// Claim is in the same namespace. It is required.
	Claim string
	// Class is the name of a [SnapshotClass]. Empty means the driver's default.
	Class string

	_ grow.Room
}

var _ corbel.Declarer = Snapshot{}

// Object returns the VolumeSnapshot.
func (n Snapshot) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), n.Name)
	errs.Label(field.NewPath("Namespace"), n.Namespace)
	errs.Name(field.NewPath("Claim"), n.Claim)
	errs.OptionalName(field.NewPath("Class"), n.Class)
	spec := tree.Map{"source": tree.Map{"persistentVolumeClaimName": n.Claim}}
	if n.Class != "" {
		spec["volumeSnapshotClassName"] = n.Class
	}
	return snapshots.New(&errs, n.Namespace, n.Name, spec)
}

// Declare puts the snapshot after what it names, which may be in the platform's bundle.
func (n Snapshot) Declare(d *corbel.Declaration) {
	d.Provide(sibling{volume.SnapshotKind.Kind, n.Namespace, n.Name})
	d.Want(need.VolumeSnapshots{})
	d.Want(sibling{volume.ClaimKind.Kind, n.Namespace, n.Claim})
	d.Want(sibling{kind: volume.SnapshotClassKind.Kind, name: n.Class})
}

// Render adds the snapshot.
func (n Snapshot) Render(s *corbel.Scope) error {
	return errors.Join(custom.Add(s, n.Object), stateSnapshots(s))
}

// StaticSnapshot is a copy that exists already, such as another cluster's, made into
// a snapshot that a claim can [Restore]. Deleting the snapshot leaves the copy alone.
type StaticSnapshot struct {
	// Name and Namespace are the snapshot's, and are required. Its content is named "NAMESPACE.NAME".
	Name, Namespace string
	// Driver is the one that will restore it. It is required, and something must provide it as a need.CSIDriver.
	Driver string
	// Handle is the driver's name for the copy, such as "snap-0a1b2c3d". It is required.
	Handle string
	// Block says that the copy is of a raw device.
	Block bool

	_ grow.Room
}

var _ corbel.Declarer = StaticSnapshot{}

// Objects returns the VolumeSnapshotContent and its VolumeSnapshot.
func (n StaticSnapshot) Objects() ([]*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), n.Name)
	errs.Label(field.NewPath("Namespace"), n.Namespace)
	checkSnapshotDriver(&errs, n.Driver)
	if n.Handle == "" {
		errs.Required(field.NewPath("Handle"), "give the driver's name for the copy")
	}
	name, mode := pairName(&errs, n.Namespace, n.Name), corev1.PersistentVolumeFilesystem
	if n.Block {
		mode = corev1.PersistentVolumeBlock
	}
	content, err := contents.New(&errs, "", name, tree.Map{
		"driver": n.Driver, "deletionPolicy": "Retain", "source": tree.Map{"snapshotHandle": n.Handle}, "sourceVolumeMode": mode,
		"volumeSnapshotRef": tree.Map{"namespace": n.Namespace, "name": n.Name},
	})
	if err != nil {
		return nil, err
	}
	snapshot, err := snapshots.New(&errs, n.Namespace, n.Name, tree.Map{"source": tree.Map{"volumeSnapshotContentName": name}})
	return []*unstructured.Unstructured{content, snapshot}, err
}

// Declare asks for the driver, and for the snapshot CRDs and controller.
func (n StaticSnapshot) Declare(d *corbel.Declaration) {
	requireDriver(d, n.Driver)
	requireSnapshots(d)
	d.Provide(sibling{volume.SnapshotKind.Kind, n.Namespace, n.Name})
}

// Render adds the content and the snapshot.
func (n StaticSnapshot) Render(s *corbel.Scope) error {
	if err := custom.AddAll(s, n.Objects); err != nil {
		return err
	}
	return errors.Join(stateDriver(s, n.Driver), stateSnapshots(s))
}

func checkSnapshotDriver(errs *valid.Errors, name string) {
	if checkDriver(errs, name); volume.TraitsOf(name).NoSnapshots {
		errs.Invalid(field.NewPath("Driver"), name, "it takes no snapshots; back up its storage by other means")
	}
}

func requireSnapshots(d *corbel.Declaration) {
	if !volume.HasSnapshots(d.Facts().Distribution) {
		d.Require(need.VolumeSnapshots{})
	}
}
