package chart

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/chart"
)

// Value returns a release's effective value at a path, for a rule of your own: what the release
// sets, or else the chart's default. Known is false if the input cannot tell, as for a default of
// a chart or a version that the checker does not know. Numbers are int64 or float64, and a key
// with no value is nil. A table is only what the release sets, so ask for each of its keys.
func Value(in *rule.Input, release corbel.Release, path corbel.Path) (value any, known bool) {
	install := model.For(in, release)
	found := install.Get(path)
	if found.Known && !found.Set {
		if key := install.Keys.Find(string(path)); key != nil && len(key.Children) > 0 {
			return nil, false
		}
	}
	if !found.Known {
		return nil, false
	}
	return found.Value, true
}
