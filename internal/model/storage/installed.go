package storage

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var chartDrivers = map[catalog.Chart]string{
	catalog.EBS: volume.EBS, catalog.EFS: volume.EFS, catalog.FSx: volume.FSx, catalog.MountpointS3: volume.S3, catalog.NFS: volume.NFS,
}

// DriverOf returns the driver that a release installs, or "".
func DriverOf(install chart.Install) string {
	if install.Known == catalog.NFS {
		return cmp.Or(install.Get("driver.name").Text(), volume.NFS)
	}
	return chartDrivers[install.Known]
}

// Installed is the storage software that an input is seen to have.
type Installed struct {
	// Drivers have an object or a release. Listed is where the input first has such an object.
	Drivers map[string]bool
	Listed  *rule.Location
	// Unattached drivers let any number of nodes mount a volume, whatever its access mode.
	Unattached map[string]bool
	Snapshots  bool
	// Unseen names, as a fact that is lacking, what the input installs unseen, which may be drivers or classes.
	Unseen string

	// programs is the images and arguments of all pods.
	programs string
	facts    *cluster.Facts
}

// These install what is not in the input.
var installers = []schema.GroupKind{
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, {Group: "argoproj.io", Kind: "Application"}, {Group: "argoproj.io", Kind: "ApplicationSet"},
	{Group: "operators.coreos.com", Kind: "Subscription"}, {Group: "ceph.rook.io", Kind: "CephCluster"},
}

// InstalledIn returns what is installed.
func InstalledIn(in *rule.Input) *Installed {
	return rule.Shared(in, func(in *rule.Input) *Installed {
		i := &Installed{
			Drivers: map[string]bool{}, Unattached: map[string]bool{volume.EFS: true, volume.FSx: true, volume.S3: true, volume.NFS: true}, facts: cluster.Of(in),
		}
		i.Snapshots = volume.HasSnapshots(i.facts.Distribution)
		i.Unseen = cluster.Unseen(in, "cert-manager", volume.SnapshotController)
		for _, kind := range installers {
			if objects := in.Objects(kind); len(objects) > 0 {
				i.Unseen = cmp.Or(i.Unseen, "what "+objects[0].Ref().String()+" installs")
			}
		}
		for _, object := range in.Objects(volume.DriverKind) {
			i.Drivers[object.GetName()], i.Listed = true, cmp.Or(i.Listed, new(rule.At(object, "")))
			if attaches, _ := tree.Get(object.Object, "spec", "attachRequired"); attaches == false {
				i.Unattached[object.GetName()] = true
			}
		}
		for _, release := range in.Releases() {
			i.Snapshots = i.Snapshots || strings.Contains(release.Chart, volume.SnapshotController)
		}
		for _, install := range chart.All(in) {
			i.Drivers[DriverOf(install)] = true
			if DriverOf(install) != "" && !install.Written("storageClasses").Known && install.Origin.Carrier != (corbel.Ref{}) {
				i.Unseen = cmp.Or(i.Unseen, "all the values of "+install.Ref().String())
			}
			i.Snapshots = i.Snapshots || install.Known == catalog.NFS && !install.Written("externalSnapshotter.enabled").Off()
		}
		i.readPrograms(in)
		return i
	})
}

func (i *Installed) readPrograms(in *rule.Input) {
	var programs strings.Builder
	for _, w := range workload.All(in) {
		for _, c := range w.Pod.Spec.Containers {
			programs.WriteString(c.Image + " " + strings.Join(c.Args, " ") + "\n")
		}
		for _, v := range w.Pod.Spec.Volumes {
			if v.HostPath != nil { // A driver's socket is in a folder of its name.
				programs.WriteString(v.HostPath.Path + "\n")
			}
		}
	}
	i.programs = programs.String()
	i.Snapshots = i.Snapshots || strings.Contains(i.programs, volume.SnapshotController) ||
		slices.ContainsFunc(in.Objects(gvk.Deployment), func(o corbel.Object) bool { return strings.HasSuffix(o.GetName(), volume.SnapshotController) })
}

// Has reports whether a provisioner is seen to be there.
func (i *Installed) Has(provisioner string) bool {
	driver := volume.DriverOf(provisioner)
	return i.Drivers[driver] || volume.ComesWith(i.facts.Distribution, driver) || strings.Contains(i.programs, driver) ||
		driver == volume.AutoEBS && slices.ContainsFunc(i.facts.Machines, func(m cluster.Machines) bool { return m.ComputeType() == cluster.AutoMode })
}
