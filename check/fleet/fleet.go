// Package fleet holds the rules about tenants, GitOps engines and the inventory of clusters.
package fleet

import (
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return slices.Concat(tenantRules(), engineRules(), []rule.Rule{fluxSubstitution}, accessRules())
}
