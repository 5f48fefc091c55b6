package fleet

import (
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
)

func tenantRules() []rule.Rule {
	return []rule.Rule{
		vclusterLicence, vclusterHAStore, vclusterRoutePatches, vclusterHostRestricted, vclusterAPIEgress, vclusterUnisolated, vclusterSharedNamespace,
		tenantPoolOverlap, namespaceTypo,
	}
}

func eachTenant(judge func(*rule.Pass, vcluster.Tenant)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		for _, tenant := range vcluster.Of(p.Input) {
			judge(p, tenant)
		}
	}
}
