package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/grow"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Options say what is known besides the bundle.
type Options struct {
	// Complete says that the bundle is the whole cluster, so that a Service or a
	// certificate that it lacks does not exist.
	Complete bool

	_ grow.Room
}

// A Router is a bundle's routes, indexed by host and path. It is safe for concurrent use.
type Router struct {
	in       *rule.Input
	gateways []*model.Gateway
	tables   map[*model.Gateway]*model.Table
	policies *model.Policies
	// charts name the releases whose values look like those of a route.
	charts []string
}

// NewRouter indexes a bundle, which must not change afterwards.
func NewRouter(b *corbel.Bundle, options Options) *Router {
	in := rule.NewInput(cmp.Or(b, &corbel.Bundle{}), rule.Context{Complete: options.Complete})
	return &Router{in: in, gateways: model.Of(in).Gateways, tables: model.Tables(in), policies: model.PoliciesOf(in), charts: routingCharts(in)}
}

func routingCharts(in *rule.Input) (names []string) {
	for _, release := range in.Releases() {
		routes := false
		tree.Walk(tree.Map(release.Values), func(steps []string, _ any) { routes = routes || slices.Contains(steps, "parentRefs") })
		if routes {
			names = append(names, release.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Request explains one request. It is [Router.Request] on a new router.
func Request(b *corbel.Bundle, q Query) (Answer, error) { return NewRouter(b, Options{}).Request(q) }

// Request explains a request. An error means that it could not: a request that
// finds no route has an answer.
func (r *Router) Request(q Query) (Answer, error) {
	request, err := q.parse()
	if err != nil {
		return Answer{}, err
	}
	var best []Answer
	for _, g := range r.gateways {
		if !q.allows(g) {
			continue
		}
		switch answer := r.through(g, request); {
		case len(best) == 0 || answer.depth() > best[0].depth():
			best = []Answer{answer}
		case answer.depth() == best[0].depth() && !slices.ContainsFunc(best, func(a Answer) bool { return a.Gateway == answer.Gateway }):
			best = append(best, answer)
		}
	}
	switch {
	case len(r.gateways) == 0:
		return Answer{}, errors.New("the input has no Gateway; add the files that define it")
	case len(best) == 0:
		return Answer{}, fmt.Errorf("there is no Gateway %s; the input has %s", q.Gateway, names(r.gateways, func(g *model.Gateway) string { return model.Name(g.Object) }))
	case len(best) == 1 || best[0].Route == "":
	case slices.ContainsFunc(best, func(a Answer) bool { return !a.endsLike(best[0]) }):
		return Answer{}, fmt.Errorf("several Gateways have a route for it; choose one of %s", names(best, func(a Answer) string { return a.Gateway }))
	default:
		others := names(best[1:], func(a Answer) string { return a.Gateway })
		best[0].Notes = append(best[0].Notes, fmt.Sprintf("The same rule takes it on %s, where other policies may hold.", others))
	}
	return best[0], nil
}

// endsLike reports whether two Gateways give a request to one rule, with one outcome.
func (a Answer) endsLike(other Answer) bool {
	return a.Kind == other.Kind && a.Route == other.Route && ptr.Equal(a.Rule, other.Rule) && a.Status == other.Status && a.Location == other.Location
}

// depth is how far a request got.
func (a Answer) depth() int {
	switch {
	case a.Listener == "" && a.Status == 0:
		return 0
	case a.Listener == "":
		return 1
	case a.Route == "" && len(a.Rivals) == 0:
		return 2
	case a.Route == "":
		return 3
	}
	return 4
}

func names[T any](items []T, name func(T) string) string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	return strings.Join(all, ", ")
}
