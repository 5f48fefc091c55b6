package netpol

import (
	"regexp"
	"slices"

	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
)

// A Side is what the policies of one end make of a flow.
type Side struct {
	Allowed match.Truth
	// Rule is the one that is sure to decide, if there is one.
	Rule *Rule
	// Isolating are the policies that deny what no rule allows, if that is what decides.
	Isolating []*Policy
	// Passed are the rules that left the decision to a later tier.
	Passed []*Rule
}

// A Verdict is on a whole flow, which both ends must allow.
type Verdict struct {
	Allowed         match.Truth
	Egress, Ingress Side
}

// Decide judges a flow.
func (p *Policies) Decide(flow Flow) Verdict {
	v := Verdict{Egress: p.Side(Egress, flow), Ingress: p.Side(Ingress, flow)}
	v.Allowed = v.Egress.Allowed.And(v.Ingress.Allowed)
	return v
}

// A Selection is a policy that selects an endpoint, or may.
type Selection struct {
	*Policy
	Selects match.Truth
}

// Selecting returns the policies that may select an endpoint, in order.
func (p *Policies) Selecting(e Endpoint) (found []Selection) {
	if e.Role != Pod || p.engine.never {
		return nil
	}
	for _, i := range p.subjects.Candidates(e) {
		if selects := p.All[i].Subject.Matches(e); selects != match.No {
			found = append(found, Selection{p.All[i], selects})
		}
	}
	return found
}

// A step is one chance for a tier to decide.
type step struct {
	happens   match.Truth
	action    Action
	tier      *Tier
	rule      *Rule
	isolating []*Policy
}

// Side judges a flow by the policies of one end.
func (p *Policies) Side(direction Direction, flow Flow) Side {
	steps := p.steps(direction, flow)

	// From the last step back, so that one which may happen matters only if the rest differ.
	side, afterTier := Side{Allowed: match.Yes}, match.Yes
	for i, s := range slices.Backward(steps) {
		if i == len(steps)-1 || steps[i+1].tier != s.tier {
			afterTier = side.Allowed
		}
		outcome := [...]match.Truth{Allow: match.Yes, Deny: match.No, Pass: afterTier}[s.action]
		if s.tier.unplaced {
			outcome = match.Maybe("Calico's tier " + s.tier.Name)
		}
		side.Allowed = s.happens.Choose(outcome, side.Allowed)
	}

	var passed *Tier
	for _, s := range steps {
		switch {
		case s.happens != match.Yes || s.tier == passed || side.Allowed.Lacks() != "":
		case s.action == Pass:
			if passed = s.tier; s.rule != nil {
				side.Passed = append(side.Passed, s.rule)
			}
		case match.If(s.action == Allow) == side.Allowed:
			side.Rule, side.Isolating = s.rule, s.isolating
			return side
		}
	}
	return side
}

func (p *Policies) steps(direction Direction, flow Flow) (steps []step) {
	subject, peer := flow.ends(direction)
	selections := p.Selecting(subject)
	for _, tier := range p.Tiers {
		var first, rest []step
		otherwise := step{action: tier.Otherwise, tier: tier}
		otherwise.happens = match.If(p.engine.always && tier.Name == defaultTier && subject.Role == Pod)
		for ; len(selections) > 0 && selections[0].Tier == tier; selections = selections[1:] {
			s := selections[0]
			for _, r := range s.Rules[direction] {
				switch matches := (step{happens: s.Selects.And(p.Matches(r, flow)), action: r.Action, tier: tier, rule: r}); {
				case matches.happens == match.No:
				case r.first:
					first = append(first, matches)
				default:
					rest = append(rest, matches)
				}
			}
			if s.Isolates[direction] {
				if otherwise.happens = otherwise.happens.Or(s.Selects); s.Selects == match.Yes {
					otherwise.isolating = append(otherwise.isolating, s.Policy)
				}
			}
		}
		if direction == Ingress { // A pod's own node can always reach it.
			otherwise.happens = otherwise.happens.And(hasRole(peer, OwnNode).Not())
		}
		steps = append(slices.Concat(steps, first, rest), otherwise)
	}
	return steps
}

// Matches reports whether a rule matches a flow, whichever pods its policy selects.
func (p *Policies) Matches(r *Rule, flow Flow) match.Truth {
	matches := r.Opens(flow)
	if r.Narrowed {
		matches = matches.And(match.Maybe("a rule with fewer kinds of condition than " + r.At().Subject()))
	}
	if matches == match.No {
		return matches
	}
	_, peer := flow.ends(r.Direction)
	return matches.And(p.Names(r, peer))
}

// Opens reports whether a rule's ports include a flow's.
func (r *Rule) Opens(flow Flow) match.Truth {
	if r.Ports == nil {
		return match.Yes
	}
	return match.Some(r.Ports, func(port Port) match.Truth { return port.Opens(flow) })
}

// Opens reports whether the port is a flow's, and admits its request.
func (p Port) Opens(flow Flow) match.Truth {
	opens := match.If(p.First == 0 || p.First <= flow.Port && flow.Port <= p.Last)
	switch {
	case p.Protocol != "" && p.Protocol != flow.Protocol:
		return match.No
	case p.Name != "":
		opens = flow.To.portNamed(p.Name, flow.Protocol, flow.Port)
	}
	if flow.Request == nil || len(p.Requests) == 0 {
		return opens
	}
	return opens.And(match.Some(p.Requests, func(want Request) match.Truth { return want.admits(*flow.Request) }))
}

func (r Request) admits(request Request) match.Truth {
	whole := func(pattern, part, text string) match.Truth {
		compiled, err := regexp.Compile("^(?:" + pattern + ")$")
		switch {
		case err != nil:
			return match.Unreadable(pattern)
		case pattern != "" && text == "":
			return match.Maybe("the request's " + part)
		}
		return match.If(pattern == "" || compiled.MatchString(text))
	}
	admits := whole(r.Method, "method", request.Method).And(whole(r.Path, "path", request.Path)).And(whole(r.Host, "host", request.Host))
	if r.Headers {
		return admits.And(match.Maybe("the request's headers"))
	}
	return admits
}
