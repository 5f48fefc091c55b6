package fleet

import "github.com/corbel-sdk/corbel/check/rule"

func tenantRules() []rule.Rule { return nil }
