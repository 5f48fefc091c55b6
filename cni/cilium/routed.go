package cilium

import (
	"slices"

	"github.com/corbel-sdk/corbel"
)

// advertised says that BGP makes every load balancer of some namespaces reachable. None means all.
type advertised struct{ namespaces []string }

func (advertised) Need() string { return "routes to load balancers" }

func (PodRoutes) declare(*corbel.Declaration) {}

func (r ServiceRoutes) declare(d *corbel.Declaration) {
	byLabel := len(r.Services.Selector.Labels)+len(r.Services.Selector.Expressions) > 0
	if !byLabel && (len(r.Addresses) == 0 || slices.Contains(r.Addresses, LoadBalancerIP)) {
		d.Want(advertised{r.Services.Namespaces})
	}
}

func routedBy(s *corbel.Scope, namespace string) (corbel.Cause, bool) {
	for _, routes := range corbel.Demands[advertised](s) {
		if in := routes.Need.namespaces; len(in) == 0 || slices.Contains(in, namespace) {
			return routes.Because("it advertises the load balancers of namespace " + namespace), true
		}
	}
	return corbel.Cause{}, false
}

// unlessRouted is what a tenant's announcement needs. The tenant cannot see a BGP while it declares.
type unlessRouted struct {
	namespace string
	leases    leased
}

func (u unlessRouted) Need() string { return "a way to the load balancers of namespace " + u.namespace }

// announcements returns the needs of the policies that are rendered.
func (f fitting) announcements() []corbel.Declared[leased] {
	all := corbel.Demands[leased](f.scope)
	for _, tenant := range corbel.Demands[unlessRouted](f.scope) {
		if _, routed := routedBy(f.scope, tenant.Need.namespace); !routed {
			all = append(all, corbel.Declared[leased]{Need: tenant.Need.leases, By: tenant.By})
		}
	}
	return all
}
