// Package nfs installs the NFS CSI driver, and builds its classes and volumes. The server must exist.
package nfs

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
)

// Driver is "nfs.csi.k8s.io", the name of the driver that [Install] installs.
const Driver = volume.NFS

// Install is the NFS CSI driver. No prune removes it.
// Where something else installs it, wrap it in corbel.External, or list a need.CSIDriver in Cluster.Provided.
type Install struct {
	// Version is the chart's version, such as "4.13.4". It is required.
	Version string
	// Name is the release's name. Empty means "csi-driver-nfs".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the project's Helm repository.
	Source corbel.Source
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (i Install) Release() (corbel.Release, error) {
	release := corbel.Release{Name: i.Name, Namespace: i.Namespace, Chart: "csi-driver-nfs", Version: i.Version, Source: i.Source}
	return driver.Release(&valid.Errors{}, release, "https://kubernetes-csi.github.io/csi-driver-nfs", i.Values)
}

// Declare offers the driver.
func (Install) Declare(d *corbel.Declaration) {
	driver.Declare(d, Driver)
	d.Want(need.VolumeSnapshots{})
}

// Render adds the release.
func (i Install) Render(s *corbel.Scope) error {
	release, err := i.Release()
	if err != nil {
		return err
	}
	f := fit.New(release)
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
	return driver.Add(s, release, f)
}
