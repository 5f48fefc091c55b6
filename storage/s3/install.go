// Package s3 installs Mountpoint for Amazon S3, and mounts buckets with it.
//
// A bucket is no file system: a file is written once, from start to end, and there are no
// locks, links or modes. It suits data sets and logs, and no database. It has no class.
package s3

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Driver is "s3.csi.aws.com", the name of the driver that [Install] installs.
const Driver = volume.S3

// Install is Mountpoint's CSI driver. No prune removes it.
// Where something else installs it, wrap it in corbel.External, or list a need.CSIDriver in Cluster.Provided.
type Install struct {
	// Version is the chart's version, such as "2.7.0". It is required.
	Version string
	// Name is the release's name. Empty means "aws-mountpoint-s3-csi-driver".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the project's Helm repository.
	Source corbel.Source
	// Role is the ARN of the driver's IAM role. Empty leaves it to Pod Identity or the node.
	Role string
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (i Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	v := fit.Values{}
	driver.Role(v, &errs, "node", i.Role)
	release := corbel.Release{Name: i.Name, Namespace: i.Namespace, Chart: "aws-mountpoint-s3-csi-driver", Version: i.Version, Source: i.Source, Values: corbel.Values(v)}
	return driver.Release(&errs, release, "https://awslabs.github.io/mountpoint-s3-csi-driver", i.Values)
}

// Declare offers the driver.
func (Install) Declare(d *corbel.Declaration) { driver.Declare(d, Driver) }

// Render adds the release.
func (i Install) Render(s *corbel.Scope) error {
	release, err := i.Release()
	if err != nil {
		return err
	}
	f := driver.FitAWS(s, release)
	if mirror, image := s.Mirror(), f.Text("image.repository"); mirror.Registry != "" && image != "" {
		// The controller starts Mountpoint's pods with this image, so no rewriting of the chart reaches them.
		f.Default("image.repository", mirror.Image(image), mirror.Cause())
	}
	return driver.Add(s, release, f)
}
