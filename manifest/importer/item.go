package importer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An item is an object, a release or a manifest of the input.
type item struct {
	ref    corbel.Ref
	origin corbel.Origin
	// One of these three is set.
	object   tree.Map
	release  *corbel.Release
	manifest *corbel.Manifest

	state state
	raw   corbel.Block
	typed *proposal
}

type state int

const (
	installed  state = iota
	implied          // another item's typed block renders it
	external         // the input does not install it either
	incomplete       // it lacks a value, so the program describes it and does not install it
	unfinished       // it cannot render, so the program has it outside the cluster
	omitted          // the program does not have it
)

// content is an object, or a release's values.
func (it *item) content() tree.Map {
	if it.release != nil {
		return it.release.Values
	}
	return it.object
}

func (it *item) is(kind schema.GroupKind) bool { return it.object != nil && it.ref.GroupKind() == kind }

// blocks returns what stands for the item in the cluster.
func (it *item) blocks() []corbel.Block {
	switch {
	case it.typed != nil && it.typed.items[0] == it:
		return it.typed.blocks()
	case it.typed != nil, it.state == implied, it.state == unfinished, it.state == omitted:
		return nil
	case it.state == installed, gvk.IsConfigFile(it.ref.GroupKind()):
		return []corbel.Block{it.raw}
	}
	return []corbel.Block{corbel.External{Block: it.raw}}
}

func (j *job) collect() {
	for _, m := range j.in.Manifests {
		j.add(&item{ref: m.Ref(), origin: m.Origin, manifest: &corbel.Manifest{Name: m.Name, Version: m.Version, Source: m.Source}})
	}
	for i, r := range slices.Concat(j.in.Releases, j.in.Existing.Releases) {
		it := &item{ref: r.Ref(), origin: r.Origin, release: &r}
		if i >= len(j.in.Releases) && !j.isGenerated(r.Origin) {
			it.state = external
		}
		r.Origin, r.Values = corbel.Origin{}, copyOf(r.Values)
		j.add(it)
	}
	var engines []*item
	for i, o := range slices.Concat(j.in.Objects, j.in.Existing.Objects) {
		it := &item{ref: o.Ref(), origin: o.Origin, object: copyOf(o.Object)}
		switch {
		case i < len(j.in.Objects):
		case isEngines(it.ref):
			engines = append(engines, it)
			continue
		case !j.isGenerated(o.Origin) || it.is(gvk.Node) || gvk.IsConfigFile(it.ref.GroupKind()):
			it.state = external
		}
		dropServerFields(it)
		j.add(it)
	}
	j.replaceEngines(engines)
	for _, unknown := range j.in.Unknown {
		if j.options.WithSecrets && unknown.Path == "valuesFrom" {
			continue // The reader has these values, and marks them only so that they stay in their Secret.
		}
		if it := j.byRef[unknown.Of]; it != nil && (it.state == installed || it.state == incomplete) {
			it.state = incomplete
			what := cmp.Or(string(unknown.Path), "part of it")
			j.toDo(it, unknown.Path, "%s is unknown (%s); %s", what, unknown.Why, it.remedy())
		}
	}
}

func (it *item) remedy() string {
	if it.manifest != nil {
		return "give it a Source that is plain YAML, then move it into the cluster"
	}
	return "supply it, then take the block out of corbel.External"
}

func (j *job) add(it *item) {
	if earlier := j.byRef[it.ref]; earlier != nil {
		if _, differs := firstDifference(earlier.content(), it.content()); differs && (it.state == installed || earlier.state == external) {
			j.toDo(it, "", "the input states it twice, differently; the program has the first, so add what it needs of this one")
		}
		return
	}
	j.items, j.byRef[it.ref] = append(j.items, it), it
}

// dropServerFields takes out what "kubectl get" adds. The last applied configuration may repeat a Secret's data.
func dropServerFields(it *item) {
	if it.state == installed { // The status of a Node is a fact.
		delete(it.object, "status")
	}
	for _, key := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
		remove(it.object, "metadata", key)
	}
	remove(it.object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
}

// installs returns the items that the program installs and that pass a test.
func (j *job) installs(test func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(j.items), func(it *item) bool { return it.state != installed || !test(it) })
}
