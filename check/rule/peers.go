package rule

import (
	"reflect"
	"slices"
	"sync"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/parallel"
)

// Peers are the bundles of several clusters, indexed once for all the inputs that are checked among them.
type Peers struct {
	inputs  func() []*Input
	indexes sync.Map
}

// NewPeers takes each bundle once, and ignores nil. Complete is as in [Context].
func NewPeers(bundles []*corbel.Bundle, complete bool) *Peers {
	return &Peers{inputs: sync.OnceValue(func() (inputs []*Input) {
		seen := map[*corbel.Bundle]bool{nil: true}
		for _, b := range bundles {
			if !seen[b] {
				seen[b], inputs = true, append(inputs, NewInput(b, Context{Complete: complete}))
			}
		}
		return inputs
	})}
}

// HasPeers reports whether other clusters are known.
func (in *Input) HasPeers() bool {
	return in.context.Peers != nil && slices.ContainsFunc(in.context.Peers.inputs(), func(peer *Input) bool { return peer.bundle != in.context.Self })
}

// PeersBy returns the other clusters that have a key that the input seeks, such
// as its mesh's ID. Keys is called once for each cluster, so that a fleet's check
// stays linear. Indexes are told apart by Key, so give each a type of its own.
func PeersBy[Key comparable](in *Input, keys func(*Input) (has, seeks []Key)) []*Input {
	if !in.HasPeers() {
		return nil
	}
	_, seeks := keys(in)
	if len(seeks) == 0 {
		return nil
	}
	inputs := in.context.Peers.inputs()
	once, _ := in.context.Peers.indexes.LoadOrStore(reflect.TypeFor[Key](), sync.OnceValue(func() map[Key][]int {
		held := make([][]Key, len(inputs))
		parallel.Each(len(inputs), func(i int) { held[i], _ = keys(inputs[i]) })
		index := map[Key][]int{}
		for i, has := range held {
			for _, key := range has {
				index[key] = append(index[key], i)
			}
		}
		return index
	}))
	var found []int
	for _, key := range seeks {
		found = append(found, once.(func() map[Key][]int)()[key]...) //nolint:forcetypeassert // The key is this very type.
	}
	slices.Sort(found)
	var peers []*Input
	for _, i := range slices.Compact(found) {
		if inputs[i].bundle != in.context.Self {
			peers = append(peers, inputs[i])
		}
	}
	return peers
}

// Peers returns all the other clusters. A rule that asks for each cluster of a large fleet does better with [PeersBy].
func (in *Input) Peers() []*Input {
	if in.context.Peers == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(in.context.Peers.inputs()), func(peer *Input) bool { return peer.bundle == in.context.Self })
}
