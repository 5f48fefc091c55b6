package storage

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
)

// SnapshotController is the snapshot CRDs and their controller, which all drivers
// share. Kubernetes publishes no chart of them, so this is the Piraeus project's.
// Where an add-on has them, list need.VolumeSnapshots in Cluster.Provided instead.
type SnapshotController struct {
	// Version is the chart's version, such as "5.2.0". It is required.
	Version string
	// Name is the release's name. Empty means "snapshot-controller".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means Piraeus's Helm repository.
	Source corbel.Source
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = SnapshotController{}

// Release returns the Helm release as written, with nothing derived.
func (c SnapshotController) Release() (corbel.Release, error) {
	release := corbel.Release{Name: c.Name, Namespace: c.Namespace, Chart: volume.SnapshotController, Version: c.Version, Source: c.Source}
	return driver.Release(&valid.Errors{}, release, "https://piraeus.io/helm-charts", c.Values)
}

// Declare offers snapshots.
func (SnapshotController) Declare(d *corbel.Declaration) {
	d.Provide(need.VolumeSnapshots{})
	d.Want(need.PodNetwork{})
}

// Render adds the release, and retains it.
func (c SnapshotController) Render(s *corbel.Scope) error {
	release, err := c.Release()
	if err != nil {
		return err
	}
	f := fit.New(release)
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("controller.imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
	s.Retain(release.Ref(), "without it, snapshots can be neither taken nor deleted")
	return s.AddRelease(release, f.Adaptations()...)
}
