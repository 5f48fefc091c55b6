package deploy

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/helm"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// validate catches what only a bundle built by hand can get wrong.
func validate(b *corbel.Bundle) error {
	switch {
	case b == nil:
		return badInput(errors.New("the bundle is nil"))
	case slices.ContainsFunc(slices.Concat(b.Objects, b.Existing.Objects), func(o corbel.Object) bool { return o.Unstructured == nil }):
		return badInput(errors.New("an Object of the bundle has no content; set its Unstructured"))
	}
	return nil
}

// load turns a bundle into items, opening its charts and manifests if there is
// a store. The items share nothing with the bundle.
func load(ctx context.Context, b *corbel.Bundle, store artifact.Store) ([]*item, error) {
	b, err := plain.Bundle(b)
	if err != nil {
		return nil, badInput(err)
	}
	loaded := make([][]*item, len(b.Manifests)+len(b.Releases))
	var loaders []func() error
	for i, manifest := range b.Manifests {
		loaders = append(loaders, func() (err error) {
			loaded[i], err = loadManifest(ctx, store, manifest, b.Mirror)
			return failure(manifest.Ref(), err)
		})
	}
	for i, release := range b.Releases {
		loaders = append(loaders, func() (err error) {
			loaded[len(b.Manifests)+i], err = loadRelease(ctx, store, release, b.Mirror)
			return failure(release.Ref(), err)
		})
	}
	errs := []error{each(loaders, max(runtime.GOMAXPROCS(0), 4), func(load func() error) error { return load() })}
	items := slices.Concat(loaded...)
	for _, amendment := range b.Amendments {
		it := newItem(amendment.Ref(), amendment.Origin)
		it.amendment = &amendment
		items, errs = append(items, it), append(errs, failure(it.Ref, amendment.Validate()))
	}
	for _, stated := range b.Objects {
		content, err := tree.MapFrom(stated.Object)
		if stated.GetName() == "" {
			err = errors.New("it has no metadata.name, which apply needs")
		}
		it := newItem(stated.Ref(), stated.Origin)
		it.Objects = []*object{{Object: content}}
		items, errs = append(items, it), append(errs, failure(it.Ref, err))
	}
	return items, badInput(joinFailures(errs))
}

func loadManifest(ctx context.Context, store artifact.Store, manifest corbel.Manifest, mirror corbel.Mirror) ([]*item, error) {
	if store == nil {
		it := newItem(manifest.Ref(), manifest.Origin)
		it.Opaque = true
		return []*item{it}, nil
	}
	data, err := store.Manifest(ctx, manifest)
	if err != nil {
		return nil, err
	}
	contents, err := artifact.Objects(fmt.Sprint(manifest.Source), data)
	if err == nil && len(contents) == 0 {
		err = fmt.Errorf("%s holds no Kubernetes objects; correct the source", manifest.Source)
	}
	var items []*item
	for _, content := range contents {
		it := outOf(manifest.Ref(), manifest.Origin, &object{Object: content})
		it.Groups = append(it.Groups, manifest.Ref())
		podspec.Redirect(it.want(), mirror.Image, mirror.PullSecrets)
		items = append(items, it)
	}
	return items, err
}

func loadRelease(ctx context.Context, store artifact.Store, release corbel.Release, mirror corbel.Mirror) ([]*item, error) {
	it := newItem(release.Ref(), release.Origin)
	it.spec, it.Opaque = helm.Spec{Release: release, Mirror: mirror}, true
	it.Release = &it.spec.Release
	if store == nil {
		return []*item{it}, nil
	}
	var err error
	if it.spec.Files, err = store.Chart(ctx, release); err != nil {
		return nil, err
	}
	crds, err := it.spec.CRDs()
	items := []*item{it}
	for _, crd := range crds {
		if kind, isCRD := order.DefinedBy(crd); isCRD {
			it.Defines = append(it.Defines, kind)
		}
		items = append(items, outOf(release.Ref(), release.Origin, crd))
	}
	return items, err
}

// render fills in the releases whose objects are not known. A chart may insist
// on a CRD that another renders, so it goes round for as long as that helps.
func render(items []*item, targetOf func(*item) helm.Target) error {
	for waiting := slices.Clone(items); ; {
		waiting = slices.DeleteFunc(waiting, func(it *item) bool { return !it.Opaque })
		defined := definedAPIs(items)
		err := each(waiting, runtime.GOMAXPROCS(0), func(it *item) (err error) {
			target := targetOf(it)
			target.APIs = slices.Concat(target.APIs, defined)
			it.Objects, err = it.spec.Render(target)
			if it.Opaque = err != nil; err == nil || it.unfilled != nil {
				return nil //nolint:nilerr // The chart may insist on what is deferred.
			}
			return failure(it.Ref, reworded{it.hide(err.Error()), []error{err}})
		})
		if err == nil || !slices.ContainsFunc(waiting, func(it *item) bool { return !it.Opaque }) {
			return badInput(err)
		}
	}
}
