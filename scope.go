package corbel

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Scope is one block's view of the cluster while it renders, and where it
// puts its output. [Demands] and [Offers] read the other blocks' needs from it.
type Scope struct {
	block         string
	externalOwner string
	impliedBy     *Cause
	market        *market
	out           *output
}

// output is a bundle in the making.
type output struct {
	Bundle
	// adaptations become the bundle's derivations.
	adaptations []Adaptation
	// satisfied were already as the user wrote them. No patch may undo them.
	satisfied []Adaptation
	// mentions must each turn out to name something in the bundle.
	mentions []mention
}

type mention struct {
	block, verb string
	ref         Ref
}

func (s *Scope) mention(verb string, refs ...Ref) {
	for _, ref := range refs {
		s.out.mentions = append(s.out.mentions, mention{s.block, verb, ref})
	}
}

// Facts returns what the cluster states about itself.
func (s *Scope) Facts() Facts { return s.market.facts.clone() }

// Namespace returns the only namespace that the bundle may touch, or "" if it
// is not confined.
func (s *Scope) Namespace() string { return s.out.Namespace }

// External reports whether something else installs the block. If so, what the
// block leaves unset may well be set there.
func (s *Scope) External() bool { return s.externalOwner != "" }

// Mirror returns the cluster's mirror. Chart sources and the images in objects
// are redirected for you; a chart block passes it on in the chart's values.
func (s *Scope) Mirror() Mirror {
	if s.External() {
		return Mirror{}
	}
	return s.out.Mirror.clone()
}

// Add puts a copy of an object in the bundle, with the adaptations made. A
// Kubernetes, Gateway API or Istio type needs no TypeMeta. A configuration file, such
// as a KubeletConfiguration, is a fact for the checker and is never applied.
func (s *Scope) Add(object runtime.Object, adaptations ...Adaptation) error {
	encoded, err := encode(object)
	if err != nil {
		return err
	}
	added := Object{Unstructured: encoded, Origin: s.origin()}
	ref := added.Ref()
	isFact := gvk.IsConfigFile(ref.GroupKind())
	if ref.Name == "" && !isFact || len(content.IsPathSegmentName(ref.Name)) > 0 {
		return fmt.Errorf("a %s has the name %q; give it a valid metadata.name", ref.Kind, ref.Name)
	}
	if ref.Namespace != "" && len(content.IsDNS1123Label(ref.Namespace)) > 0 {
		return fmt.Errorf("%s %s has the namespace %q; give it a valid metadata.namespace", ref.Kind, ref.Name, ref.Namespace)
	}
	if err := s.adapt(ref, encoded.Object, s.implied(adaptations)); err != nil {
		return err
	}
	if s.External() || isFact {
		s.out.Existing.Objects = append(s.out.Existing.Objects, added)
	} else {
		s.out.Objects = append(s.out.Objects, added)
	}
	return nil
}

// AddRelease puts a copy of a release in the bundle, with the adaptations made
// in its values.
func (s *Scope) AddRelease(release Release, adaptations ...Adaptation) error {
	release, err := s.adaptRelease(release, adaptations)
	if err != nil {
		return err
	}
	if !s.External() {
		s.out.Releases = append(s.out.Releases, release)
		return nil
	}
	s.out.Existing.Releases = append(s.out.Existing.Releases, release)
	s.out.Unknown = append(s.out.Unknown, Unknown{FieldRef: FieldRef{Of: release.Ref()}, UnlessSet: true, Why: "set by " + s.externalOwner})
	return nil
}

// Delegate is [Scope.AddRelease] for a release that a controller in the cluster
// installs. Carrier makes that controller's object out of the adapted release.
// The object is applied, and the checker sees the release under [Bundle.Existing].
func (s *Scope) Delegate(release Release, carrier func(Release) (runtime.Object, error), adaptations ...Adaptation) error {
	if s.External() {
		return s.AddRelease(release, adaptations...)
	}
	release, err := s.adaptRelease(release, adaptations)
	if err != nil {
		return err
	}
	object, err := carrier(release)
	if err != nil {
		return err
	}
	encoded, err := encode(object)
	if err != nil {
		return err
	}
	release.Origin.Carrier = Object{Unstructured: encoded}.Ref()
	s.out.Existing.Releases = append(s.out.Existing.Releases, release)
	return s.Add(encoded)
}

func (s *Scope) adaptRelease(release Release, adaptations []Adaptation) (Release, error) {
	release, invalid := release.WithValues(nil)
	release.Origin, release.NeedsRestart = s.origin(), slices.Clone(release.NeedsRestart)
	return release, errors.Join(invalid, s.adapt(release.Ref(), release.Values, s.implied(adaptations)))
}

// AddManifest puts a manifest in the bundle.
func (s *Scope) AddManifest(manifest Manifest) error {
	if err := manifest.validate(); err != nil || s.External() {
		return err
	}
	manifest.Origin = s.origin()
	s.out.Manifests = append(s.out.Manifests, manifest)
	return s.adapt(manifest.Ref(), nil, s.implied(nil))
}

// AddFlow declares a connection that must keep working.
func (s *Scope) AddFlow(flow Flow) error {
	var errs valid.Errors
	if flow.From != (Workload{}) || flow.Host != "" {
		flow.From.validate(&errs, field.NewPath("From"))
	}
	switch at := field.NewPath("Host"); {
	case flow.Host == "":
		flow.To.validate(&errs, field.NewPath("To"))
	case flow.To != Workload{}:
		errs.Invalid(at, flow.Host, "set it or To, not both")
	default:
		errs.OneHost(at, flow.Host)
	}
	errs.Port(field.NewPath("Port"), flow.Port)
	valid.OneOf(&errs, field.NewPath("Protocol"), flow.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
	flow.Methods, flow.Paths = slices.Clone(flow.Methods), slices.Clone(flow.Paths)
	s.out.Flows = append(s.out.Flows, flow)
	return errs.Err()
}

func (w Workload) validate(errs *valid.Errors, at *field.Path) {
	errs.Label(at.Child("Namespace"), w.Namespace)
	errs.Name(at.Child("Name"), w.Name)
}

// Order has first ready before then is applied. It is for a block's own parts:
// needs order whole blocks, and deploy follows references between objects.
func (s *Scope) Order(first, then Ref, why string) {
	if !s.External() {
		s.mention("orders", first, then)
		s.out.Edges = append(s.out.Edges, Edge{First: first, Then: then, Why: why})
	}
}

// Retain keeps something in the cluster after it leaves the bundle. CRDs,
// Namespaces, volumes, Gateways and the like are retained without this.
func (s *Scope) Retain(ref Ref, why string) {
	if !s.External() {
		s.mention("retains", ref)
		s.out.Retained = append(s.out.Retained, Retention{Of: ref, Why: why})
	}
}

// Restrict marks an object as one that denies traffic, such as a default-deny
// policy. See [Bundle.Restrictions].
func (s *Scope) Restrict(ref Ref) {
	if !s.External() {
		s.mention("restricts with", ref)
		s.out.Restrictions = append(s.out.Restrictions, ref)
	}
}

// Defer has a field filled in at apply time.
func (s *Scope) Defer(value Deferred) {
	if !s.External() {
		s.mention("defers a field of", value.Into.Of)
		s.out.Deferred = append(s.out.Deferred, value)
	}
}

func (s *Scope) origin() Origin { return Origin{Blocks: []string{s.block}} }

// implied explains the output of a block that the user did not list.
func (s *Scope) implied(adaptations []Adaptation) []Adaptation {
	if s.impliedBy == nil {
		return adaptations
	}
	return append([]Adaptation{Computed("", nil, *s.impliedBy)}, adaptations...)
}
