package corefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrElsewhere means that the answer lies in something that the file does not hold.
var ErrElsewhere = errors.New("the Corefile leaves it to something else")

type elsewhere string

func (e elsewhere) Error() string { return string(e) }
func (elsewhere) Unwrap() error   { return ErrElsewhere }

// A server is a server block, with its snippets in place.
type server struct {
	keys    []word
	plugins []*statement
}

func serversOf(top []*statement) []server {
	snippets := map[string][]*statement{}
	expand := func(block []*statement) (plugins []*statement) {
		for _, s := range block {
			if snippet, found := snippets[s.last().text]; found && s.name() == "import" {
				plugins = append(plugins, snippet...)
			} else {
				plugins = append(plugins, s)
			}
		}
		// A snippet that is imported twice over adds nothing.
		seen := map[*statement]bool{}
		return slices.DeleteFunc(plugins, func(s *statement) (repeated bool) {
			repeated, seen[s] = seen[s], true
			return repeated
		})
	}
	var servers []server
	for i, s := range top {
		switch name, isSnippet := strings.CutPrefix(s.name(), "("); {
		case isSnippet:
			snippets[strings.TrimSuffix(name, ")")] = expand(s.block)
		case s.name() == "import":
		case s.opening == nil: // A file of one server needs no braces.
			return append(servers, server{s.words, expand(top[i+1:])})
		default:
			servers = append(servers, server{s.words, expand(s.block)})
		}
	}
	return servers
}

func find(list []*statement, name string) *statement {
	for _, s := range slices.Backward(list) { // Of a repeated option, the last counts.
		if s.name() == name {
			return s
		}
	}
	return nil
}

// address splits a key such as "dns://Example.org.:53," into its zone and its listener. The root zone is "".
func address(key string) (zone, listener string) {
	scheme, rest, found := strings.Cut(strings.ToLower(strings.TrimSuffix(key, ",")), "://")
	if !found {
		scheme, rest = "dns", scheme
	}
	zone, port, _ := strings.Cut(rest, ":")
	return strings.TrimSuffix(zone, "."), scheme + ":" + cmp.Or(port, "53")
}

func zoneOf(w word) string {
	zone, _ := address(w.text)
	return zone
}

func indexOf(words []word, zone string) int {
	return slices.IndexFunc(words, func(w word) bool { return zoneOf(w) == zone })
}

// A stanza is the kubernetes plugin of one server.
type stanza struct {
	*statement
	server server
}

// stanzasFor returns the kubernetes plugins that a query in the zone comes to.
func stanzasFor(text, zone string) ([]stanza, error) {
	top, err := parse(text)
	if err != nil {
		return nil, err
	}
	servers := serversOf(top)
	// On each listener, the server with the longest zone above the name takes the query.
	takers, lengths := map[string]int{}, map[string]int{}
	for i, s := range servers {
		for _, key := range s.keys {
			own, listener := address(key.text)
			if (own == "" || strings.HasSuffix("."+zone, "."+own)) && len(own) >= lengths[listener] {
				takers[listener], lengths[listener] = i, len(own)
			}
		}
	}
	var stanzas []stanza
	var passedOver, rival *server
	for i, s := range servers {
		plugin := find(s.plugins, "kubernetes")
		takes := slices.ContainsFunc(s.keys, func(key word) bool {
			_, listener := address(key.text)
			taker, taken := takers[listener]
			return taken && taker == i
		})
		switch old := find(s.plugins, "multicluster"); {
		case takes && old != nil:
			return nil, elsewhere(fmt.Sprintf("line %d: the separate multicluster plugin, of a custom build, answers for imports; remove it first", old.words[0].line))
		case takes && plugin != nil:
			if !slices.ContainsFunc(stanzas, func(other stanza) bool { return other.statement == plugin }) {
				stanzas = append(stanzas, stanza{plugin, s})
			}
		case takes && !slices.ContainsFunc(s.keys, func(key word) bool { return zoneOf(key) == "" }):
			rival = &s
		case plugin != nil:
			passedOver = &s
		}
	}
	switch {
	case len(stanzas) > 0:
		return stanzas, nil
	case rival != nil:
		return nil, elsewhere(fmt.Sprintf("line %d: this server takes %s, and has no kubernetes plugin; remove it, or choose another zone", rival.keys[0].line, zone))
	case passedOver != nil:
		return nil, fmt.Errorf("line %d: the server with the kubernetes plugin gets no query for %s; add that to its zones", passedOver.keys[0].line, zone)
	}
	return nil, elsewhere("no server has the kubernetes plugin; name the file that does")
}
