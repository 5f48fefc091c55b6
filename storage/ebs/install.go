package ebs

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
)

// Driver is "ebs.csi.aws.com", the name of the driver that [Install] installs.
const Driver = volume.EBS

// Install is the EBS CSI driver, which Auto Mode does not need. No prune removes it.
// Where something else installs it, wrap it in corbel.External, or list a need.CSIDriver in Cluster.Provided.
type Install struct {
	// Version is the chart's version, such as "2.64.0". It is required.
	Version string
	// Name is the release's name. Empty means "aws-ebs-csi-driver".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the project's Helm repository.
	Source corbel.Source
	// Role is the ARN of the controller's IAM role. Empty leaves it to Pod Identity or the node.
	Role string
	// Region is empty to ask the node's metadata service.
	Region string
	// Tags go on every volume.
	Tags map[string]string
	// Metrics serves the controller's metrics, on port 3301.
	Metrics bool
	// AttachLimit is the most volumes on one node. Zero means what its instance type allows.
	AttachLimit int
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
	errs.NotNegative(field.NewPath("AttachLimit"), i.AttachLimit)
	v.Optional("controller.extraVolumeTags", i.Tags)
	v.Optional("controller.enableMetrics", i.Metrics)
	v.Optional("node.volumeAttachLimit", i.AttachLimit)
	release := corbel.Release{Name: i.Name, Namespace: i.Namespace, Chart: "aws-ebs-csi-driver", Version: i.Version, Source: i.Source, Values: corbel.Values(v)}
	return driver.Release(&errs, release, "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", i.Values)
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
	f := driver.FitAWS(s, release)
	if offers := corbel.Offers[need.VolumeSnapshots](s); len(offers) > 0 && !s.External() {
		f.Default("sidecars.snapshotter.forceEnable", true, offers[0].Because("the chart leaves out its snapshotter wherever it is rendered without the CRDs"))
	}
	return driver.Add(s, release, f)
}
