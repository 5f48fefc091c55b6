package fleet

import "github.com/corbel-sdk/corbel/check/rule"

func accessRules() []rule.Rule { return nil }
