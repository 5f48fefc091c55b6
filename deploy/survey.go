package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/helm"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// survey learns all that can be known before a write: what the bundle holds,
// its order, and what the cluster has of it.
func (r *run) survey(ctx context.Context) error {
	store, err := artifact.Open(r.Vendor)
	if err := errors.Join(err, r.refuseUnknown(), r.connectPeers(ctx)); err != nil {
		return badInput(err)
	}
	if err := together(
		func() (err error) { r.items, err = load(ctx, r.bundle, store); return err },
		func() error { return r.meetCluster(ctx) },
	); err != nil {
		return err
	}
	if err := r.readReleases(ctx); err != nil {
		return err
	}
	r.normalize(scopesOf(r.conn.APIs, r.items))
	if r.items, err = mergeRepeated(r.items); err != nil {
		return err
	}
	if err := r.index(); err != nil {
		return badInput(err)
	}
	r.addReleaseNamespaces(ctx)
	served := func(kind schema.GroupKind) bool {
		_, served := r.conn.Find(kind.WithVersion(""))
		return served
	}
	if r.order, err = infer(r.items, r.bundle, served); err != nil {
		return badInput(err)
	}
	if err := r.confine(); err != nil {
		return badInput(err)
	}
	if err := r.readLive(ctx); err != nil {
		return err
	}
	if err := r.foresee(ctx, false); err != nil {
		return err
	}
	for _, it := range r.items {
		r.enter(it)
	}
	r.retainSupports()
	r.surveyAmendments(ctx)
	r.learn(secretsOf(r.items)...)
	return nil
}

func together(tasks ...func() error) error {
	return each(tasks, len(tasks), func(task func() error) error { return task() })
}

// meetCluster reads the APIs and the inventory, and makes sure of the cluster's name.
func (r *run) meetCluster(ctx context.Context) error {
	version, err := r.conn.Typed.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("reach the API server: %w", err)
	}
	r.kubernetes = version.GitVersion
	if err := r.conn.Refresh(); err != nil {
		return err
	}
	if r.store, err = inventory.Load(ctx, r.homeSecrets(), r.Owner); err != nil {
		return err
	}
	r.known, r.retainedBefore = map[corbel.Ref]inventory.Entry{}, map[corbel.Ref]string{}
	for _, entry := range r.store.Entries {
		// It may have been entered before its kind, and so its scope, was known.
		entry.Ref = r.placed(entry.Ref)
		r.known[entry.Ref] = entry
		maps.Copy(r.retainedBefore, entry.RetainParts)
	}
	return r.guardName(ctx)
}

// readReleases finds each release's objects: in the cluster if it is up to
// date, and otherwise by rendering it.
func (r *run) readReleases(ctx context.Context) error {
	releases := slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool { return it.Release == nil })
	if err := each(releases, mostRequests, func(it *item) error {
		it.spec.Namespace = cmp.Or(it.spec.Namespace, r.defaultNamespace())
		it.rename(it.spec.Ref())
		return failure(it.Ref, r.readHistory(ctx, it))
	}); err != nil {
		return err
	}
	if err := r.foresee(ctx, true); err != nil {
		return err
	}
	for _, it := range releases {
		if it.upToDate = it.history.Matches(it.spec, !r.NoHooks); it.upToDate {
			it.Objects, it.Opaque = it.installed, false
		}
	}
	return r.secrets().hideInError(render(r.items, r.target))
}

func (r *run) target(it *item) helm.Target {
	return helm.Target{Kubernetes: r.kubernetes, APIs: r.conn.Versions(), Conn: r.conn, Upgrade: it.history.EverDeployed()}
}

func (r *run) readHistory(ctx context.Context, it *item) (err error) {
	if it.history, err = helm.Read(ctx, r.conn, it.Ref); err == nil {
		it.installed, err = it.history.Objects()
	}
	return err
}

// definedAPIs lists what the items' CRDs serve, as a chart's Capabilities do.
func definedAPIs(items []*item) []string {
	var apis []string
	for _, it := range items {
		for _, content := range it.Objects {
			for _, kind := range servedBy(content) {
				apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
			}
		}
	}
	return apis
}

// servedBy returns what a CRD serves, and nothing for another object.
func servedBy(content *object) []schema.GroupVersionKind {
	kind, isCRD := order.DefinedBy(content)
	var kinds []schema.GroupVersionKind
	for _, version := range tree.As[[]any](content.Object, "spec", "versions") {
		if isCRD && tree.As[bool](version, "served") {
			kinds = append(kinds, kind.WithVersion(tree.As[string](version, "name")))
		}
	}
	return kinds
}

// index finds the item that brings each object, of which there must be one.
func (r *run) index() error {
	r.holder = map[corbel.Ref]*item{}
	var errs []error
	for _, it := range r.items {
		r.holder[it.Ref] = it
	}
	for _, it := range r.items {
		for _, content := range it.Objects {
			ref := kube.RefOf(content)
			if other := r.holder[ref]; other != nil && other != it {
				errs = append(errs, failure(ref, fmt.Errorf("both %s (from %s) and %s have it; give it one owner", other.Ref, other.source, it.Ref)))
			}
			r.holder[ref] = it
		}
	}
	return joinFailures(errs)
}

// addReleaseNamespaces makes the namespaces of releases that were read from
// files. Render has done so for its own.
func (r *run) addReleaseNamespaces(ctx context.Context) {
	for _, it := range r.items {
		ref := corbel.Ref{Kind: gvk.Namespace.Kind, Name: it.Ref.Namespace}
		if it.Release == nil || r.Namespace != "" || r.holder[ref] != nil {
			continue
		}
		// With no right to look, the install will tell whether it is there.
		live, err := r.conn.Get(ctx, ref, "v1")
		if _, ours := r.known[ref]; ours || err == nil && live == nil {
			namespace := newItem(ref, corbel.Origin{})
			namespace.Objects = []*object{{Object: tree.Map{"apiVersion": "v1", "kind": ref.Kind, "metadata": tree.Map{"name": ref.Name}}}}
			r.items, r.holder[ref] = append(r.items, namespace), namespace
		}
	}
}
