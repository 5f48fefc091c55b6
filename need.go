package corbel

import "reflect"

// A Need is something that one block asks for and another provides. Any type
// can be one; package need has those that the built-in blocks share.
//
// A need is met by an equal value of the same type. To match more loosely, by
// a minimum version for instance, implement [Matcher].
type Need interface {
	// Need describes it in words that follow "needs", such as "a load balancer".
	Need() string
}

// A Matcher is a need that decides for itself which offers meet it.
type Matcher interface {
	Need
	// MetBy is asked about each offer that has the need's own type.
	MetBy(offer Need) bool
}

// A Hinter is a need that can say what provides it, for the error when nothing does.
type Hinter interface {
	Need
	// Hint names blocks in words that follow "add", such as "a cilium.Install". It may be empty.
	Hint() string
}

func meets(offer, need Need) bool {
	if matcher, ok := need.(Matcher); ok {
		return reflect.TypeOf(offer) == reflect.TypeOf(need) && matcher.MetBy(offer)
	}
	return reflect.DeepEqual(offer, need)
}

// A Declaration collects what one block needs and provides. A provider is
// installed before the blocks that need it.
type Declaration struct {
	facts    Facts
	external bool
	demands  []demand
	offers   []Need
	includes []Block
}

type demand struct {
	need     Need
	required bool
	fallback Block
}

// Facts returns what the cluster states about itself.
func (d *Declaration) Facts() Facts { return d.facts.clone() }

// External reports whether something else installs the block. See [External].
func (d *Declaration) External() bool { return d.external }

// Require declares a need that must be met, by another block or by
// [Cluster.Provided].
func (d *Declaration) Require(need Need) {
	d.demands = append(d.demands, demand{need: need, required: true})
}

// RequireOr is Require with a way out: if nothing provides a need of that
// type, fallback joins the cluster, once however many blocks ask.
func (d *Declaration) RequireOr(need Need, fallback Block) {
	d.demands = append(d.demands, demand{need: need, required: true, fallback: fallback})
}

// Want declares a need that other blocks should adapt to if they can. Leaving
// it unmet is no error.
func (d *Declaration) Want(need Need) {
	d.demands = append(d.demands, demand{need: need})
}

// Provide declares a need that the block meets.
func (d *Declaration) Provide(need Need) {
	d.offers = append(d.offers, need)
}

// Include has more blocks join the cluster, each with its own needs and offers. Where their
// own needs allow, they are installed after what this block needs, and before what needs it.
func (d *Declaration) Include(blocks ...Block) {
	d.includes = append(d.includes, blocks...)
}

// Declared is a need together with who declared it.
type Declared[N Need] struct {
	Need N
	// By is a block's name, or "Cluster.Provided".
	By string
}

// Because returns the cause of a value that answers this declaration.
func (d Declared[N]) Because(why string) Cause { return Cause{By: d.By, Why: why} }

// Demands returns the needs of type N that other blocks require or want, whether or not
// this block meets them. They are in the order of the blocks' names, with fallbacks last.
func Demands[N Need](s *Scope) []Declared[N] { return declaredAs[N](s.market.demands, s.block) }

// Offers returns the needs of type N that the cluster and then other blocks provide,
// whether or not they meet a need of this block's.
func Offers[N Need](s *Scope) []Declared[N] { return declaredAs[N](s.market.offers, s.block) }

func declaredAs[N Need](byType map[reflect.Type][]Declared[Need], except string) []Declared[N] {
	var found []Declared[N]
	for _, d := range byType[reflect.TypeFor[N]()] {
		if need, ok := d.Need.(N); ok && d.By != except {
			found = append(found, Declared[N]{Need: need, By: d.By})
		}
	}
	return found
}
