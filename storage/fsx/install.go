// Package fsx installs the driver of Amazon FSx for Lustre, and builds its classes and volumes.
// Each claim of a class makes a whole file system, of at least 1200 GiB.
package fsx

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Driver is "fsx.csi.aws.com", the name of the driver that [Install] installs.
const Driver = volume.FSx

// Install is the FSx for Lustre CSI driver. No prune removes it.
// Where something else installs it, wrap it in corbel.External, or list a need.CSIDriver in Cluster.Provided.
type Install struct {
	// Version is the chart's version, such as "1.17.0". It is required.
	Version string
	// Name is the release's name. Empty means "aws-fsx-csi-driver".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the project's Helm repository.
	Source corbel.Source
	// Role is the ARN of the controller's IAM role. Empty leaves it to Pod Identity or the node.
	Role string
	// Region is empty to ask the node's metadata service.
	Region string
	// Tags go on every file system.
	Tags map[string]string
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (i Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	v := fit.Values{}
	driver.Role(v, &errs, "controller", i.Role)
	errs.OptionalLabel(field.NewPath("Region"), i.Region)
	v.Optional("controller.region", i.Region)
	v.Optional("controller.extraTags", i.Tags)
	release := corbel.Release{Name: i.Name, Namespace: i.Namespace, Chart: "aws-fsx-csi-driver", Version: i.Version, Source: i.Source, Values: corbel.Values(v)}
	return driver.Release(&errs, release, "https://kubernetes-sigs.github.io/aws-fsx-csi-driver", i.Values)
}

// Declare offers the driver.
func (Install) Declare(d *corbel.Declaration) { driver.Declare(d, Driver) }

// Render adds the release.
func (i Install) Render(s *corbel.Scope) error { return driver.AddAWS(s, i.Release) }
