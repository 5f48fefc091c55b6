package mesh

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
)

// ciliumRules hold, for each workload, what a NetworkPolicy cannot say: DNS names and HTTP requests.
type ciliumRules map[corbel.Workload]*ciliumPolicy

type ciliumPolicy struct {
	Workload
	ingress, egress []fit.Values
}

func (r ciliumRules) of(w Workload) *ciliumPolicy {
	if r[w.Ref()] == nil {
		r[w.Ref()] = &ciliumPolicy{Workload: w}
	}
	return r[w.Ref()]
}

func endpoints(w Workload) []fit.Values {
	labels := maps.Clone(w.labels())
	labels["k8s:io.kubernetes.pod.namespace"] = w.Namespace
	return []fit.Values{{"matchLabels": labels}}
}

func toPorts(port int32, protocol corev1.Protocol, rules fit.Values) []fit.Values {
	ports := fit.Values{"ports": []fit.Values{{"port": strconv.Itoa(int(port)), "protocol": protocol}}}
	ports.Optional("rules", rules)
	return []fit.Values{ports}
}

func (r ciliumRules) toHost(f Flow) {
	p := r.of(f.From)
	if len(p.egress) == 0 { // Cilium learns a name's addresses only from answers that it inspects.
		p.egress = []fit.Values{{"toEndpoints": endpoints(resolver), "toPorts": toPorts(53, "ANY", fit.Values{"dns": []fit.Values{{"matchPattern": "*"}}})}}
	}
	p.egress = append(p.egress, fit.Values{"toFQDNs": []fit.Values{{"matchName": f.Host}}, "toPorts": toPorts(f.Port, f.protocol(), nil)})
}

func (r ciliumRules) toWorkload(f Flow) {
	var patterns []string
	for _, path := range f.Paths {
		// Cilium matches the query too.
		if stem, below := strings.CutSuffix(path, "*"); below {
			patterns = append(patterns, regexp.QuoteMeta(stem)+".*")
		} else {
			patterns = append(patterns, regexp.QuoteMeta(path)+`(\?.*)?`)
		}
	}
	request := fit.Values{}
	request.Optional("method", strings.Join(f.Methods, "|"))
	request.Optional("path", strings.Join(patterns, "|"))
	rule := fit.Values{"fromEntities": []string{"all"}}
	if !f.From.isZero() {
		rule = fit.Values{"fromEndpoints": endpoints(f.From)}
	}
	rule["toPorts"] = toPorts(f.Port, f.protocol(), fit.Values{"http": []fit.Values{request}})
	p := r.of(f.To)
	p.ingress = append(p.ingress, rule)
}

// ciliumPolicies returns each policy by its namespace and name, which are also its workload's NetworkPolicy's.
func (d *derivation) ciliumPolicies(rules ciliumRules) map[corbel.Ref]corbel.Ref {
	added := map[corbel.Ref]corbel.Ref{}
	for _, p := range slices.SortedFunc(maps.Values(rules), func(a, b *ciliumPolicy) int { return strings.Compare(a.Ref().String(), b.Ref().String()) }) {
		// It only allows: the NetworkPolicy closes the pods.
		spec := fit.Values{"endpointSelector": selecting(p.Workload), "enableDefaultDeny": fit.Values{"ingress": false, "egress": false}}
		spec.Optional("ingress", p.ingress)
		spec.Optional("egress", p.egress)
		ref := d.add("cilium.io/v2", "CiliumNetworkPolicy", p.Namespace, d.name+"-"+p.Name, spec, because("only Cilium's own policy names hosts and requests"))
		added[corbel.Ref{Namespace: ref.Namespace, Name: ref.Name}] = ref
	}
	return added
}
