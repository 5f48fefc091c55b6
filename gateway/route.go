package gateway

import (
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A route is what every kind has.
type route struct {
	kind                Kind
	namespace, name     string
	labels, annotations map[string]string
	parents             []Parent
	hosts               []string
	defaults            bool
}

func (r route) target() Target { return Target{Kind: r.kind, Namespace: r.namespace, Name: r.name} }

func (r route) build(errs *valid.Errors) (meta metav1.ObjectMeta, common gatewayv1.CommonRouteSpec, hosts []gatewayv1.Hostname) {
	meta = objectMeta(errs, r.namespace, r.name, r.labels)
	errs.Annotations(field.NewPath("Annotations"), r.annotations)
	meta.Annotations = maps.Clone(r.annotations)
	at := field.NewPath("Parents")
	if errs.AtMost(at, len(r.parents), 32); r.defaults {
		common.UseDefaultGateways = gatewayv1.GatewayDefaultScopeAll
	} else if len(r.parents) == 0 {
		errs.Required(at, "name the Gateway to attach to")
	}
	for i, parent := range r.parents {
		common.ParentRefs = append(common.ParentRefs, parent.build(errs, at.Index(i)))
		for j, other := range r.parents[:i] {
			if other.ref("") == parent.ref("") && (other.Listener == parent.Listener || other.Listener == "" || parent.Listener == "") {
				errs.Invalid(at.Index(i), parent.Name, "Parents[%d] names it too; remove one, or give each its own Listener", j)
			}
		}
	}
	errs.AtMost(field.NewPath("Hosts"), len(r.hosts), 16)
	for i, host := range r.hosts {
		errs.Host(field.NewPath("Hosts").Index(i), host)
	}
	return meta, common, convert[gatewayv1.Hostname](r.hosts)
}

func (r route) wish(parent Parent) attachment {
	return attachment{parent: parent, kind: r.kind, namespace: r.namespace, hosts: r.hosts}
}

func (r route) declare(d *corbel.Declaration, api need.GatewayAPI) {
	api.Experimental = api.Experimental || r.defaults
	d.Require(api)
	for _, parent := range r.parents {
		d.Want(r.wish(parent))
	}
}

// render adds a route, and grants for what it refers to in other namespaces. Of the meshes, only Cilium needs them.
func render[T runtime.Object](s *corbel.Scope, r route, build func() (T, error)) error {
	object, err := build()
	if err != nil {
		return err
	}
	content, err := tree.MapFrom(object)
	if err != nil {
		return err
	}
	delete(content, "status")
	var parents []gatewayv1.ParentReference
	var adaptations []corbel.Adaptation
	var errs []error
	for i, parent := range r.parents {
		errs = append(errs, r.wish(parent).checkFits(s, field.NewPath("Parents").Index(i)))
		named := pastRedirects(s, r.wish(parent))
		if len(named) == 0 || s.External() {
			named = []Parent{parent}
		}
		for _, p := range named {
			if parents = append(parents, p.build(&valid.Errors{}, nil)); p != parent {
				adaptations = append(adaptations, corbel.Computed("spec.parentRefs", "listener "+p.Listener, corbel.Cause{Why: "it keeps off the listener that redirects"}))
			}
		}
	}
	if plain, err := tree.From(parents); err == nil && len(adaptations) > 0 {
		tree.Set(content, []string{"spec", "parentRefs"}, plain)
	}
	added := corbel.Object{Unstructured: &unstructured.Unstructured{Object: content}}
	errs = append(errs, s.Add(added.Unstructured, adaptations...))
	meshes := corbel.Offers[need.Mesh](s)
	byCilium := len(meshes) == 1 && meshes[0].Need.Product == need.Cilium
	if byCilium || r.defaults || slices.ContainsFunc(r.parents, func(p Parent) bool { return p.Kind != KindService }) {
		for _, backend := range gatewayref.Backends(added) {
			errs = append(errs, grant(s, added.Ref(), backend.To))
		}
	}
	return errors.Join(errs...)
}

// checkRules holds a route of HTTP or gRPC to the limits on its rules.
func checkRules(errs *valid.Errors, names []string, matches int) {
	at := field.NewPath("Rules")
	if errs.AtMost(at, len(names), 16); len(names) == 0 {
		errs.Required(at, `add one, such as gateway.Prefix("/").To(gateway.Service("web", 80))`)
	}
	for i, name := range names {
		if errs.OptionalName(at.Index(i).Child("Name"), name); name != "" && slices.Contains(names[:i], name) {
			errs.Invalid(at.Index(i).Child("Name"), name, "an earlier rule has this name; use another")
		}
	}
	if matches > 128 {
		errs.Invalid(at, matches, "a route holds at most 128 matches in all; split it")
	}
}
