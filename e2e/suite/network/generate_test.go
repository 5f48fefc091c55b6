//go:build e2e

package network_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh"
)

// The grid is three namespaces of three workloads, each on two ports.
var (
	gridNamespaces = map[string]string{"red": "a", "green": "a", "blue": "b"}       // by their label "team"
	gridApps       = map[string]string{"web": "front", "api": "back", "db": "back"} // by their label "tier"
	gridPorts      = []int32{8080, 9090}
)

// A generator makes policies at random, from every shape that a NetworkPolicy has.
type generator struct {
	*rand.Rand
	pods []corev1.Pod
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func some[T any](g generator, least, most int, one func() T) (items []T) {
	for range least + g.IntN(most-least+1) {
		items = append(items, one())
	}
	return items
}

func (g generator) selector(key string, values ...string) corbel.Selector {
	expression := func(operator metav1.LabelSelectorOperator, values ...string) corbel.Selector {
		return corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	return pick(g, corbel.All(), corbel.Label(key, pick(g, values...)), corbel.Label(key, pick(g, values...)),
		expression(metav1.LabelSelectorOpIn, pick(g, values...), pick(g, values...)), expression(metav1.LabelSelectorOpNotIn, pick(g, values...)),
		expression(pick(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)))
}

func (g generator) apps() corbel.Selector {
	byApp, byTier := g.selector("app", tree.Keys(gridApps)...), g.selector("tier", "front", "back")
	return pick(g, byApp, byTier, byApp.And(byTier))
}

func (g generator) peer() cni.Peer {
	address := netip.MustParseAddr(pick(g, g.pods...).Status.PodIP)
	one, node := netip.PrefixFrom(address, 32), netip.PrefixFrom(address, 24).Masked()
	return pick[cni.Peer](g,
		cni.Pods{Selector: g.apps()}, cni.Pods{Selector: g.apps(), Namespace: pick(g, tree.Keys(gridNamespaces)...)},
		cni.Pods{Selector: g.apps(), Namespaces: g.selector("team", "a", "b")}, cni.Namespaces(g.selector("team", "a", "b")),
		cni.CIDR{Range: one}, cni.CIDR{Range: node, Except: []netip.Prefix{one}}, cni.Anywhere{})
}

func (g generator) rule() cni.Rule {
	return cni.Rule{Peers: some(g, 1, 2, g.peer), Ports: some(g, 1, 2, func() cni.Port {
		number := pick(g, gridPorts...)
		return pick(g, cni.TCP(number), cni.UDP(number), cni.TCP(number-80).Through(number+pick[int32](g, -1, 0)), cni.Port{Name: "http"}, cni.Port{All: true})
	})}
}

func (g generator) policies() (blocks []corbel.Block) {
	for i := range 5 {
		policy := cni.NetworkPolicy{Name: fmt.Sprint("p", i), Namespace: pick(g, tree.Keys(gridNamespaces)...), Pods: g.apps(), Isolate: pick(g, cni.Ingress, cni.Ingress, cni.Egress, cni.Both)}
		if policy.Isolate != cni.Egress {
			policy.Ingress = some(g, 0, 3, g.rule)
		}
		if policy.Isolate != cni.Ingress {
			policy.Egress = some(g, 1, 3, g.rule)
		}
		blocks = append(blocks, policy)
	}
	return blocks
}

// flows closes the whole grid to all but some calls.
func (g generator) flows() mesh.Flows {
	app := func() mesh.Workload {
		return mesh.App(pick(g, tree.Keys(gridNamespaces)...), pick(g, tree.Keys(gridApps)...))
	}
	return mesh.Flows{Namespaces: tree.Keys(gridNamespaces), Flows: some(g, 20, 30, func() mesh.Flow { return app().Calls(app(), pick(g, gridPorts...)) })}
}
