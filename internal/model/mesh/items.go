package mesh

import (
	"fmt"
	"iter"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Items yields those of a list in a node, each with its path. At is the node's own path.
func Items(node any, at, list corbel.Path) iter.Seq2[corbel.Path, any] {
	return func(yield func(corbel.Path, any) bool) {
		prefix := list
		if at != "" {
			prefix = at + "." + list
		}
		for i, item := range tree.As[[]any](node, tree.Split(list)...) {
			if !yield(corbel.Path(fmt.Sprintf("%s[%d]", prefix, i)), item) {
				return
			}
		}
	}
}
