package gateway

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/hostname"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

// eachEntry visits the matches that can get traffic.
func eachEntry(p *rule.Pass, visit func(*model.Table, *model.Entry)) {
	seen := map[*model.Table]bool{}
	for _, g := range model.Of(p.Input).Gateways {
		table := model.Tables(p.Input)[g]
		if table.OwnDomains || !once(seen, table) {
			continue
		}
		for _, e := range table.Entries {
			if e.Listener != nil && e.Listener.Refused == "" {
				visit(table, e)
			}
		}
	}
}

func at(e *model.Entry) rule.Location { return rule.At(e.Rule.Route.Object, e.At) }

// beating returns a match of another rule that takes all of an entry's requests.
func beating(table *model.Table, e *model.Entry) (winner *model.Entry, why string) {
	probe := e.Path.Value
	if e.Path.IsRegex {
		probe = "/"
	}
	for _, rival := range slices.Concat(slices.Collect(table.Lookup(e.Host, probe)), table.Alike(e)) {
		if rival.Rule == e.Rule || rival.Rule.Route.Kind != e.Rule.Route.Kind || !table.Compete(e.Listener, rival.Listener) ||
			!rival.Covers(e.Match, table.Behaviour) || table.Skips(rival) {
			continue
		}
		if order, why, _ := table.Compare(rival, e); order < 0 {
			return rival, why
		}
	}
	return nil, ""
}

var shadowedRoute = rule.Rule{
	ID:       "gateway/shadowed-route",
	Severity: rule.Warning,
	Doc: `A match gets no request, under any of its host names and on any of its listeners.

Another that outranks it takes them all, or a narrower listener has its host. Specificity decides, and order only breaks ties. "corbel explain request" shows the contest.`,
	Run: func(p *rule.Pass) {
		findings, alive := map[*model.Match]rule.Finding{}, map[*model.Match]bool{}
		eachEntry(p, func(table *model.Table, e *model.Entry) {
			if alive[e.Match] || !e.Rule.Route.IsHTTP() {
				return
			}
			finding := rule.Finding{At: at(e), Message: "no request gets " + e.String()}
			owner := e.Listener.Owner.Gateway.ListenerFor(e.Listener.Protocol, e.Listener.Port, e.Host)
			by := e.Listener.Owner.Gateway.Implementation
			if table.Skips(e) {
				finding.Why, finding.Fix = fmt.Sprintf("%s skips a redirect to the scheme that the request has", by), "remove the redirect's scheme"
			} else if winner, why := beating(table, e); winner != nil && !e.Attachment.Assumed && !winner.Attachment.Assumed {
				finding.Why, finding.Fix, finding.Related = why, "narrow one of the two, or remove this one", related(at(winner), "this one takes them")
				if table.Pools(winner, e) {
					finding.Message, finding.Why = "another route has "+e.String()+" too", fmt.Sprintf("%s pools the backends of both, under the filters of the older", by)
				}
			} else if table.Isolates && owner != nil && owner != e.Listener {
				finding.Why, finding.Fix = fmt.Sprintf("requests for %s go to listener %s, whose routes alone count", e.Host, owner.Name), "attach the route to that listener"
				finding.Related = related(owner.At(".hostname"), "it is here")
			} else {
				alive[e.Match] = true
			}
			findings[e.Match] = finding
		})
		eachRule(p, func(route *model.Route, r *model.Rule) {
			elsewhere := slices.ContainsFunc(route.Parents, func(a *model.Attachment) bool { return a.Owner == nil })
			for _, m := range r.Conditions {
				if finding, judged := findings[m]; judged && !alive[m] && !elsewhere {
					p.Report(finding)
				}
			}
		})
	},
}

var routeConflict = rule.Rule{
	ID:       "gateway/route-conflict",
	Severity: rule.Warning,
	Doc: `Two routes want a listener that only the older can have.

They are TCP or UDP routes, TLS routes with one name, or an HTTP and a gRPC route with one name. The known implementations serve both of the last, unless they have the same match.`,
	Run: func(p *rule.Pass) {
		type place struct {
			listener    *model.Listener
			host, match string
		}
		first, reported := map[place]*model.Route{}, map[*model.Route]bool{}
		eachEntry(p, func(table *model.Table, e *model.Entry) {
			route, where := e.Rule.Route, place{listener: e.Listener, host: e.Host}
			if route.IsHTTP() && !table.OneKind {
				where.match = e.String()
			}
			if first[where] == nil {
				first[where] = route
			}
			if older := first[where]; older != route && (!route.IsHTTP() || older.Kind != route.Kind) && once(reported, route) {
				p.Report(rule.Finding{
					At: rule.At(route.Object, e.Attachment.Path), Message: fmt.Sprintf("%s has listener %s too", older.Ref(), e.Listener.Name),
					Why: "only the route that is created first is sure to get traffic", Fix: "give each a listener or a host name of its own",
					Related: related(rule.At(older.Object, ""), "it is here"),
				})
			}
		})
	},
}

var regexPrecedence = rule.Rule{
	ID:       "gateway/regex-precedence",
	Severity: rule.Warning,
	Doc: `A regular expression and a prefix both match some paths.

The specification leaves the winner open. Envoy Gateway and Cilium take the expression, Istio and an ALB the prefix, and Traefik the longer text. The prefix "/" goes last, except in an ALB.`,
	Run: func(p *rule.Pass) {
		reported := map[*model.Match]bool{}
		eachEntry(p, func(table *model.Table, e *model.Entry) {
			if e.Type != gatewayv1.PathMatchPathPrefix || e.Stem() == "" || e.Rule.Route.Kind != gvk.HTTPRoute.Kind {
				return
			}
			for _, other := range table.Alike(e) {
				overlaps := strings.HasPrefix(other.Start(), e.Stem()+"/") || other.MatchesPath(e.Stem(), table.Behaviour) || other.MatchesPath(e.Stem()+"/a", table.Behaviour)
				if overlaps && other.Rule != e.Rule && other.Rule.Route.Kind == gvk.HTTPRoute.Kind && table.Compete(e.Listener, other.Listener) && once(reported, other.Match) {
					p.Report(rule.Finding{
						At: at(other), Message: fmt.Sprintf("%s and the prefix %s match some of the same paths", other.Path.Value, e.Path.Value),
						Why: "which wins depends on the implementation", Fix: "keep them apart, or write both as regular expressions", Related: related(at(e), "the prefix is here"),
					})
				}
			}
		})
	},
}

var redirectLoop = rule.Rule{
	ID:       "gateway/redirect-loop",
	Severity: rule.Error,
	Doc: `A redirect to HTTPS also wins on the HTTPS listener.

A route that names no listener attaches to all that fit it. Cilium skips such a redirect by itself.`,
	Run: func(p *rule.Pass) {
		reported := map[*model.Rule]bool{}
		eachEntry(p, func(table *model.Table, e *model.Entry) {
			to, l := e.Rule.Redirect(), e.Listener
			if to == nil || table.Skips(e) || l.Protocol != gatewayv1.HTTPSProtocolType || to.Path != nil || ptr.Deref(to.Scheme, "") != "https" ||
				to.Hostname != nil && !hostname.Covers(string(*to.Hostname), e.Host) || to.Port != nil && *to.Port != l.Port && *to.Port != 443 {
				return
			}
			if winner, _ := beating(table, e); winner == nil && once(reported, e.Rule) {
				p.Report(rule.Finding{
					At: rule.At(e.Rule.Route.Object, e.Attachment.Path), Message: fmt.Sprintf("the redirect to HTTPS attaches to the HTTPS listener %s", l.Name),
					Why: "a request that no narrower rule takes is sent back to itself", Fix: "set sectionName to the HTTP listener", Related: related(l.At(""), "it is here"),
				})
			}
		})
	},
}
