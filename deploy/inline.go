package deploy

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/order"
)

// Inline returns a copy of a bundle that has the objects of its manifests in their
// place, for an export whose engine is then to download none. It needs no network.
//
// With Options.Vendor it opens every manifest, and adds an edge from each chart to
// the objects whose kinds it defines. Without, it opens only those at a Dir or an FS.
func Inline(ctx context.Context, b *corbel.Bundle, options Options) (*corbel.Bundle, error) {
	vendor := options.Vendor
	if err := validate(b); err != nil {
		return nil, err
	}
	store, err := artifact.Open(vendor)
	if err != nil {
		return nil, badInput(err)
	}
	inlined := *b
	inlined.Manifests, inlined.Objects = nil, slices.Clone(b.Objects)
	inlined.Edges, inlined.Retained = slices.Clone(b.Edges), slices.Clone(b.Retained)
	for _, manifest := range b.Manifests {
		if _, remote := manifest.Source.(corbel.URL); remote && vendor == "" {
			inlined.Manifests = append(inlined.Manifests, manifest)
			continue
		}
		items, err := loadManifest(ctx, store, manifest, b.Mirror)
		if err != nil {
			return nil, badInput(failure(manifest.Ref(), err))
		}
		standIn(&inlined, manifest, items)
	}
	if vendor != "" {
		items, err := openOffline(ctx, b, vendor)
		if err != nil {
			return nil, err
		}
		inlined.Edges = append(definitions(items, inlined.Objects), inlined.Edges...)
	}
	return &inlined, nil
}

// standIn adds a manifest's objects as a block, which takes its place in edges and retention.
func standIn(b *corbel.Bundle, manifest corbel.Manifest, items []*item) {
	block := manifest.Ref().String()
	for _, it := range items {
		b.Objects = append(b.Objects, corbel.Object{Unstructured: it.want(), Origin: corbel.Origin{Blocks: append(slices.Clone(manifest.Origin.Blocks), block)}})
	}
	rename := func(ref *corbel.Ref) {
		if *ref == manifest.Ref() {
			*ref = corbel.BlockRef(block)
		}
	}
	for i := range b.Edges {
		rename(&b.Edges[i].First)
		rename(&b.Edges[i].Then)
	}
	for i := range b.Retained {
		rename(&b.Retained[i].Of)
	}
}

func definitions(items []*item, objects []corbel.Object) (edges []corbel.Edge) {
	definers := map[schema.GroupKind]corbel.Ref{}
	for _, it := range items {
		if it.Release == nil || it.IsCNI() { // A CNI may need its own objects to become ready.
			continue
		}
		for _, kind := range it.Defines {
			definers[kind] = it.Ref
		}
		for _, content := range it.Objects {
			if kind, isCRD := order.DefinedBy(content); isCRD {
				definers[kind] = it.Ref
			}
		}
	}
	for _, object := range objects {
		if release, found := definers[object.Ref().GroupKind()]; found {
			edges = append(edges, corbel.Edge{First: release, Then: object.Ref(), Why: "it defines " + object.GetKind()})
		}
	}
	return edges
}
