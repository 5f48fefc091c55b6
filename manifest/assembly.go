package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// An assembly is a bundle being put together from documents.
type assembly struct {
	corbel.Bundle
	checkout *checkout.Checkout
	objects  []*object
	// parts are the releases and manifests that were read out of objects and kustomizations.
	parts []*part
	// verbatim holds the objects that a stored bundle lists, with their blocks.
	verbatim map[corbel.Ref][]string
	headers  int
	errs     []error
}

// An object is one that was read, with its place.
type object struct {
	corbel.Object
	item *checkout.Item
	doc  yamldoc.Document
	// consumed objects were turned into releases, or used to, or followed to their folders.
	consumed bool
}

func (o *object) text(path string) string { return o.doc.Text(path) }

// A part is a release or a manifest, with the item that it was read out of.
type part struct {
	release  *corbel.Release
	manifest *corbel.Manifest
	item     *checkout.Item
	// target is the cluster that it is sent to, and existing says that something else installs it.
	target   string
	existing bool
	unknown  []corbel.Unknown
}

func (p *part) ref() corbel.Ref {
	if p.release != nil {
		return p.release.Ref()
	}
	return p.manifest.Ref()
}

func (p *part) origin() *corbel.Origin {
	if p.release != nil {
		return &p.release.Origin
	}
	return &p.manifest.Origin
}

func assemble(read *checkout.Checkout, items []*checkout.Item) *assembly {
	a := &assembly{checkout: read, verbatim: map[corbel.Ref][]string{}}
	for _, item := range items {
		switch {
		case item.Chart != nil:
			a.addInflated(item)
		case item.Remote != nil:
			a.addRemote(item)
		default:
			a.add(item)
		}
	}
	foreign := slices.DeleteFunc(slices.Clone(a.objects), func(o *object) bool { _, listed := a.verbatim[o.item.Ref()]; return listed })
	a.readFlux(foreign)
	a.readArgo(foreign)
	a.readRKE2(foreign)
	a.readOrder(foreign)
	return a
}

var kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// add takes in one document, if it was meant as an object.
func (a *assembly) add(item *checkout.Item) {
	doc := item.Doc
	apiVersion, kind := tree.As[string](doc.Value, "apiVersion"), tree.As[string](doc.Value, "kind")
	_, malformed := schema.ParseGroupVersion(apiVersion)
	switch {
	case apiVersion == "" || kind == "":
		if apiVersion+kind != "" && tree.As[tree.Map](doc.Value, "metadata") != nil {
			a.errs = append(a.errs, doc.Errorf("", "an object needs both apiVersion and kind; add the one that is missing"))
		}
	case checkout.IsEncrypted(kind) || strings.Contains(apiVersion+kind, "${"): // Not even its kind can be known.
	case malformed != nil:
		a.errs = append(a.errs, doc.Errorf("apiVersion", "apiVersion %q is malformed; write it like apps/v1", apiVersion))
	case !kindName.MatchString(kind):
		a.errs = append(a.errs, doc.Errorf("kind", "kind %q is malformed; write one word of ASCII, like ConfigMap", kind))
	case strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/"):
	case strings.HasPrefix(apiVersion, format.Group+"/"):
		a.errs = append(a.errs, placed(doc, a.addStored(kind, doc)))
	default:
		o := &object{Object: objectAt(doc), item: item, doc: doc, consumed: item.Followed}
		o.Origin.AppliedBy = item.AppliedBy
		a.objects = append(a.objects, o)
	}
}

func objectAt(doc yamldoc.Document) corbel.Object {
	return corbel.Object{Unstructured: &unstructured.Unstructured{Object: tree.As[tree.Map](doc.Value)}, Origin: corbel.Origin{Locator: locator{doc}}}
}

// addObject decides what an object is: a fact, something that was read for what it describes, or something to apply.
func (a *assembly) addObject(b *corbel.Bundle, o *object) {
	ref := o.Ref()
	blocks, listed := a.verbatim[ref]
	if len(blocks) > 0 {
		o.Origin.Blocks = blocks
	}
	addUnknown(b, ref, o.item.Unknown)
	if o.item.Altered {
		addUnknown(b, ref, []corbel.Unknown{{UnlessSet: true, Why: "its kustomization has a part that cannot be run here"}})
	}
	// A Node with no status is someone's labels and taints, meant to be applied.
	isFact := gvk.IsConfigFile(ref.GroupKind()) || ref.GroupKind() == gvk.Node && o.Object.Object["status"] != nil
	if !listed && (o.consumed || isFact || o.item.Generated || o.item.Suspended) {
		b.Existing.Objects = append(b.Existing.Objects, o.Object)
		return
	}
	b.Objects = append(b.Objects, o.Object)
	if why := cmp.Or(retention.Reason(ref.GroupKind()), guardOf(o.doc), o.item.Kept); why != "" && !listed {
		b.Retained = append(b.Retained, corbel.Retention{Of: ref, Why: why})
	}
}

func addPart(b *corbel.Bundle, p *part) {
	p.origin().AppliedBy = p.item.AppliedBy
	addUnknown(b, p.ref(), p.unknown)
	switch {
	case p.manifest != nil:
		b.Manifests = append(b.Manifests, *p.manifest)
	case p.existing || p.item.Generated || p.item.Suspended:
		b.Existing.Releases = append(b.Existing.Releases, *p.release)
		return
	default:
		b.Releases = append(b.Releases, *p.release)
	}
	if why := cmp.Or(guardOf(p.annotated()), p.item.Kept); why != "" {
		b.Retained = append(b.Retained, corbel.Retention{Of: p.ref(), Why: why})
	}
}

func addUnknown(b *corbel.Bundle, of corbel.Ref, fields []corbel.Unknown) {
	for _, unknown := range fields {
		unknown.Of = of
		b.Unknown = append(b.Unknown, unknown)
	}
}

// indexOf finds the objects of some kinds by their refs.
func indexOf(objects []*object, group string, kinds ...string) (ordered []*object, byRef map[corbel.Ref]*object) {
	byRef = map[corbel.Ref]*object{}
	for _, o := range objects {
		if ref := o.item.Ref(); ref.Group == group && slices.Contains(kinds, ref.Kind) {
			ordered, byRef[ref] = append(ordered, o), o
		}
	}
	return ordered, byRef
}

type locator struct{ doc yamldoc.Document }

func (l locator) Locate(field corbel.Path) corbel.Position {
	return corbel.Position(l.doc.Locate(string(field)))
}
