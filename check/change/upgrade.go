package change

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/version"
)

var skippedMinor = rule.Rule{
	ID:       "change/skipped-minor",
	Severity: rule.Error,
	Doc: `Cilium or Istio moves by more than one minor version.

Both test an upgrade in place, and a rollback, only between neighbouring minor versions.`,
	Run: comparing(func(p *rule.Pass, previous *rule.Input) {
		for _, after := range chart.Of(p.Input, catalog.Cilium, catalog.RKE2Cilium, catalog.Istiod, catalog.IstioCNI, catalog.Ztunnel) {
			for _, before := range chart.Of(previous, after.Known) {
				from, errFrom := semver.NewVersion(version.Minor(before.Version))
				to, errTo := semver.NewVersion(version.Minor(after.Version))
				if errFrom != nil || errTo != nil || before.Ref() != after.Ref() {
					continue
				}
				if from.Major() != to.Major() || max(from.Minor(), to.Minor())-min(from.Minor(), to.Minor()) > 1 {
					p.Report(rule.Finding{
						At:      rule.AtValue(after.Release, ""),
						Message: fmt.Sprintf("%s goes from %s to %s, skipping a minor version", after.Known, before.Version, after.Version),
						Why:     "upstream does not support that, and old and new agents may not understand each other",
						Fix:     "go through each minor version in turn",
					})
				}
			}
		}
	}),
}
