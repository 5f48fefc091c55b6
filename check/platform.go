package check

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// onPlatform returns the bundle with the platform's content as existing, and which of that whole is the bundle's own.
func onPlatform(b, platform *corbel.Bundle) (whole *corbel.Bundle, own map[corbel.Ref]bool) {
	if platform == nil {
		return b, nil
	}
	b, _ = plain.Bundle(b) // As in rule.NewInput, but before labels are read.
	platform, _ = plain.Bundle(platform)
	joined := *b
	own, objects := refsOf(b), slices.Concat(platform.Objects, platform.Existing.Objects)
	joined.Objects = withPlatformLabels(b.Objects, objects)
	joined.Existing.Objects = append(without(own, objects), withPlatformLabels(b.Existing.Objects, objects)...)
	joined.Existing.Releases = append(without(own, slices.Concat(platform.Releases, platform.Existing.Releases)), b.Existing.Releases...)
	joined.Unknown = slices.Concat(platform.Unknown, b.Unknown)
	joined.Deferred = slices.Concat(platform.Deferred, b.Deferred)
	joined.Flows = slices.Concat(platform.Flows, b.Flows)
	joined.Facts.Kubernetes = cmp.Or(platform.Facts.Kubernetes, b.Facts.Kubernetes)
	joined.Facts.Distribution = cmp.Or(platform.Facts.Distribution, b.Facts.Distribution)
	if !reflect.ValueOf(platform.Facts.Network).IsZero() {
		joined.Facts.Network = platform.Facts.Network
	}
	if len(platform.Facts.NodePools) > 0 {
		joined.Facts.NodePools = platform.Facts.NodePools
	}
	return &joined, own
}

// without leaves out what the bundle has its own version of.
func without[T interface{ Ref() corbel.Ref }](own map[corbel.Ref]bool, items []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return own[item.Ref()] })
}

// withPlatformLabels keeps the platform's labels on a Namespace that both
// define, as server-side apply does. They decide which pods are in the mesh.
func withPlatformLabels(objects, platform []corbel.Object) []corbel.Object {
	labels := map[corbel.Ref]tree.Map{}
	for _, object := range platform {
		if ref := object.Ref(); ref.GroupKind() == gvk.Namespace {
			labels[ref] = tree.As[tree.Map](object.Object, "metadata", "labels")
		}
	}
	objects = slices.Clone(objects)
	for i, object := range objects {
		if theirs := labels[object.Ref()]; theirs != nil {
			objects[i].Unstructured = &unstructured.Unstructured{Object: tree.Overlay(tree.Map{"metadata": tree.Map{"labels": theirs}}, object.Object)}
		}
	}
	return objects
}

func refsOf(b *corbel.Bundle) map[corbel.Ref]bool {
	own := map[corbel.Ref]bool{}
	for _, object := range slices.Concat(b.Objects, b.Existing.Objects) {
		own[object.Ref()] = true
	}
	for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
		own[release.Ref()] = true
	}
	return own
}

// involving keeps the findings in which something of the bundle's takes part.
func involving(own map[corbel.Ref]bool, findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return !own[f.At.Ref] && !slices.ContainsFunc(f.Related, func(r rule.Related) bool { return own[r.Ref] })
	})
}
