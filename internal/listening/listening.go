// Package listening is what Gateways, their implementations and the blocks behind them tell each other.
package listening

import (
	"cmp"
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
)

// Port is a Gateway's need for a port.
type Port struct {
	// Class is empty for the only one.
	Class    string
	Protocol gatewayv1.ProtocolType
	Number   int32
}

// Need describes it.
func (p Port) Need() string { return fmt.Sprintf("port %d for %s", p.Number, p.Protocol) }

// Of returns the ports that the Gateways of a class want.
func Of(s *corbel.Scope, class string) []corbel.Declared[Port] {
	return slices.DeleteFunc(corbel.Demands[Port](s), func(p corbel.Declared[Port]) bool { return p.Need.Class != "" && p.Need.Class != class })
}

// Front is a controller's wish to attach routes to a Gateway at run time.
type Front struct{ Namespace, Name string }

// Need describes it.
func (f Front) Need() string { return "Gateway " + f.Namespace + "/" + f.Name + " in front of it" }

// Routes says that such a controller will make routes in a namespace.
type Routes struct{ Namespace string }

// Need describes it.
func (r Routes) Need() string { return "routes in namespace " + r.Namespace }

// Gateway tells other blocks of a Gateway of the cluster.
type Gateway struct {
	// Class is empty for the only one.
	Namespace, Name, Class string
	// Hosts are those of the listeners that take routes by host. An empty one is any.
	Hosts []string
}

// Need describes it.
func (g Gateway) Need() string { return "callers for Gateway " + g.Namespace + "/" + g.Name }

// Proxies tells other blocks how to find the pods that serve a Gateway of a class.
type Proxies struct {
	Class string
	// Namespace is where they run. Empty means the Gateway's.
	Namespace string
	// NameLabel has the Gateway's name, and NamespaceLabel, if there is one, its namespace.
	NameLabel, NamespaceLabel string
}

// Need describes it.
func (p Proxies) Need() string {
	return "a way from the proxies of class " + p.Class + " to their backends"
}

// Of returns the namespace and the labels of one Gateway's pods.
func (p Proxies) Of(g Gateway) (namespace string, labels map[string]string) {
	labels = map[string]string{p.NameLabel: g.Name}
	if p.NamespaceLabel != "" {
		labels[p.NamespaceLabel] = g.Namespace
	}
	return cmp.Or(p.Namespace, g.Namespace), labels
}
