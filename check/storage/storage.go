// Package storage holds the rules about volumes, their classes, drivers and snapshots.
// A change to an immutable field of one is reported by change/immutable-field.
package storage

import (
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		immediateBinding, zoneWithoutNodes, classMissing, multipleDefaults, attributesClass,
		noDriver, wrongCompute, noIdentity,
		gp3ParamsWithoutType, ebsLimits, ebsIOPSCapped, gp2Burst, instanceCeiling, unencrypted,
		invalidParameter, s3Dynamic, efsSharedDirectory, fsxSize,
		invalidClaim, rwxOnBlock, rwoShared, nodeNameWithWait,
		staticMismatch, pvNoAffinity,
		snapshotStackMissing, dataSourceMismatch,
		imageVolumeUnsupported, floatingImage,
		resize, pruneData,
	}
}

const lacksRest = "the rest of the cluster's storage (its drivers, classes and snapshot controller, with --complete)"

// absent reports something that the input lacks. Add-ons and other repositories supply much
// of storage, so that is an error only for a whole cluster, and a warning only with more to go on.
func absent(p *rule.Pass, f rule.Finding, suspicious bool) {
	switch unseen := model.InstalledIn(p.Input).Unseen; {
	case unseen != "":
		p.Lacks(unseen)
		return
	case p.Complete():
	case suspicious:
		f.Severity = rule.Warning
	default:
		p.Lacks(lacksRest)
		return
	}
	p.Report(f)
}

func all[T any](items []T, holds func(T) bool) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// known reports whether none of some names is empty or a placeholder.
func known(names ...string) bool {
	return all(names, func(name string) bool { return name != "" && !model.IsPlaceholder(name) })
}
