package corbel

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// merge folds together what several blocks rendered under one name.
func (o *output) merge(problems *Problems) {
	o.Objects = mergeSame(o.Objects, problems)
	o.Releases = mergeSame(o.Releases, problems)
	o.Manifests = mergeSame(o.Manifests, problems)
	o.NodeFiles = mergeSame(o.NodeFiles, problems)
	o.Amendments = mergeSame(o.Amendments, problems)
	o.Existing.Objects = mergeSame(o.Existing.Objects, problems)
	o.Existing.Releases = mergeSame(o.Existing.Releases, problems)

	// Objects can be shared, field by field. A release has one owner.
	for _, external := range o.Existing.Releases {
		for _, own := range o.Releases {
			if own.Ref() == external.Ref() {
				problems.add(own.Origin.Blocks[0], fmt.Errorf("installs %s, which the external %s describes; keep one of the two",
					own.Ref(), external.Origin.Blocks[0]))
			}
		}
	}
}

type mergeable[T any] interface {
	Ref() Ref
	// stated returns the fields that another block must not contradict.
	stated() (tree.Map, Origin)
	// merged adds what another block states, which does not conflict.
	merged(other T, origin Origin) T
}

func mergeSame[T mergeable[T]](items []T, problems *Problems) []T {
	sortByRef(items)
	var unique []T
	first := 0
	for i, item := range items {
		if i == 0 || item.Ref() != items[first].Ref() {
			unique, first = append(unique, item), i
			continue
		}
		for _, earlier := range items[first:i] {
			if reportConflicts(earlier, item, problems) {
				break
			}
		}
		last := &unique[len(unique)-1]
		_, kept := (*last).stated()
		_, added := item.stated()
		*last = (*last).merged(item, Origin{Blocks: slices.Compact(slices.Concat(kept.Blocks, added.Blocks))})
	}
	return unique
}

func reportConflicts[T mergeable[T]](earlier, later T, problems *Problems) (found bool) {
	left, leftOrigin := earlier.stated()
	right, rightOrigin := later.stated()
	ref := later.Ref()
	conflicts := tree.Conflicts(left, right)
	for _, c := range conflicts {
		field := Path(c.Path)
		problems.add(rightOrigin.Blocks[0], Problem{Field: field, Err: fmt.Errorf("is %s in %s, but %s sets it to %s; make the two agree",
			show(ref, field, c.Right), ref, leftOrigin.Blocks[0], show(ref, field, c.Left))})
	}
	return len(conflicts) > 0
}

func (o Object) stated() (tree.Map, Origin) { return o.Object, o.Origin }

func (o Object) merged(other Object, origin Origin) Object {
	return Object{Unstructured: &unstructured.Unstructured{Object: tree.Overlay(o.Object, other.Object)}, Origin: origin}
}

func (r Release) stated() (tree.Map, Origin) {
	return tree.Map{"Chart": r.Chart, "Version": r.Version, "Source": r.Source.String(), "Values": tree.Map(r.Values)}, r.Origin
}

func (r Release) merged(other Release, origin Origin) Release {
	r.Values, r.Origin = tree.Overlay(r.Values, other.Values), origin
	r.NeedsRestart = sortedSet(slices.Concat(r.NeedsRestart, other.NeedsRestart), Ref.Compare)
	return r
}

func (m Manifest) stated() (tree.Map, Origin) {
	return tree.Map{"Version": m.Version, "Source": m.Source.String()}, m.Origin
}

func (m Manifest) merged(_ Manifest, origin Origin) Manifest {
	m.Origin = origin
	return m
}

func (f NodeFile) stated() (tree.Map, Origin) {
	return tree.Map{"Mode": cmp.Or(f.Mode, 0o644).String(), "Content": f.Content}, f.Origin
}

func (f NodeFile) merged(_ NodeFile, origin Origin) NodeFile {
	f.Origin = origin
	return f
}
