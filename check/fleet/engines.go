package fleet

import "github.com/corbel-sdk/corbel/check/rule"

func engineRules() []rule.Rule { return nil }
