// Package storage joins an input's classes, volumes, claims and snapshots to each other, and to the pods that use them.
package storage

import (
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
)

// A Model is an input's storage. Its lists hold everything. Its links go only to
// what the input defines once, since overlays and patches define one name in several ways.
type Model struct {
	Classes         []*Class
	Attributes      []*Attributes
	Volumes         []*Volume
	Claims          []*Claim
	SnapshotClasses []*SnapshotClass
	Snapshots       []*Snapshot
	// Default is the class of a claim that names none, if there is exactly one.
	Default *Class

	classes         index[string, Class]
	attributes      index[string, Attributes]
	volumes         index[string, Volume]
	claims          index[corbel.Ref, Claim]
	snapshotClasses index[string, SnapshotClass]
	snapshots       index[corbel.Ref, Snapshot]
}

// Of returns the model.
func Of(in *rule.Input) *Model {
	return rule.Shared(in, func(in *rule.Input) *Model {
		m := &Model{}
		m.readClasses(in)
		m.readVolumes(in)
		m.readClaims(in)
		m.readSnapshots(in)
		return m
	})
}

// HasClass reports whether the input defines a StorageClass, once or more.
func (m *Model) HasClass(name string) bool { return len(m.classes[name]) > 0 }

// HasAttributes reports whether the input defines a VolumeAttributesClass.
func (m *Model) HasAttributes(name string) bool { return len(m.attributes[name]) > 0 }

// HasSnapshotClass reports whether the input defines a VolumeSnapshotClass.
func (m *Model) HasSnapshotClass(name string) bool { return len(m.snapshotClasses[name]) > 0 }

// Claim returns the claim of a name, or nil.
func (m *Model) Claim(ref corbel.Ref) *Claim { return m.claims.only(ref) }

// Snapshot returns the snapshot of a name, or nil.
func (m *Model) Snapshot(ref corbel.Ref) *Snapshot { return m.snapshots.only(ref) }

// Volume returns the volume of a name, or nil.
func (m *Model) Volume(name string) *Volume { return m.volumes.only(name) }

type index[K comparable, V any] map[K][]*V

func (i *index[K, V]) add(key K, value *V) {
	if *i == nil {
		*i = index[K, V]{}
	}
	(*i)[key] = append((*i)[key], value)
}

func (i index[K, V]) only(key K) *V {
	if len(i[key]) != 1 {
		return nil
	}
	return i[key][0]
}

// IsPlaceholder spots text that Flux, envsubst, a template or a reader replaces before it is applied.
func IsPlaceholder(text string) bool { return strings.ContainsAny(text, "${<[") }

// A Place is where something is written: an object, a part of one, or a part of a release's values.
type Place struct {
	locate func(corbel.Path) rule.Location
	prefix corbel.Path
}

func placeOf(object corbel.Object, prefix corbel.Path) Place {
	return Place{func(path corbel.Path) rule.Location { return rule.At(object, path) }, prefix}
}

// At returns the location of a field. An empty path is the whole.
func (p Place) At(field corbel.Path) rule.Location {
	return p.locate(corbel.Path(strings.Trim(string(p.prefix+"."+field), ".")))
}
