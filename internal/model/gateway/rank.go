package gateway

import (
	"cmp"
	"slices"

	"github.com/corbel-sdk/corbel/internal/hostname"
)

// A criterion scores an entry, and the higher wins. What completes "the winner has".
type criterion struct {
	what  string
	score func(*Entry) int
}

var (
	byHost       = criterion{"a narrower host name", func(e *Entry) int { return hostname.Specificity(e.Host) }}
	byExact      = criterion{"an exact path", func(e *Entry) int { return count(e.Type == exact) }}
	byMethod     = criterion{"a method", func(e *Entry) int { return count(e.Method != "") }}
	byHeaders    = criterion{"more headers", func(e *Entry) int { return len(e.Headers) }}
	byQuery      = criterion{"more query parameters", func(e *Entry) int { return len(e.Query) }}
	regexFirst   = criterion{"a regular expression, which goes before a prefix here", func(e *Entry) int { return count(e.Type == regex) }}
	prefixFirst  = criterion{"a prefix, which goes before a regular expression here", func(e *Entry) int { return count(e.Type == prefix) }}
	catchAllLast = criterion{"a condition, and what matches everything goes last here", func(e *Entry) int {
		anyPath := e.Type == prefix && e.Stem() == "" || e.Type == regex && e.Path.Value == ".*"
		return count(!anyPath || e.Method != "" || len(e.Headers)+len(e.Query) > 0)
	}}
	byLength = criterion{"a longer path", func(e *Entry) int { return len(e.Path.Value) }}
	// byStem leaves out the slash at the end of a prefix.
	byStem = criterion{byLength.what, func(e *Entry) int { return len(e.Path.Value) - count(e.Type == prefix && e.Stem() != e.Path.Value) }}

	envoyOrder = []criterion{
		byHost, byExact, regexFirst, byLength,
		{"more headers, among which a method counts here", func(e *Entry) int { return len(e.Headers) + count(e.Method != "") }},
		{"more exact headers", func(e *Entry) int { return exactOnes(e.Headers) + count(e.Method != "") }},
		byQuery, {"more exact query parameters", func(e *Entry) int { return exactOnes(e.Query) }},
	}
	forGRPC = []criterion{
		byHost, {"a longer service", func(e *Entry) int { return e.service }}, {"a longer method", func(e *Entry) int { return e.call }}, byHeaders,
	}
)

// ordered is the specification's order, around an implementation's own for paths.
func ordered(paths ...criterion) []criterion {
	return slices.Concat([]criterion{byHost}, paths, []criterion{byMethod, byHeaders, byQuery})
}

// traefikPriority adds up what the specification compares in turn, so a long
// path outweighs a narrow host, and a method nine characters of path.
func traefikPriority(e *Entry) int {
	path := 10_000 + 100*len(e.Path.Value)
	switch {
	case e.Type == exact:
		path = 100_000
	case e.Type == prefix && e.Path.Value == "/":
		path = 1
	}
	return path + 1000*count(e.Method != "") + 100*len(e.Headers) + 10*len(e.Query) + e.longestHost + len(e.Rule.Route.Rules) - e.Rule.Index
}

// A Tie is what decides between matches that are alike.
type Tie int

// The ties.
const (
	NoTie Tie = iota
	// TieByOrder is between rules of one route.
	TieByOrder
	// TieByAge is between routes whose ages are known.
	TieByAge
	// TieByCreation goes to whichever route is created first. The name stands in for that.
	TieByCreation
	// TieByChance goes to either.
	TieByChance
)

// Compare is negative if a wins. Why says what the winner has over the other.
func (b Behaviour) Compare(x, y *Entry) (order int, why string, tie Tie) {
	first, second, criteria := x.Rule.Route, y.Rule.Route, b.criteria
	switch {
	case !first.IsHTTP():
		criteria = []criterion{byHost}
	case first.Kind == "GRPCRoute" && second.Kind == first.Kind:
		criteria = forGRPC
	}
	for _, c := range criteria {
		if order := cmp.Compare(c.score(y), c.score(x)); order != 0 {
			return order, "the winner has " + c.what, NoTie
		}
	}
	order = cmp.Or(cmp.Compare(first.age, second.age), cmp.Compare(x.Rule.Index, y.Rule.Index))
	switch {
	case b.Ageless && x.Rule != y.Rule:
		return order, "the two have one priority, so either may win", TieByChance
	case first == second:
		return order, "the winner comes earlier in the route", TieByOrder
	case compareCreation(first.Object, second.Object) != 0:
		return order, "the winner's route is older", TieByAge
	}
	return order, "the two are alike, and the route that is created first wins", TieByCreation
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func exactOnes(params []Param) int {
	return len(slices.DeleteFunc(slices.Clone(params), func(p Param) bool { return p.IsRegex }))
}
