package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/parallel"
)

// A Matrix is who can call whom.
type Matrix struct {
	// Workloads are in order of namespace and name.
	Workloads []corbel.Workload `json:"workloads"`
	// Cells have each caller with each port of each other workload.
	Cells []Cell `json:"cells"`
}

// A Cell is one call of a [Matrix].
type Cell struct {
	From corbel.Workload `json:"from"`
	To   corbel.Workload `json:"to"`
	Port
	// Allowed and Lacks are as in a [Verdict]. A call of which only some requests pass is undecided.
	Allowed *bool  `json:"allowed"`
	Lacks   string `json:"lacks,omitempty"`
}

// A Port is one of a workload's.
type Port struct {
	Number   int32           `json:"port"`
	Protocol corev1.Protocol `json:"protocol"`
}

// String returns a form such as "8080" for TCP, or "53/UDP".
func (p Port) String() string {
	return strings.TrimSuffix(fmt.Sprint(p.Number, "/", p.Protocol), "/TCP")
}

// portsOf returns those that a workload's containers, its Services or the declared flows name.
func (n *Network) portsOf(w *workload.Workload) (ports []Port) {
	for _, port := range w.Ports() {
		ports = append(ports, Port{port.ContainerPort, port.Protocol})
	}
	for _, s := range service.Of(n.in).ByBackend[w] {
		for _, port := range s.Spec.Ports {
			ports = append(ports, Port{service.Target(port, w), service.Protocol(port)})
		}
	}
	for _, flow := range n.in.Flows() {
		if flow.To == mesh.NameOf(w) {
			ports = append(ports, Port{flow.Port, cmp.Or(flow.Protocol, corev1.ProtocolTCP)})
		}
	}
	slices.SortFunc(ports, func(a, b Port) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Protocol, b.Protocol))
	})
	return slices.DeleteFunc(slices.Compact(ports), func(p Port) bool { return p.Number == 0 })
}

// Matrix judges every call among the workloads of some namespaces, or with none
// of all. The ports are those that a container, a Service or a declared flow names.
// Waypoints are hops, and not ends. Its size is the square of the workloads' number.
func (n *Network) Matrix(namespaces ...string) Matrix {
	index, matrix := n.workloads(), Matrix{Workloads: []corbel.Workload{}}
	for name, w := range index {
		if (len(namespaces) == 0 || slices.Contains(namespaces, name.Namespace)) && mesh.InIstio(n.in, w).Proxy != mesh.Waypoint {
			matrix.Workloads = append(matrix.Workloads, name)
		}
	}
	slices.SortFunc(matrix.Workloads, func(a, b corbel.Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	ports := make([][]Port, len(matrix.Workloads))
	for i, name := range matrix.Workloads {
		ports[i] = n.portsOf(index[name])
	}
	rows := make([][]Cell, len(matrix.Workloads))
	parallel.Each(len(rows), func(i int) {
		for j, to := range matrix.Workloads {
			for _, port := range ports[j] {
				if from := matrix.Workloads[i]; i != j {
					allowed := reach.Follow(n.in, reach.Call{From: index[from], To: index[to], Protocol: port.Protocol, Port: port.Number}).Allowed
					rows[i] = append(rows[i], Cell{From: from, To: to, Port: port, Allowed: decided(allowed), Lacks: allowed.Lacks()})
				}
			}
		}
	})
	matrix.Cells = append([]Cell{}, slices.Concat(rows...)...)
	return matrix
}

// Mermaid draws the calls that are allowed, and with a dotted line those that may be.
func (m Matrix) Mermaid() string {
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	id := map[corbel.Workload]int{}
	for i, w := range m.Workloads {
		if id[w] = i; i == 0 || m.Workloads[i-1].Namespace != w.Namespace {
			fmt.Fprintf(&text, "  subgraph n%d [%s]\n", i, quoted(cmp.Or(w.Namespace, "no namespace")))
		}
		fmt.Fprintf(&text, "    w%d[%s]\n", i, quoted(w.Name))
		if i == len(m.Workloads)-1 || m.Workloads[i+1].Namespace != w.Namespace {
			text.WriteString("  end\n")
		}
	}
	type edge struct {
		from, to int
		arrow    string
	}
	var edges []edge
	ports := map[edge][]string{}
	for _, cell := range m.Cells {
		e := edge{id[cell.From], id[cell.To], "-->"}
		if cell.Allowed == nil {
			e.arrow = "-.->"
		} else if !*cell.Allowed {
			continue
		}
		if ports[e] = append(ports[e], cell.String()); len(ports[e]) == 1 {
			edges = append(edges, e)
		}
	}
	for _, e := range edges {
		fmt.Fprintf(&text, "  w%d %s|%s| w%d\n", e.from, e.arrow, quoted(strings.Join(ports[e], ", ")), e.to)
	}
	return text.String()
}

// quoted writes what no Kubernetes name holds as Mermaid's own entities, so that it stays text.
func quoted(name string) string {
	var text strings.Builder
	for _, r := range name {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("-., /", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return `"` + text.String() + `"`
}
