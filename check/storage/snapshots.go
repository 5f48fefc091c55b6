package storage

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

const neverReady = "no snapshot ever becomes ready"

var snapshotStackMissing = rule.Rule{
	ID:       "storage/snapshot-stack-missing",
	Severity: rule.Error,
	Doc: `Something that snapshots need is missing: their CRDs, their controller, a class, or a driver that takes them.

Kubernetes comes with none of these. What the input merely lacks is an error only with --complete.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		var first *rule.Location
		for _, class := range slices.Backward(m.SnapshotClasses) {
			first = new(class.At(""))
		}
		for _, class := range m.SnapshotClasses {
			checkSnapshotter(p, class.Driver, class.At("driver"))
		}
		for _, s := range m.Snapshots {
			if first == nil {
				first = new(s.At(""))
			}
			if s.Static || s.Class != nil || s.Claim != nil && !checkSnapshotter(p, s.Claim.Driver(), s.At("spec.source")) {
				continue
			}
			finding := rule.Finding{At: s.At("spec.volumeSnapshotClassName"), Why: "the snapshot is never taken", Fix: "add the class, or name one that exists"}
			switch {
			case s.ClassName == "" && !slices.ContainsFunc(m.SnapshotClasses, func(c *model.SnapshotClass) bool {
				return c.DefaultAt != nil && (s.Driver == "" || c.Driver == s.Driver)
			}):
				finding.Message, finding.Fix = "the snapshot names no class, and its driver has no default one in the input", "name a class, or make one the default"
				absent(p, finding, false)
			case known(s.ClassName) && !m.HasSnapshotClass(s.ClassName):
				finding.Message = fmt.Sprintf("VolumeSnapshotClass %s is not in the input", s.ClassName)
				absent(p, finding, false)
			}
		}
		if first != nil {
			checkController(p, *first)
		}
	},
}

func checkController(p *rule.Pass, at rule.Location) {
	_, hasCRD := p.Object(corbel.Ref{Group: gvk.CRD.Group, Kind: gvk.CRD.Kind, Name: "volumesnapshots." + volume.SnapshotGroup})
	if !model.InstalledIn(p.Input).Snapshots {
		// Whoever installs the CRDs by hand would install the controller beside them.
		absent(p, rule.Finding{
			At: at, Message: "the snapshot controller is not in the input", Why: neverReady, Fix: "install it and its CRDs; on EKS it is the add-on snapshot-controller",
		}, hasCRD)
	}
	for _, install := range chart.Of(p.Input, catalog.SnapshotController) {
		if crds := install.Get("installCRDs"); crds.Is("false") && !hasCRD {
			absent(p, rule.Finding{
				At: crds.At, Message: "the snapshot CRDs are switched off, and are not in the input", Why: "the API server refuses snapshots and their classes",
				Fix: "set installCRDs to true", Related: []rule.Related{at.Note("this needs them")},
			}, false)
		}
	}
}

func checkSnapshotter(p *rule.Pass, driver string, at rule.Location) (fine bool) {
	if volume.TraitsOf(driver).NoSnapshots {
		p.Report(rule.Finding{At: at, Message: driver + " takes no snapshots", Why: neverReady, Fix: "back up its storage by other means, such as a copy of its files"})
		return false
	}
	for _, install := range chart.Of(p.Input, catalog.NFS) {
		if sidecar := install.Get("controller.enableSnapshotter"); sidecar.Is("false") && model.DriverOf(install) == driver {
			p.Report(rule.Finding{
				At: sidecar.At, Message: "the snapshotter of " + driver + " is switched off", Why: neverReady,
				Fix: "set controller.enableSnapshotter to true", Related: []rule.Related{at.Note("this needs it")},
			})
			return false
		}
	}
	return true
}
