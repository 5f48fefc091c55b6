package netpol

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
)

// Names reports whether a rule's peers include an endpoint.
func (p *Policies) Names(r *Rule, e Endpoint) match.Truth {
	if r.Peers == nil {
		return match.Yes
	}
	return match.Some(r.Peers, func(peer Peer) match.Truth { return p.is(peer, r.Policy.Dialect, e) })
}

func (p *Policies) is(peer Peer, dialect Dialect, e Endpoint) match.Truth {
	is := match.Yes
	if peer.Unread != "" {
		is = match.Maybe(peer.Unread)
	}
	if peer.Pods != nil {
		is = is.And(p.selects(peer, e))
	}
	if peer.Nodes != nil {
		is = is.And(hasRole(e, OwnNode, OtherNode).And(peer.Nodes.Matches(e)))
	}
	if len(peer.Ranges)+len(peer.Except) > 0 {
		is = is.And(p.RangesMatch(dialect, e.Role)).And(p.inRanges(peer.Ranges, peer.Except, e))
	}
	if peer.Entity != "" {
		is = is.And(isEntity(peer.Entity, e))
	}
	if peer.Name != "" {
		is = is.And(hasName(peer.Name, e))
	}
	if peer.Service != nil {
		is = is.And(p.backs(peer, e))
	}
	return is
}

func (p *Policies) selects(peer Peer, e Endpoint) match.Truth {
	switch {
	case e.Role == Pod:
		return peer.Pods.Matches(e)
	case !peer.Sets:
		return match.No
	}
	return match.Some(p.sets, func(set networkSet) match.Truth {
		return match.If(len(set.ranges) > 0).And(peer.Pods.Matches(set.labels)).And(p.inRanges(set.ranges, nil, e))
	})
}

func hasRole(e Endpoint, roles ...Role) match.Truth {
	has := func(role Role) bool { return slices.Contains(roles, role) }
	switch {
	case has(e.Role), e.Role == SomeNode && has(OwnNode) && has(OtherNode):
		return match.Yes
	case e.Role == SomeNode && (has(OwnNode) || has(OtherNode) || has(APIServer)):
		return match.Maybe("which node each pod is on")
	case e.Role == APIServer && (has(OwnNode) || has(OtherNode) || has(Outside)):
		return match.Maybe("where the API server runs")
	}
	return match.No
}

var entities = map[string][]Role{
	"all":            {Pod, OwnNode, OtherNode, APIServer, Outside},
	"cluster":        {Pod, OwnNode, OtherNode, APIServer},
	"cluster-mesh":   {Pod, OwnNode, OtherNode, APIServer},
	"host":           {OwnNode},
	"remote-node":    {OtherNode},
	"kube-apiserver": {APIServer},
	"world":          {Outside},
	"world-ipv4":     {Outside},
	"world-ipv6":     {Outside},
}

func isEntity(entity string, e Endpoint) match.Truth {
	if family, isFamily := strings.CutPrefix(entity, "world-"); isFamily && e.Address.IsValid() && e.Address.Is4() != (family == "ipv4") {
		return match.No
	}
	return hasRole(e, entities[entity]...)
}

// InRanges reports whether an endpoint's address is in one of some ranges.
func (p *Policies) InRanges(ranges []netip.Prefix, e Endpoint) match.Truth {
	return match.If(len(ranges) > 0).And(p.inRanges(ranges, nil, e))
}

// inRanges takes no ranges for all. For a pod with no address it goes by the pods' ranges.
func (p *Policies) inRanges(ranges, except []netip.Prefix, e Endpoint) match.Truth {
	var possible []netip.Prefix
	switch {
	case e.Address.IsValid():
		possible = []netip.Prefix{netip.PrefixFrom(e.Address, e.Address.BitLen())}
	case e.Role == Pod:
		possible = p.engine.pods
	}
	if len(possible) == 0 {
		if len(except) == 0 && slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Bits() == 0 }) {
			return match.Yes
		}
		if len(ranges) > 0 && !slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return !r.Addr().IsLinkLocalUnicast() }) {
			return match.No // No pod and no server has such an address.
		}
		return match.Maybe("the addresses at both ends")
	}
	holds := func(list []netip.Prefix, prefix netip.Prefix) match.Truth {
		switch {
		case slices.ContainsFunc(list, func(r netip.Prefix) bool { return cidr.Covers(r, prefix) }):
			return match.Yes
		case slices.ContainsFunc(list, prefix.Overlaps):
			return match.Maybe("the pods' addresses")
		}
		return match.No
	}
	inside := func(prefix netip.Prefix) match.Truth {
		return match.If(len(ranges) == 0).Or(holds(ranges, prefix)).And(holds(except, prefix).Not())
	}
	return match.Maybe("the pods' addresses").Choose(match.Every(possible, inside), match.Some(possible, inside))
}

func hasName(pattern string, e Endpoint) match.Truth {
	switch outside := hasRole(e, Outside); {
	case outside != match.Yes:
		return outside
	case e.Name == "" && e.Address.IsLinkLocalUnicast():
		return match.No
	case e.Name == "":
		return match.Maybe("the name that the address is looked up by")
	}
	labels := func(name string) []string { return strings.Split(strings.TrimSuffix(strings.ToLower(name), "."), ".") }
	want, have := labels(pattern), labels(e.Name)
	if pattern == "*" {
		return match.Yes
	}
	if want[0] == "**" && len(have) >= len(want) {
		have = have[len(have)-len(want):]
	}
	return match.If(slices.EqualFunc(want, have, func(pattern, label string) bool {
		matches, _ := path.Match(pattern, label) // A malformed pattern matches nothing.
		return matches
	}))
}

func (p *Policies) backs(peer Peer, e Endpoint) match.Truth {
	if peer.Service.Namespace == "default" && peer.Service.Name == "kubernetes" {
		return hasRole(e, APIServer)
	}
	for _, s := range service.Of(p.in).ByName[peer.Service.Name] {
		if s.Object.GetNamespace() == peer.Service.Namespace && len(s.Spec.Selector) > 0 {
			terms := []match.Expr{inNamespaceOf(s.Object)}
			for key, value := range s.Spec.Selector {
				terms = append(terms, match.In(match.Own.Key(key), value))
			}
			return p.selects(Peer{Pods: new(match.And(terms...))}, e)
		}
	}
	unseen := match.Maybe(peer.Service.String())
	if e.Role == Pod {
		return match.In(match.NamespaceName, peer.Service.Namespace).Matches(e).And(unseen)
	}
	return unseen
}
