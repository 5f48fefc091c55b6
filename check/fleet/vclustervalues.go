package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var vclusterHAStore = rule.Rule{
	ID:       "fleet/vcluster-ha-store",
	Severity: rule.Error,
	Doc: `A vCluster has more than one replica on the embedded database.

That database is a file in one pod, and is the store unless another is on. The chart renders all the same.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		stated := t.Written("controlPlane.statefulSet.highAvailability.replicas")
		replicas, _ := strconv.Atoi(stated.Text()) // Zero if it is unknown.
		switch embedded := t.EmbeddedDatabase(); {
		case replicas <= 1 || embedded == match.No:
		case embedded == match.Yes:
			p.Report(rule.Finding{
				At: stated.At, Message: fmt.Sprintf("%s has %d replicas on the embedded database", t.Name, replicas), Why: "the control plane exits as it starts",
				Fix: "set controlPlane.backingStore.etcd.deploy.enabled to true, or keep to one replica",
			})
		default:
			p.Lacks(embedded.Lacks())
		}
	}),
}

var vclusterRoutePatches = rule.Rule{
	ID:       "fleet/vcluster-route-patches",
	Severity: rule.Error,
	Doc: `A vCluster copies HTTPRoutes as custom resources, and does not rename what they refer to.

Its Services have other names on the host, and so have its Gateways if it copies them too. A route to one of the host's own Gateways needs no patch of its parents, and with namespace sync the names are kept.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		key, copied := t.Copies("httproutes.gateway.networking.k8s.io")
		if !copied {
			return
		}
		patches, namespaces := t.Written(key+".patches"), t.Written("sync.toHost.namespaces.enabled")
		if !patches.Known || !namespaces.Known {
			p.Lacks(t.AllValues())
		}
		if !patches.Known || !namespaces.Off() {
			return
		}
		patched := func(field string) bool {
			return slices.ContainsFunc(tree.As[[]any](patches.Value), func(patch any) bool {
				path := tree.As[string](patch, "path")
				return strings.Contains(path, field) || match.IsVariable(path)
			})
		}
		var fields, fixes []string
		_, gateways := t.Copies("gateways.gateway.networking.k8s.io")
		if gateways && !patched("parentRefs") {
			fields, fixes = append(fields, "parentRefs"), append(fixes, "spec.parentRefs[*].name to Gateway")
		}
		if !patched("backendRefs") {
			fields, fixes = append(fields, "backendRefs"), append(fixes, "spec.rules[*].backendRefs[*].name to Service")
		}
		if len(fields) > 0 {
			p.Report(rule.Finding{
				At: patches.At, Message: fmt.Sprintf("no patch renames the %s of the HTTPRoutes of %s", strings.Join(fields, " and "), t.Name),
				Why: "on the host they name nothing, so the routes carry no traffic",
				Fix: "use sync.toHost.gatewayApi instead, or patch with a reference from " + strings.Join(fixes, " and from "),
			})
		}
	}),
}

var vclusterHostRestricted = rule.Rule{
	ID:       "fleet/vcluster-host-restricted",
	Severity: rule.Error,
	Doc: `A vCluster's control plane runs as root, in a namespace that enforces the restricted standard.

Root is the chart's default. To restrict only the tenant's pods, set policies.podSecurityStandard.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		level, at, _ := workload.NamespaceOf(p.Input, t.Namespace).Enforced(p.Input)
		switch user := t.User(); {
		case level != "restricted":
		case !user.Known:
			p.Lacks(t.Missing())
		case user.Is("0"):
			p.Report(rule.Finding{
				At: at, Message: fmt.Sprintf("namespace %s enforces restricted, and the control plane of %s runs as root", t.Namespace, t.Name),
				Why: "its pod is refused, so the tenant never starts", Fix: "enforce baseline here, and set policies.podSecurityStandard to restricted",
				Related: []rule.Related{user.At.Note("its user is 0")},
			})
		}
	}),
}
