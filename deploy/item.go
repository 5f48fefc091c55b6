package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/helm"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/ready"
	"github.com/corbel-sdk/corbel/internal/tree"
)

type object = unstructured.Unstructured

// An item is one step: an object, a release or an amendment.
type item struct {
	order.Item
	node order.Node
	// source says where it was written, for a message.
	source string
	// entry is what the inventory will say of it.
	entry  inventory.Entry
	change Change
	// live holds what the cluster has of Objects.
	live map[corbel.Ref]*object
	// idle objects need no write and no entry.
	idle bool
	// autoscaled workloads have an autoscaler in the bundle.
	autoscaled bool
	// done is set once it has been written, even if it then fails to become ready.
	done bool
	// verdict is the worst of the objects that have been awaited.
	verdict ready.Verdict
	awaited map[*object]bool

	slots []*slot
	// unfilled is why the slots are not all filled.
	unfilled error
	// brief are those of their values that are too short to mask everywhere.
	brief []string
	// onceDeferred are the fields that the last apply filled in.
	onceDeferred []corbel.Path

	// These are for an amendment, which has no Objects.
	amendment *corbel.Amendment
	edit      edit
	// objection is why the edit cannot be made.
	objection error
	// amended is the way back from what has really been written.
	amended *inventory.Amended

	// These are for a release.
	spec    helm.Spec
	history helm.History
	// installed are the objects of the revision in the cluster.
	installed []*object
	upToDate  bool
}

func (it *item) isObject() bool { return it.Release == nil && it.amendment == nil }

// want and have are an object item's two sides.
func (it *item) want() *object { return it.Objects[0] }
func (it *item) have() *object { return it.live[it.Ref] }

func newItem(ref corbel.Ref, origin corbel.Origin) *item {
	it := &item{Item: order.Item{Ref: ref}, live: map[corbel.Ref]*object{}, awaited: map[*object]bool{}}
	it.source = cmp.Or(origin.Position("").String(), strings.Join(origin.Blocks, " and "), "the bundle")
	for _, block := range origin.Blocks {
		it.Groups = append(it.Groups, corbel.BlockRef(block))
	}
	return it
}

// outOf makes an item of an object that a manifest or a chart's crds folder holds.
func outOf(container corbel.Ref, origin corbel.Origin, content *object) *item {
	it := newItem(kube.RefOf(content), origin)
	it.Objects, it.source, it.entry.From = []*object{content}, container.String(), container
	return it
}

// mergeRepeated folds together objects that are stated twice and agree.
func mergeRepeated(items []*item) ([]*item, error) {
	first := map[corbel.Ref]*item{}
	var errs []error
	items = slices.DeleteFunc(items, func(it *item) bool {
		earlier := first[it.Ref]
		if earlier == nil {
			first[it.Ref] = it
			return false
		}
		if !it.isObject() || it.Opaque {
			errs = append(errs, failure(it.Ref, fmt.Errorf("both %s and %s have it; keep one", earlier.source, it.source)))
		} else if conflicts := tree.Conflicts(earlier.want().Object, it.want().Object); len(conflicts) > 0 {
			errs = append(errs, failure(it.Ref, fmt.Errorf("%s and %s disagree on %s; keep one", earlier.source, it.source, conflicts[0].Path)))
		} else {
			earlier.want().Object = tree.Overlay(earlier.want().Object, it.want().Object)
			earlier.Groups = append(earlier.Groups, it.Groups...)
		}
		return true
	})
	return items, badInput(joinFailures(errs))
}

func infer(items []*item, b *corbel.Bundle, served func(schema.GroupKind) bool) (*order.Order, error) {
	nodes := make([]order.Item, len(items))
	for i, it := range items {
		it.node, nodes[i] = order.Node(i), it.Item
	}
	return order.Infer(nodes, b, served)
}

// byRank returns the items in an order in which they could be applied one by one.
func byRank(items []*item, o *order.Order) []*item {
	return slices.SortedStableFunc(slices.Values(items), func(a, b *item) int {
		return cmp.Or(cmp.Compare(o.Rank(a.node), o.Rank(b.node)), a.Ref.Compare(b.Ref))
	})
}
