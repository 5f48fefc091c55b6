package mesh

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/need"
)

const istioSecurity = "security.istio.io/v1"

func (d *derivation) istioPolicies() {
	closing := map[string][]corbel.Ref{}
	for _, namespace := range d.closed {
		if isIstio(d.meshes.Proxy(namespace)) {
			closing[namespace] = []corbel.Ref{
				d.restrict("PeerAuthentication", namespace, d.name, fit.Values{"mtls": fit.Values{"mode": "STRICT"}}, because("callers are known only by their certificates")),
				d.restrict("AuthorizationPolicy", namespace, d.name, fit.Values{}, because("it denies all that no flow allows")),
			}
		}
	}
	workloads, into := d.callees(isIstio)
	for _, w := range workloads {
		for _, allows := range d.istioAllows(w, into[w.Ref()]) {
			for _, closes := range closing[w.Namespace] {
				d.scope.Order(allows, closes, "allows come before restrictions")
			}
		}
	}
	d.serviceEntries()
}

func (d *derivation) restrict(kind, namespace, name string, spec fit.Values, notes ...corbel.Adaptation) corbel.Ref {
	ref := d.add(istioSecurity, kind, namespace, name, spec, notes...)
	d.scope.Restrict(ref)
	return ref
}

func (d *derivation) istioAllows(w Workload, flows []Flow) (added []corbel.Ref) {
	var atPods, atWaypoint []fit.Values
	plain := fit.Values{}
	for _, f := range flows {
		rule := d.istioRule(f, f.Port)
		if waypoint, via := d.waypoint(f); via {
			atWaypoint = append(atWaypoint, d.istioRule(f, cmp.Or(f.ServicePort, f.Port)))
			rule = d.istioRule(Flow{From: waypoint, To: w}, f.Port)
		} else if !d.authenticated(f) {
			plain[strconv.Itoa(int(f.Port))] = fit.Values{"mode": "PERMISSIVE"}
		}
		if !holds(atPods, rule) {
			atPods = append(atPods, rule)
		}
	}
	name := d.name + "-" + w.Name
	added = append(added, d.restrict("AuthorizationPolicy", w.Namespace, name, fit.Values{"selector": selecting(w), "rules": atPods}, because("it allows the workload's flows")))
	if len(atWaypoint) > 0 {
		target := fit.Values{"group": "", "kind": "Service", "name": cmp.Or(w.Service, w.Name)}
		atService := d.restrict("AuthorizationPolicy", w.Namespace, name+".service", fit.Values{"targetRefs": []fit.Values{target}, "rules": atWaypoint},
			because("the pods see only the waypoint, so it judges the callers"))
		d.scope.Order(atService, added[0], "the waypoint must judge callers before it is let in")
	}
	if len(plain) > 0 {
		added = append(added, d.add(istioSecurity, "PeerAuthentication", w.Namespace, name, fit.Values{"selector": selecting(w), "portLevelMtls": plain},
			because("a caller outside the mesh has no certificate, so only the NetworkPolicy tells it from others").Widening()))
	}
	return added
}

func (d *derivation) istioRule(f Flow, port int32) fit.Values {
	source := fit.Values{"notPrincipals": []string{"*"}}
	if d.authenticated(f) {
		trustDomain := cmp.Or(d.meshes.Of(need.Istio).TrustDomain, meshkeys.TrustDomain)
		source = fit.Values{"principals": []string{meshkeys.Principal(trustDomain, f.From.Namespace, f.From.account())}}
	}
	operation := fit.Values{"ports": []string{strconv.Itoa(int(port))}}
	operation.Optional("methods", f.Methods)
	operation.Optional("paths", f.Paths)
	return fit.Values{"from": []fit.Values{{"source": source}}, "to": []fit.Values{{"operation": operation}}}
}

// serviceEntries tell sidecars of the hosts that they would otherwise refuse.
func (d *derivation) serviceEntries() {
	for _, f := range d.flows {
		if f.Host == "" || !d.closes(f.From) || d.proxy(f.From) != need.IstioSidecar || !d.meshes.Of(need.Istio).ClosedEgress || f.protocol() != corev1.ProtocolTCP {
			continue
		}
		protocol := cmp.Or(map[int32]string{80: "HTTP", 443: "TLS"}[f.Port], "TCP")
		d.add("networking.istio.io/v1", "ServiceEntry", f.From.Namespace, fmt.Sprintf("%s-%d", f.Host, f.Port), fit.Values{
			"hosts": []string{f.Host}, "resolution": "DNS", "exportTo": []string{"."},
			"ports": []fit.Values{{"number": f.Port, "protocol": protocol, "name": strings.ToLower(protocol)}},
		}, because("the mesh refuses a host that it has not been told of").Widening())
	}
}
