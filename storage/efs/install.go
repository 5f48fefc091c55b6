// Package efs installs the driver of Amazon EFS, and builds its classes and volumes.
// Any number of nodes can write to one, in any zone. The file system must exist.
package efs

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Driver is "efs.csi.aws.com", the name of the driver that [Install] installs.
const Driver = volume.EFS

// Install is the EFS CSI driver. No prune removes it.
// Where something else installs it, wrap it in corbel.External, or list a need.CSIDriver in Cluster.Provided.
type Install struct {
	// Version is the chart's version, such as "4.4.1". It is required.
	Version string
	// Name is the release's name. Empty means "aws-efs-csi-driver".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the project's Helm repository.
	Source corbel.Source
	// Role is the ARN of the controller's IAM role. Empty leaves it to Pod Identity or the node.
	Role string
	// Tags go on every access point.
	Tags map[string]string
	// DeleteFiles deletes a volume's files with it, in a class whose Reclaim is Delete. Otherwise only its access point goes.
	DeleteFiles bool
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (i Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	v := fit.Values{}
	driver.Role(v, &errs, "controller", i.Role)
	v.Optional("controller.tags", i.Tags)
	v.Optional("controller.deleteAccessPointRootDir", i.DeleteFiles)
	release := corbel.Release{Name: i.Name, Namespace: i.Namespace, Chart: "aws-efs-csi-driver", Version: i.Version, Source: i.Source, Values: corbel.Values(v)}
	return driver.Release(&errs, release, "https://kubernetes-sigs.github.io/aws-efs-csi-driver", i.Values)
}

// Declare offers the driver.
func (Install) Declare(d *corbel.Declaration) { driver.Declare(d, Driver) }

// Render adds the release.
func (i Install) Render(s *corbel.Scope) error { return driver.AddAWS(s, i.Release) }
