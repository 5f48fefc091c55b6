package gateway

import (
	"iter"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/hostname"
)

// An Entry is a match under one host name on one listener.
type Entry struct {
	*Match
	Host string
	// Listener is nil for a route that its parent refuses.
	Listener   *Listener
	Attachment *Attachment
	// longestHost is among those of the route on the listener.
	longestHost int
}

// A Table is the entries of a Gateway, indexed by host and path.
type Table struct {
	Behaviour
	Entries []*Entry
	hosts   map[string]*paths
}

type paths struct {
	exact, prefix map[string][]*Entry
	regex         []*Entry
	listeners     map[*Listener]bool
}

type tables map[*Gateway]*Table

// Tables returns the table of each Gateway. Those that share their ports have one between them.
func Tables(in *rule.Input) map[*Gateway]*Table {
	return rule.Shared(in, func(in *rule.Input) tables {
		all, shared := tables{}, map[*Class]*Table{}
		for _, g := range Of(in).Gateways {
			all[g] = &Table{Behaviour: g.Implementation.Behaviour(), hosts: map[string]*paths{}}
			if earlier := shared[g.Class]; earlier != nil && all[g].Shared {
				all[g] = earlier
			}
			shared[g.Class] = all[g]
		}
		for _, route := range Of(in).Routes {
			for _, a := range route.Parents {
				if a.Owner != nil && a.Owner.Gateway != nil {
					all[a.Owner.Gateway].addRoute(route, a)
				}
			}
		}
		return all
	})
}

func (t *Table) addRoute(route *Route, a *Attachment) {
	listeners := a.Listeners
	if a.Refused != "" {
		listeners = []*Listener{nil}
	}
	for _, l := range listeners {
		hosts := route.HostsOn(&Listener{})
		if l != nil {
			hosts = route.HostsOn(l)
		}
		longest := len(slices.MaxFunc(hosts, func(a, b string) int { return len(a) - len(b) }))
		for _, host := range hosts {
			for _, r := range route.Rules {
				for _, m := range r.Conditions {
					t.add(&Entry{Match: m, Host: host, Listener: l, Attachment: a, longestHost: longest})
				}
			}
		}
	}
}

func (t *Table) add(e *Entry) {
	at := t.hosts[hostname.Key(e.Host)]
	if at == nil {
		at = &paths{exact: map[string][]*Entry{}, prefix: map[string][]*Entry{}, listeners: map[*Listener]bool{}}
		t.hosts[hostname.Key(e.Host)] = at
	}
	t.Entries, at.listeners[e.Listener] = append(t.Entries, e), true
	switch e.Type {
	case exact:
		at.exact[e.Path.Value] = append(at.exact[e.Path.Value], e)
	case regex:
		at.regex = append(at.regex, e)
	default:
		at.prefix[e.Stem()] = append(at.prefix[e.Stem()], e)
	}
}

// Lookup yields the entries whose host and path match, on any listener.
func (t *Table) Lookup(host, path string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for key := range hostname.Keys(host) {
			at := t.hosts[key]
			if at == nil {
				continue
			}
			found := slices.Clone(at.exact[path])
			for end := len(path); end >= 0; end = strings.LastIndexByte(path[:end], '/') {
				found = append(found, at.prefix[path[:end]]...)
			}
			for _, e := range at.regex {
				if e.Path.matches(path, t.Behaviour) {
					found = append(found, e)
				}
			}
			if slices.ContainsFunc(found, func(e *Entry) bool { return !yield(e) }) {
				return
			}
		}
	}
}

// Alike returns the regular expressions under the same host name as an entry.
func (t *Table) Alike(e *Entry) []*Entry { return t.hosts[hostname.Key(e.Host)].regex }

// NarrowestHost returns the key of the narrowest name that covers a host and has routes on a listener.
func (t *Table) NarrowestHost(l *Listener, host string) string {
	for key := range hostname.Keys(host) {
		if at := t.hosts[key]; at != nil && at.listeners[l] {
			return key
		}
	}
	return ""
}

// ListenerFor returns the narrowest valid listener for a host, or nil.
func (g *Gateway) ListenerFor(protocol gatewayv1.ProtocolType, port int32, host string) (best *Listener) {
	for _, l := range g.Listeners {
		fits := l.Refused == "" && l.Protocol == protocol && l.Port == port && hostname.Covers(l.Host, host)
		if fits && (best == nil || hostname.Specificity(l.Host) > hostname.Specificity(best.Host)) {
			best = l
		}
	}
	return best
}
