package corbel

import (
	"errors"

	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Block is one piece of a cluster: a plain struct that renders itself.
//
// In messages and in the bundle a block goes by its type and its Namespace and
// Name fields, as in "gateway.HTTPRoute shop/web". A block with a String
// method goes by that instead.
//
// A block that is made of others names them with [Declaration.Include]. Calling
// their Render methods would lose what they need and provide.
type Block interface {
	// Render adds the block's objects and releases to the scope. It must give
	// the same result every time. To report several mistakes, return them
	// joined, or as the aggregate of a field.ErrorList.
	Render(*Scope) error
}

// A Declarer is a block that needs something of other blocks, or has something
// to offer them.
type Declarer interface {
	Block
	// Declare runs before any block renders.
	Declare(*Declaration)
}

// Blocks is several blocks as one, as a function that describes a tenant may return.
// Each joins the cluster as if it were listed there.
type Blocks []Block

// Render is never called by a cluster, and fails.
func (Blocks) Render(*Scope) error {
	return errors.New("renders a corbel.Blocks, whose needs would be lost; give it to Declaration.Include in a Declare method")
}

// External describes a block that something else installs, such as Flux or a
// cloud's add-on. It adds nothing to install. Other blocks adapt to it as
// usual, and the checker sees it under [Bundle.Existing].
//
// It cannot adapt in turn. Whatever the others need of it must be stated in
// the block, or Render fails and lists what its owner has to change.
type External struct {
	// Block states what is installed. Values that it leaves out are unknown.
	Block Block
	// ManagedBy names what installs it, for messages.
	ManagedBy string

	_ grow.Room
}

// Render renders the wrapped block as existing.
func (e External) Render(s *Scope) error {
	outer := s.externalOwner
	defer func() { s.externalOwner = outer }()
	s.externalOwner = unwrap(e).externalOwner
	return renderWrapped(e.Block, s)
}

// WithNeeds adds needs to a block that does not declare them itself, such as
// a plain [Release]. They order it, and count in composition like any other.
type WithNeeds struct {
	Block Block
	// Requires must be met by other blocks, which are installed first.
	Requires []Need
	// Provides meets the needs of other blocks, which are installed after.
	Provides []Need
}

// Render renders the wrapped block.
func (w WithNeeds) Render(s *Scope) error { return renderWrapped(w.Block, s) }

func renderWrapped(block Block, s *Scope) error {
	if valid.IsNil(block) {
		return errors.New("wraps a nil block; remove it")
	}
	return block.Render(s)
}
