// Package mesh holds the rules about service meshes, and how they fit the CNI.
package mesh

import "github.com/corbel-sdk/corbel/check/rule"

// Rules returns the area's rules.
func Rules() []rule.Rule { return append([]rule.Rule{cniExclusive, socketLB, netpolHBONE}, mcsRules()...) }
