package rule

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Input is a bundle, indexed for rules. It makes no difference between what
// is to be installed and what exists. It is safe for concurrent use.
type Input struct {
	bundle  *corbel.Bundle
	context Context

	objects  []corbel.Object
	releases []corbel.Release
	unknowns []corbel.Unknown
	byKind   map[schema.GroupKind][]corbel.Object
	byRef    map[corbel.Ref]corbel.Object
	unknown  map[corbel.Ref][]corbel.Unknown
	shared   sync.Map
}

// Context is what is known besides the bundle.
type Context struct {
	// CRDs supply schemas. They are not checked themselves.
	CRDs []corbel.Object
	// Complete says that the bundle is the whole cluster, so that what it lacks
	// does not exist.
	Complete bool
	// Previous is the bundle that this one replaces, if that is known.
	Previous *corbel.Bundle
	// Peers are the other clusters. Nil means none.
	Peers *Peers
	// Self is the one of Peers, if any, that the input was made from. Nil means the input's bundle.
	Self *corbel.Bundle
	// AccessProviders are the names in the local provider file for ClusterProfiles. Nil means unknown.
	AccessProviders []string
}

// NewInput indexes a bundle, for a program that runs rules itself. check.Run does so for you.
func NewInput(b *corbel.Bundle, context Context) *Input {
	context.Self = cmp.Or(context.Self, b)
	content, _ := plain.Bundle(b) // What fails is marked unknown, and a schema rule reports it.
	in := &Input{
		bundle:   b,
		unknowns: content.Unknown,
		context:  context,
		objects:  slices.Concat(content.Objects, content.Existing.Objects),
		releases: slices.Concat(content.Releases, content.Existing.Releases),
		byKind:   map[schema.GroupKind][]corbel.Object{},
		byRef:    make(map[corbel.Ref]corbel.Object, len(b.Objects)+len(b.Existing.Objects)),
		unknown:  map[corbel.Ref][]corbel.Unknown{},
	}
	in.objects = slices.DeleteFunc(in.objects, func(o corbel.Object) bool { return o.Unstructured == nil })
	for _, object := range in.objects {
		ref := object.Ref()
		in.byKind[ref.GroupKind()], in.byRef[ref] = append(in.byKind[ref.GroupKind()], object), object
	}
	for _, unknown := range in.unknowns {
		in.unknown[unknown.Of] = append(in.unknown[unknown.Of], unknown)
	}
	for _, deferred := range b.Deferred {
		in.unknown[deferred.Into.Of] = append(in.unknown[deferred.Into.Of], corbel.Unknown{FieldRef: deferred.Into})
	}
	return in
}

// Facts returns what the cluster states about itself. Objects such as Nodes state more.
func (in *Input) Facts() corbel.Facts { return in.bundle.Facts }

// Complete reports whether the input is the whole cluster.
func (in *Input) Complete() bool { return in.context.Complete }

// Previous returns the bundle that this one replaces, or nil.
func (in *Input) Previous() *Input {
	type previous struct{ *Input }
	if in.context.Previous == nil {
		return nil
	}
	return Shared(in, func(in *Input) previous { return previous{NewInput(in.context.Previous, Context{})} }).Input
}

// AccessProviders returns the names in the local provider file for ClusterProfiles, or nil if that is not known.
func (in *Input) AccessProviders() []string { return in.context.AccessProviders }

// Flows returns the connections that are declared.
func (in *Input) Flows() []corbel.Flow { return in.bundle.Flows }

// All returns every object.
func (in *Input) All() []corbel.Object { return in.objects }

// Objects returns the objects of one kind.
func (in *Input) Objects(kind schema.GroupKind) []corbel.Object { return in.byKind[kind] }

// Object finds one object.
func (in *Input) Object(ref corbel.Ref) (object corbel.Object, found bool) {
	object, found = in.byRef[ref]
	return object, found
}

// Releases returns every release. Its values are those that were written, without the chart's defaults.
func (in *Input) Releases() []corbel.Release { return in.releases }

// Manifests returns the published YAML that the bundle installs. Its content is not known.
func (in *Input) Manifests() []corbel.Manifest { return in.bundle.Manifests }

// CRDs returns the CRDs of the context, then those of the bundle. Of two for one
// kind the later counts, so Gateway API's wider channel follows its standard one.
func (in *Input) CRDs() []corbel.Object {
	crds := slices.DeleteFunc(slices.Clone(in.context.CRDs), func(o corbel.Object) bool { return o.Ref().GroupKind() != gvk.CRD })
	width := func(crd corbel.Object) int {
		return slices.Index([]string{"standard", "experimental"}, crd.GetAnnotations()[gvk.GatewayGroup+"/channel"])
	}
	slices.SortStableFunc(crds, func(a, b corbel.Object) int { return cmp.Compare(width(a), width(b)) })
	return append(crds, in.byKind[gvk.CRD]...)
}

// Unknowns returns the values that cannot be known from the input.
func (in *Input) Unknowns() []corbel.Unknown { return in.unknowns }

// Unknown reports whether a field's value cannot be known, whatever is written there.
func (in *Input) Unknown(of corbel.Ref, field corbel.Path) bool {
	return slices.ContainsFunc(in.unknown[of], func(u corbel.Unknown) bool { return !u.UnlessSet && tree.Within(field, u.Path) })
}

// Partial reports whether a field that is absent may be set somewhere unseen,
// so that its default cannot be assumed.
func (in *Input) Partial(of corbel.Ref, field corbel.Path) bool {
	return slices.ContainsFunc(in.unknown[of], func(u corbel.Unknown) bool { return tree.Within(field, u.Path) })
}

// Shared computes a view of the input once, for all the rules that ask. Views
// are told apart by their type, so give each a type of its own.
func Shared[View any](in *Input, compute func(*Input) View) View {
	once, known := in.shared.Load(reflect.TypeFor[View]())
	if !known {
		once, _ = in.shared.LoadOrStore(reflect.TypeFor[View](), sync.OnceValue(func() View { return compute(in) }))
	}
	return once.(func() View)() //nolint:forcetypeassert // The key is this very type.
}

// Typed pairs an object with its decoded form, which rules share and must not change.
type Typed[T any] struct {
	Value  *T
	Object corbel.Object
}

// List is [Decoded] for a type of Kubernetes, Gateway API or Istio, whose kind it knows:
// List[*appsv1.Deployment](p.Input). For any other type it goes by the type's name, in any group.
func List[P interface {
	*T
	runtime.Object
}, T any](in *Input) []Typed[T] {
	want, known := gvk.Of(reflect.TypeFor[P]())
	if known {
		return Decoded[T](in, want.GroupKind())
	}
	var found []Typed[T]
	for _, kind := range slices.SortedFunc(maps.Keys(in.byKind), func(a, b schema.GroupKind) int { return cmp.Compare(a.Group, b.Group) }) {
		if kind.Kind == want.Kind {
			found = append(found, Decoded[T](in, kind)...)
		}
	}
	return found
}

// Decoded returns the objects of one kind as Go values. It leaves out those
// that do not decode, which the schema rules report.
func Decoded[T any](in *Input, kind schema.GroupKind) []Typed[T] {
	type key struct {
		as   reflect.Type
		kind schema.GroupKind
	}
	once, _ := in.shared.LoadOrStore(key{reflect.TypeFor[T](), kind}, sync.OnceValue(func() []Typed[T] {
		var decoded []Typed[T]
		for _, object := range in.Objects(kind) {
			if value := new(T); tree.Decode(object.Object, value) == nil {
				decoded = append(decoded, Typed[T]{Value: value, Object: object})
			}
		}
		return decoded
	}))
	return once.(func() []Typed[T])() //nolint:forcetypeassert // The key holds this very type.
}
