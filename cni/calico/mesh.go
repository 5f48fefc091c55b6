package calico

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// inMesh returns the policy with the rules that an ambient namespace needs. Each
// follows the rule that it is for, since a later one may deny the rest.
func (p anyPolicy) inMesh(s *corbel.Scope) (anyPolicy, []corbel.Adaptation, error) {
	ambient := policy.AmbientIn(s)
	namespace := ambient.Among(policy.Pods(p.Pods))
	if namespace == "" {
		return p, nil, nil
	}
	var errs valid.Errors
	var adaptations []corbel.Adaptation
	widen := func(direction cni.Direction, rules []Rule) (widened []Rule) {
		for i, rule := range rules {
			widened = append(widened, rule)
			peers := slices.DeleteFunc(slices.Clone(rule.Peers), func(peer cni.Peer) bool {
				pods, isPods := policy.Value(peer).(cni.Pods)
				if _, anywhere := policy.Value(peer).(cni.Anywhere); direction == cni.Ingress {
					return !isPods && !anywhere
				}
				return !isPods || pods.Namespaces.IsZero() && ambient[cmp.Or(pods.Namespace, namespace)] == ""
			})
			switch {
			case len(peers) == 0 || rule.Action == Log || !policy.LacksTunnel(policy.Ports(&valid.Errors{}, nil, rule.Ports)):
			case rule.Action == Deny:
				errs.Invalid(field.NewPath(string(direction)).Index(i), field.OmitValueType{},
					"between ambient pods Calico sees only a tunnel, so it cannot deny by port; use the mesh's own policy")
			default:
				widened = append(widened, Rule{Action: rule.Action, Peers: peers, Ports: []cni.Port{cni.TCP(meshkeys.HBONE)}})
				adaptations = append(adaptations, corbel.Computed(corbel.Path("spec."+strings.ToLower(string(direction))),
					fmt.Sprintf("TCP %d", meshkeys.HBONE), ambient.Tunnel(namespace)).Widening())
			}
		}
		return widened
	}
	p.Ingress, p.Egress = widen(cni.Ingress, p.Ingress), widen(cni.Egress, p.Egress)
	if p.selects(cni.Ingress, p.Ingress) {
		sources, cause := ambient.Probes(namespace, s.Facts().Network)
		for _, source := range sources {
			probes := Rule{Action: Allow, Peers: []cni.Peer{cni.CIDR{Range: source}}, Ports: []cni.Port{{Protocol: corev1.ProtocolTCP, All: true}}}
			p.Ingress = slices.Insert(p.Ingress, 0, probes)
			adaptations = append(adaptations, corbel.Computed("spec.ingress", source.String(), cause).Widening())
		}
	}
	return p, adaptations, errs.Err()
}

// withSidecars returns the policy that lets the pods' proxies reach their control plane, ahead of any denial.
func (p anyPolicy) withSidecars(s *corbel.Scope) (_ anyPolicy, adaptations []corbel.Adaptation) {
	for _, plane := range policy.MeshesIn(s).ControlPlanes(policy.Pods(p.Pods)) {
		if p.selects(cni.Egress, p.Egress) {
			rule := Rule{Action: Allow, Peers: []cni.Peer{cni.Pods{Selector: plane.Pods, Namespace: plane.Namespace}}, Ports: policy.TCPPorts[cni.Port](plane.Ports)}
			p.Egress = append([]Rule{rule}, p.Egress...)
			adaptations = append(adaptations, corbel.Computed("spec.egress", plane.String(), plane.Cause).Widening())
		}
	}
	return p, adaptations
}
