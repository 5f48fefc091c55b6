package cluster

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// Observed reports whether the input is the whole of a running cluster, and nothing more.
// What its charts and operators make is then in it already, or is missing.
func Observed(in *rule.Input) bool {
	type observed bool
	return bool(rule.Shared(in, func(in *rule.Input) observed {
		planned := func(o corbel.Object) bool { return o.GetUID() == "" && !gvk.IsConfigFile(o.Ref().GroupKind()) }
		written := func(r corbel.Release) bool { return r.Origin.Locator != nil || len(r.Origin.Blocks) > 0 }
		return observed(in.Complete() && len(in.All()) > 0 && len(in.Manifests()) == 0 &&
			!slices.ContainsFunc(in.All(), planned) && !slices.ContainsFunc(in.Releases(), written))
	}))
}
