package mesh

import (
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/need"
)

const (
	linkerdGroup  = "policy.linkerd.io"
	linkerdPolicy = linkerdGroup + "/v1alpha1"
)

func (d *derivation) linkerdPolicies() {
	workloads, into := d.callees(func(proxy need.Proxy) bool { return proxy == need.LinkerdProxy })
	for _, w := range workloads {
		var ports []int32
		for _, f := range into[w.Ref()] {
			ports = addNew(ports, f.Port)
		}
		for _, port := range ports {
			d.linkerdServer(w, port, slices.DeleteFunc(slices.Clone(into[w.Ref()]), func(f Flow) bool { return f.Port != port }))
		}
	}
}

// linkerdServer closes one port to all but its flows. A port can have only one Server, so its name is not the block's.
func (d *derivation) linkerdServer(w Workload, port int32, flows []Flow) {
	server := d.add(linkerdGroup+"/v1beta3", "Server", w.Namespace, fmt.Sprintf("%s-%d", w.Name, port),
		fit.Values{"podSelector": selecting(w), "port": port}, because("it denies all that no flow allows"))
	d.scope.Restrict(server)
	name := d.name + "-" + server.Name
	d.linkerdGrant(server, name, slices.DeleteFunc(slices.Clone(flows), Flow.narrowed))
	if !slices.ContainsFunc(flows, Flow.narrowed) {
		return
	}
	if len(w.Probes) > 0 {
		flows = append(flows, Flow{To: w, Methods: []string{"GET"}, Paths: w.Probes})
	}
	for i, group := range requestGroups(flows) {
		var rules []fit.Values
		for matches := range slices.Chunk(group.matches, 8) { // The oldest CRDs allow no more.
			rules = append(rules, fit.Values{"matches": matches})
		}
		route := d.add(gatewayv1.GroupVersion.String(), "HTTPRoute", w.Namespace, fmt.Sprintf("%s-%d", name, i), fit.Values{
			"parentRefs": []fit.Values{reference(server)}, "rules": rules,
		}, because("Linkerd authorizes requests by the route that they match"))
		d.linkerdGrant(route, route.Name, slices.DeleteFunc(group.flows, func(f Flow) bool { return !f.narrowed() }))
	}
}

func reference(to corbel.Ref) fit.Values {
	return fit.Values{"group": to.Group, "kind": to.Kind, "name": to.Name}
}

// linkerdGrant admits the callers of some flows to a Server or a route.
func (d *derivation) linkerdGrant(target corbel.Ref, name string, flows []Flow) {
	if len(flows) == 0 {
		return
	}
	var accounts []fit.Values
	for _, f := range flows {
		if account := (fit.Values{"kind": "ServiceAccount", "namespace": f.From.Namespace, "name": f.From.account()}); !holds(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	kind, spec, note := "MeshTLSAuthentication", fit.Values{"identityRefs": accounts}, because("it names the flows' callers")
	if slices.ContainsFunc(flows, func(f Flow) bool { return !d.authenticated(f) }) {
		kind, spec = "NetworkAuthentication", fit.Values{"networks": []fit.Values{{"cidr": "0.0.0.0/0"}, {"cidr": "::/0"}}}
		note = because("a caller outside the mesh has no certificate, so only the NetworkPolicy tells it from others").Widening()
	}
	callers := d.add(linkerdPolicy, kind, target.Namespace, name, spec, note)
	d.add(linkerdPolicy, "AuthorizationPolicy", target.Namespace, name,
		fit.Values{"targetRef": reference(target), "requiredAuthenticationRefs": []fit.Values{reference(callers)}}, because("it allows the workload's flows"))
}

// A requestGroup is the requests that the same flows allow.
type requestGroup struct {
	flows   []Flow
	matches []fit.Values
}

// requestGroups crosses every path with every method. A request gets only the
// narrowest route that it matches, so that route must admit the wider flows too.
func requestGroups(flows []Flow) (groups []requestGroup) {
	paths, methods := []string{"/*"}, []string{""}
	for _, f := range flows {
		for _, path := range f.Paths {
			paths = addNew(paths, path)
		}
		for _, method := range f.Methods {
			methods = addNew(methods, method)
		}
	}
	groupOf := map[string]int{}
	for _, path := range paths {
		for _, method := range methods {
			var key strings.Builder
			var allowing []Flow
			for i, f := range flows {
				if f.allows(method, path) {
					allowing = append(allowing, f)
					fmt.Fprint(&key, i, " ")
				}
			}
			if len(allowing) == 0 {
				continue
			}
			if _, seen := groupOf[key.String()]; !seen {
				groupOf[key.String()], groups = len(groups), append(groups, requestGroup{flows: allowing})
			}
			group := &groups[groupOf[key.String()]]
			group.matches = append(group.matches, routeMatch(method, path))
		}
	}
	return groups
}

// allows reports whether a flow has all the requests of a path. An empty method is every one.
func (f Flow) allows(method, path string) bool {
	return (len(f.Methods) == 0 || slices.Contains(f.Methods, method)) && (len(f.Paths) == 0 || slices.ContainsFunc(f.Paths, func(own string) bool {
		stem, below := strings.CutSuffix(own, "*")
		return own == path || below && strings.HasPrefix(path, stem)
	}))
}

func routeMatch(method, path string) fit.Values {
	match := fit.Values{"path": fit.Values{"type": gatewayv1.PathMatchExact, "value": path}}
	if stem, below := strings.CutSuffix(path, "*"); below {
		match["path"] = fit.Values{"type": gatewayv1.PathMatchPathPrefix, "value": stem}
	}
	match.Optional("method", method)
	return match
}
