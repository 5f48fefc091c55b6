package storage

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// A SnapshotClass is a VolumeSnapshotClass: an object, or one that a chart makes from its values.
type SnapshotClass struct {
	Place
	Name, Driver, Deletion string
	// DefaultAt is where it is made its driver's default, if it is.
	DefaultAt *rule.Location
}

// A Snapshot is a VolumeSnapshot. An empty field is unknown.
type Snapshot struct {
	Place
	Ref       corbel.Ref
	ClassName string
	Class     *SnapshotClass
	// Claim is what it is taken of. Static says that it exists already instead.
	Claim  *Claim
	Static bool
	// Driver took it, of a volume of that Mode, and Deletion is what becomes of the copy.
	Driver, Mode, Deletion string
	RestoreSize            resource.Quantity
}

func (m *Model) readSnapshots(in *rule.Input) {
	add := func(place Place, content, metadata any, driver string) {
		class := &SnapshotClass{
			Place: place, Name: tree.As[string](metadata, "name"), Driver: driver, Deletion: tree.As[string](content, "deletionPolicy"),
			DefaultAt: defaultAt(place, metadata, volume.DefaultSnapshotClass),
		}
		m.SnapshotClasses = append(m.SnapshotClasses, class)
		m.snapshotClasses.add(class.Name, class)
	}
	for _, object := range in.Objects(volume.SnapshotClassKind) {
		add(placeOf(object, ""), object.Object, object.Object["metadata"], tree.As[string](object.Object, "driver"))
	}
	for _, install := range chart.All(in) {
		driver := DriverOf(install)
		for i, content := range tree.As[[]any](install.Get("volumeSnapshotClasses").Value) {
			if named := tree.As[string](content, "driver"); named != "" {
				driver = named
			}
			add(placeIn(install, corbel.Path(fmt.Sprintf("volumeSnapshotClasses[%d]", i))), content, content, driver)
		}
		if driver == volume.NFS && install.Get("volumeSnapshotClass.create").On() {
			content := tree.Map{"name": install.Get("volumeSnapshotClass.name").Or("csi-nfs-snapclass").Value}
			add(placeIn(install, "volumeSnapshotClass"), content, content, driver)
		}
	}
	for _, object := range in.Objects(volume.SnapshotKind) {
		s := m.snapshotOf(in, object)
		m.Snapshots = append(m.Snapshots, s)
		m.snapshots.add(s.Ref, s)
	}
}

func (m *Model) snapshotOf(in *rule.Input, object corbel.Object) *Snapshot {
	source := tree.As[tree.Map](object.Object, "spec", "source")
	s := &Snapshot{Place: placeOf(object, ""), Ref: object.Ref(), ClassName: tree.As[string](object.Object, "spec", "volumeSnapshotClassName")}
	s.RestoreSize, _ = resource.ParseQuantity(tree.As[string](object.Object, "status", "restoreSize")) // Most have no status.
	if s.Class = m.snapshotClasses.only(s.ClassName); s.Class != nil {
		s.Driver, s.Deletion = s.Class.Driver, s.Class.Deletion
	}
	s.Claim = m.Claim(corbel.Ref{Kind: volume.ClaimKind.Kind, Namespace: s.Ref.Namespace, Name: tree.As[string](source, "persistentVolumeClaimName")})
	if s.Claim != nil {
		s.Driver, s.Mode = cmp.Or(s.Claim.Driver(), s.Driver), s.Claim.Mode()
	}
	name := tree.As[string](source, "volumeSnapshotContentName")
	s.Static = name != ""
	if content, found := in.Object(corbel.Ref{Group: volume.SnapshotGroup, Kind: volume.SnapshotContentKind.Kind, Name: name}); found {
		spec := content.Object["spec"]
		s.Driver, s.Mode, s.Deletion = tree.As[string](spec, "driver"), tree.As[string](spec, "sourceVolumeMode"), tree.As[string](spec, "deletionPolicy")
	}
	return s
}
