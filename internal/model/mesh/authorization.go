package mesh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The actions that decide.
const (
	Allow  = "ALLOW"
	Deny   = "DENY"
	Custom = "CUSTOM"
)

// An Authorization is one of Istio's AuthorizationPolicies.
type Authorization struct {
	Subject
	Action string
	Rules  []AuthorizationRule
}

// An AuthorizationRule matches a call that meets one of From, one of To, and When.
type AuthorizationRule struct {
	Path     corbel.Path
	From, To [][]Condition
	When     []Condition
}

// Conditions returns them all.
func (r AuthorizationRule) Conditions() []Condition {
	return slices.Concat(slices.Concat(r.From...), slices.Concat(r.To...), r.When)
}

// Authorizations returns the policies that are enforced, and not only logged.
func Authorizations(in *rule.Input) []*Authorization { return authorizationsOf(in).all }

type authorizations struct {
	all         []*Authorization
	byNamespace map[string][]*Authorization
}

func authorizationsOf(in *rule.Input) authorizations {
	return rule.Shared(in, func(in *rule.Input) authorizations {
		found := authorizations{byNamespace: map[string][]*Authorization{}}
		for _, object := range in.Objects(AuthorizationPolicy) {
			a := &Authorization{Subject: SubjectOf(object), Action: cmp.Or(tree.As[string](object.Object, "spec", "action"), Allow)}
			if a.Action == "AUDIT" || strings.EqualFold(object.GetAnnotations()[meshkeys.DryRun], "true") {
				continue
			}
			for path, node := range Items(object.Object, "", "spec.rules") {
				a.Rules = append(a.Rules, readRule(path, node))
			}
			found.all, found.byNamespace[object.GetNamespace()] = append(found.all, a), append(found.byNamespace[object.GetNamespace()], a)
		}
		return found
	})
}

func readRule(path corbel.Path, node any) AuthorizationRule {
	r := AuthorizationRule{Path: path}
	for at, from := range Items(node, path, "from") {
		r.From = append(r.From, readConditions(at+".source", tree.As[tree.Map](from, "source")))
	}
	for at, to := range Items(node, path, "to") {
		r.To = append(r.To, readConditions(at+".operation", tree.As[tree.Map](to, "operation")))
	}
	for at, when := range Items(node, path, "when") {
		for _, field := range []string{"values", "notValues"} {
			if values := tree.Texts(when, field); len(values) > 0 {
				r.When = append(r.When, Condition{Key: tree.As[string](when, "key"), Values: values, Not: field == "notValues", Path: at + corbel.Path("."+field)})
			}
		}
	}
	return r
}

// Covering returns the policies that a workload's own proxy enforces.
func Covering(in *rule.Input, w *workload.Workload) []*Authorization {
	root := RootNamespace(in)
	return slices.DeleteFunc(inNamespaces(in, w.Namespace.Name, root), func(a *Authorization) bool { return !a.Selects(w, root) })
}

// AtWaypoint returns the policies that a waypoint enforces on the calls to a Service. With a zero one, they are to pods.
func AtWaypoint(in *rule.Input, waypoint, service corbel.Ref) []*Authorization {
	root := RootNamespace(in)
	class := corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.GatewayClass.Kind, Namespace: root, Name: meshkeys.WaypointClass}
	return slices.DeleteFunc(inNamespaces(in, waypoint.Namespace, service.Namespace, root), func(a *Authorization) bool {
		return !a.Names(waypoint) && !a.Names(service) && !a.Names(class)
	})
}

func inNamespaces(in *rule.Input, namespaces ...string) (policies []*Authorization) {
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		policies = append(policies, authorizationsOf(in).byNamespace[namespace]...)
	}
	return policies
}

// A Decision is what some policies make of a call.
type Decision struct {
	Allowed match.Truth
	// Object and Path are the rule that decides. Object is zero if none does.
	Object corbel.Object
	Path   corbel.Path
	Why    string
}

// Authorize judges a call as Istio does: an outside authorizer first, then
// denials, and then, if any policy allows, by those alone.
func Authorize(in *rule.Input, policies []*Authorization, call Call) Decision {
	asked, denied, allowed := firstMatch(in, policies, Custom, call), firstMatch(in, policies, Deny, call), firstMatch(in, policies, Allow, call)
	closing := slices.IndexFunc(policies, func(a *Authorization) bool { return a.Action == Allow })
	switch {
	case denied.Allowed == match.Yes:
		return Decision{match.No, denied.Object, denied.Path, "the rule denies it" + denied.Why}
	case closing >= 0 && allowed.Allowed == match.No:
		// The one with rules is where a fix goes.
		if narrow := slices.IndexFunc(policies, func(a *Authorization) bool { return a.Action == Allow && len(a.Rules) > 0 }); narrow >= 0 {
			closing = narrow
		}
		return Decision{match.No, policies[closing].Object, "", "a policy that allows covers it, and no rule matches " + call.caller()}
	case asked.Allowed != match.No && !call.ByZtunnel:
		return Decision{match.Maybe("the answer of the outside authorizer"), asked.Object, asked.Path, "the rule asks an outside authorizer"}
	case denied.Allowed != match.No:
		return Decision{denied.Allowed, denied.Object, denied.Path, "the rule may deny it"}
	case closing < 0:
		return Decision{Allowed: match.Yes, Why: "no policy denies it, and none that allows covers it"}
	case allowed.Allowed != match.Yes:
		return Decision{allowed.Allowed, allowed.Object, allowed.Path, "the rule may allow it"}
	}
	return Decision{match.Yes, allowed.Object, allowed.Path, "the rule allows it"}
}

// firstMatch returns the first rule of an action that matches, or else the first that may.
func firstMatch(in *rule.Input, policies []*Authorization, action string, call Call) (best Decision) {
	for _, a := range policies {
		for _, r := range a.Rules {
			if a.Action != action {
				break
			}
			found := Decision{Allowed: r.matches(in, a, call), Object: a.Object, Path: r.Path}
			if slices.ContainsFunc(r.Conditions(), call.hides) {
				found.Why = ", as its conditions on HTTP are dropped where no HTTP is read"
			}
			if found.Allowed == match.Yes {
				return found
			}
			if best.Allowed == match.No {
				best = found
			}
		}
	}
	return best
}

func (r AuthorizationRule) matches(in *rule.Input, a *Authorization, call Call) match.Truth {
	// Where no HTTP is read, a rule on it allows nothing, and denies without those conditions.
	if a.Action == Allow && slices.ContainsFunc(r.Conditions(), call.hides) {
		return match.No
	}
	all := func(conditions []Condition) match.Truth {
		return match.Every(conditions, func(c Condition) match.Truth {
			return match.If(call.hides(c)).Or(c.holds(in, a.Object.GetNamespace(), call))
		})
	}
	one := func(alternatives [][]Condition) match.Truth {
		return match.If(len(alternatives) == 0).Or(match.Some(alternatives, all))
	}
	return one(r.From).And(one(r.To)).And(all(r.When))
}
