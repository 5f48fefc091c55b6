package storage

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// nodesZone matches the labels that have the value of topology.kubernetes.io/zone.
var nodesZone = regexp.MustCompile(`\.(kubernetes\.io|ebs\.csi\.aws\.com|gke\.io|disk\.csi\.azure\.com)/zone$`)

// A Class is a StorageClass: an object, or one that a driver's chart makes from its values.
type Class struct {
	Settings
	// Binding and Reclaim have their defaults.
	Binding, Reclaim string
	Expands          bool
	// DefaultAt is where it is made the default, if it is.
	DefaultAt *rule.Location
	// Zones are those that its volumes are confined to.
	Zones map[string]bool
	// OwnZones says that they are of a label of the driver's, which need not be the nodes' zone.
	OwnZones bool
	InChart  bool
	// Claims are those that it provisions.
	Claims []*Claim
}

// Attributes is a VolumeAttributesClass.
type Attributes struct {
	Settings
	APIVersion string
}

func (m *Model) readClasses(in *rule.Input) {
	for _, object := range in.Objects(volume.ClassKind) {
		// One with no provisioner is a patch of another.
		m.addClass(placeOf(object, ""), object.Object, tree.As[tree.Map](object.Object, "metadata"), tree.As[string](object.Object, "provisioner"), "Immediate")
	}
	for _, install := range chart.All(in) {
		m.readChartClasses(install)
	}
	var defaults []*Class
	for _, class := range m.Classes {
		if class.DefaultAt != nil {
			defaults = append(defaults, class)
		}
	}
	if len(defaults) == 1 {
		m.Default = m.classes.only(defaults[0].Name)
	}
	for _, object := range in.Objects(volume.AttributesKind) {
		a := &Attributes{APIVersion: object.GetAPIVersion(), Settings: Settings{
			Place: placeOf(object, ""), Name: object.GetName(),
			Provisioner: tree.As[string](object.Object, "driverName"), Parameters: tree.As[tree.Map](object.Object, "parameters"),
		}}
		m.Attributes = append(m.Attributes, a)
		m.attributes.add(a.Name, a)
	}
}

func (m *Model) readChartClasses(install chart.Install) {
	driver, binding := DriverOf(install), "Immediate"
	if driver == "" {
		return
	}
	if driver == volume.EBS {
		binding = "WaitForFirstConsumer"
	}
	add := func(at corbel.Path, content any) {
		m.addClass(placeIn(install, at), content, content, driver, binding).InChart = true
	}
	for i, content := range tree.As[[]any](install.Get("storageClasses").Value) {
		add(corbel.Path(fmt.Sprintf("storageClasses[%d]", i)), content)
	}
	if driver == volume.NFS && install.Get("storageClass.create").On() {
		add("storageClass", install.Get("storageClass").Value)
	}
	if driver == volume.EBS && install.Get("defaultStorageClass.enabled").On() {
		add("defaultStorageClass", tree.Map{"name": "ebs-csi-default-sc", "allowVolumeExpansion": true, "annotations": tree.Map{volume.DefaultClass: "true"}})
	}
}

func placeIn(install chart.Install, prefix corbel.Path) Place {
	return Place{func(path corbel.Path) rule.Location { return rule.AtValue(install.Release, path) }, prefix}
}

func (m *Model) addClass(place Place, content, metadata any, provisioner, binding string) *Class {
	class := &Class{
		Settings: Settings{Place: place, Name: tree.As[string](metadata, "name"), Provisioner: provisioner, Parameters: tree.As[tree.Map](content, "parameters")},
		Binding:  cmp.Or(tree.As[string](content, "volumeBindingMode"), binding),
		Reclaim:  cmp.Or(tree.As[string](content, "reclaimPolicy"), "Delete"),
		Expands:  tree.As[bool](content, "allowVolumeExpansion"),
		Zones:    map[string]bool{},
		DefaultAt: cmp.Or(
			defaultAt(place, metadata, volume.DefaultClass), defaultAt(place, metadata, "storageclass.beta.kubernetes.io/is-default-class")),
	}
	for _, term := range tree.As[[]any](content, "allowedTopologies") {
		for _, requirement := range tree.As[[]any](term, "matchLabelExpressions") {
			if key := tree.As[string](requirement, "key"); strings.HasSuffix(key, "/zone") || strings.HasSuffix(key, "/zone-id") {
				class.OwnZones = class.OwnZones || !nodesZone.MatchString(key)
				for _, zone := range tree.As[[]any](requirement, "values") {
					class.Zones[tree.Format(zone)] = true
				}
			}
		}
	}
	m.Classes = append(m.Classes, class)
	m.classes.add(class.Name, class)
	return class
}

func defaultAt(place Place, metadata any, annotation string) *rule.Location {
	if tree.As[string](metadata, "annotations", annotation) != "true" {
		return nil
	}
	path := tree.Join("annotations", annotation)
	if place.prefix == "" { // A chart's values have no "metadata".
		path = "metadata." + path
	}
	return new(place.At(corbel.Path(path)))
}
