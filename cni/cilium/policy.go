package cilium

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Policy is a CiliumNetworkPolicy. In a direction in which it allows something,
// it denies its pods all that no policy allows. Unlike one written by hand, a
// policy that only denies leaves the rest open.
type Policy struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods chooses the pods of Namespace that the policy is for. It is required.
	Pods corbel.Selector
	// Ingress is for connections to the pods, and Egress for those from them.
	Ingress, Egress []Rule
	// Isolate denies what no policy allows in a direction with no rule that allows.
	Isolate cni.Direction
	// Additive keeps the rules that allow from denying the rest.
	Additive bool
}

// A ClusterPolicy is a CiliumClusterwideNetworkPolicy: a [Policy] for the pods of
// many namespaces, or for nodes.
type ClusterPolicy struct {
	// Name is required.
	Name string
	// Subject is [cni.Pods], or [cni.Nodes] for a host firewall, which can lock you
	// out of them. It is required.
	Subject cni.Peer
	// The rest is as in a Policy.
	Ingress, Egress []Rule
	Isolate         cni.Direction
	Additive        bool
}

var (
	_ corbel.Declarer = Policy{}
	_ corbel.Declarer = ClusterPolicy{}
)

// rules are what the two kinds of policy share.
type rules struct {
	ingress, egress []Rule
	isolate         cni.Direction
	additive        bool
}

func (p Policy) rules() rules        { return rules{p.Ingress, p.Egress, p.Isolate, p.Additive} }
func (p ClusterPolicy) rules() rules { return rules{p.Ingress, p.Egress, p.Isolate, p.Additive} }

// Object returns the policy as written, with nothing derived.
func (p Policy) Object() (*unstructured.Unstructured, error) { return p.object(p.rules()) }

func (p Policy) object(r rules) (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	errs.Label(field.NewPath("Namespace"), p.Namespace)
	errs.RequiredSelector(field.NewPath("Pods"), p.Pods.LabelSelector())
	spec := r.spec(&errs, side{})
	spec.EndpointSelector = p.Pods.LabelSelector()
	return policyKind.New(&errs, p.Namespace, p.Name, spec)
}

// Object returns the policy as written, with nothing derived.
func (p ClusterPolicy) Object() (*unstructured.Unstructured, error) { return p.object(p.rules()) }

func (p ClusterPolicy) object(r rules) (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	spec, at := r.spec(&errs, side{clusterWide: true, ofNodes: p.isForNodes()}), field.NewPath("Subject")
	switch subject := policy.Value(p.Subject).(type) {
	case cni.Pods:
		spec.EndpointSelector = endpoints(&errs, at, subject, true).LabelSelector()
	case cni.Nodes:
		spec.NodeSelector = subject.Selector.LabelSelector()
		errs.RequiredSelector(at.Child("Selector"), spec.NodeSelector)
	default:
		errs.Required(at, "give cni.Pods or cni.Nodes")
	}
	return clusterPolicyKind.New(&errs, "", p.Name, spec)
}

func (p ClusterPolicy) isForNodes() bool {
	_, is := policy.Value(p.Subject).(cni.Nodes)
	return is
}

func (r rules) isolates(direction cni.Direction, list []Rule) bool {
	return r.isolate == direction || r.isolate == cni.Both || !r.additive && slices.ContainsFunc(list, func(rule Rule) bool { return !rule.Deny })
}

func (r rules) spec(errs *valid.Errors, on side) policySpec {
	valid.OneOf(errs, field.NewPath("Isolate"), r.isolate, cni.Ingress, cni.Egress, cni.Both)
	if len(r.ingress)+len(r.egress) == 0 && r.isolate == "" {
		errs.Required(field.NewPath("Isolate"), "the policy has no rules; add one, or name the direction to close")
	}
	build := func(direction cni.Direction, list []Rule) (allow, deny []ruleSpec, isolates bool) {
		on.direction, isolates = direction, r.isolates(direction, list)
		for i, rule := range list {
			if built := rule.build(errs, field.NewPath(string(direction)).Index(i), on); rule.Deny {
				deny = append(deny, built...)
			} else {
				allow = append(allow, built...)
			}
		}
		if isolates && len(list) == 0 {
			allow = []ruleSpec{{}} // To Cilium, an empty rule allows nothing.
		}
		return allow, deny, isolates
	}
	var spec policySpec
	spec.Ingress, spec.IngressDeny, spec.EnableDefaultDeny.Ingress = build(cni.Ingress, r.ingress)
	spec.Egress, spec.EgressDeny, spec.EnableDefaultDeny.Egress = build(cni.Egress, r.egress)
	return spec
}

// Declare asks Cilium for what the rules use.
func (p Policy) Declare(d *corbel.Declaration) { p.rules().declare(d) }

// Declare asks Cilium for what the subject and the rules use.
func (p ClusterPolicy) Declare(d *corbel.Declaration) {
	if p.rules().declare(d); p.isForNodes() {
		d.Want(switchedOn{"hostFirewall.enabled", "the agents ignore a policy for nodes without it"})
	}
}

func (r rules) declare(d *corbel.Declaration) {
	wantAgents(d)
	all := slices.Concat(r.ingress, r.egress)
	if slices.ContainsFunc(all, Rule.inspects) || r.namesFQDNs() {
		d.Want(switchedOn{"l7Proxy", "the proxy enforces its HTTP and DNS rules"})
	}
	if slices.ContainsFunc(all, func(rule Rule) bool { return rule.Authenticated }) {
		const why = "a rule asks peers to prove who they are"
		wantAgents(d, switchedOn{"authentication.enabled", why}, switchedOn{"authentication.mutual.spire.enabled", why})
	}
	if has(all, func(nodes cni.Nodes) bool { return !isEveryNode(nodes) }) {
		d.Want(switchedOn{"nodeSelectorLabels", "it chooses among nodes by their labels"})
	}
}

// Render adds the policy, with what its DNS names and an ambient mesh need let through.
func (p Policy) Render(s *corbel.Scope) error {
	return p.rules().render(s, cni.Pods{Selector: p.Pods, Namespace: p.Namespace}, p.object)
}

// Render adds the policy, with what its DNS names and an ambient mesh need let through.
func (p ClusterPolicy) Render(s *corbel.Scope) error { return p.rules().render(s, p.Subject, p.object) }

func (r rules) render(s *corbel.Scope, subject cni.Peer, build func(rules) (*unstructured.Unstructured, error)) error {
	if _, err := build(r); err != nil {
		return err
	}
	widened := widening{rules: r}
	widened.forNames()
	pods, isPods := policy.Value(subject).(cni.Pods)
	if isPods {
		widened.forAmbient(s, pods)
		widened.forSidecars(s, pods)
	}
	object, err := build(widened.rules)
	if err != nil || widened.errs.Err() != nil {
		return errors.Join(err, widened.errs.Err())
	}
	// One that closes a whole namespace, or denies, waits for those that allow.
	closes := r.isolates(cni.Ingress, r.ingress) || r.isolates(cni.Egress, r.egress)
	denies := slices.ContainsFunc(slices.Concat(r.ingress, r.egress), func(rule Rule) bool { return rule.Deny })
	if denies || closes && (pods.Selector.LabelSelector().Size() == 0 || len(r.ingress)+len(r.egress) == 0) {
		s.Restrict(custom.Ref(object))
	}
	return s.Add(object, widened.adaptations...)
}
