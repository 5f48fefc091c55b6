package istio

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Waypoint is the proxy that reads HTTP for an ambient mesh: routes, retries and
// rules on requests all happen there. Only ambient callers go through it.
type Waypoint struct {
	// Name is also its ServiceAccount's. Empty means "waypoint".
	Name string
	// Namespace is required.
	Namespace string
	// For is which calls it takes. Empty means ForServices.
	For Traffic
	// Namespaces are those that use it. Empty means its own.
	Namespaces []string
	// OptIn leaves those namespaces unlabelled, so that only what names it in
	// [ServiceOptions] or [PodOptions] uses it.
	OptIn bool
	// Ingress sends the requests of Istio's Gateways to those namespaces through it too.
	Ingress bool
	// Revision is its control plane. Empty means the default.
	Revision string
}

// Traffic is the calls that a [Waypoint] takes, by what they are addressed to.
type Traffic string

// The kinds of traffic.
const (
	ForServices Traffic = "service"
	ForPods     Traffic = "workload"
	ForAll      Traffic = "all"
)

var _ corbel.Declarer = Waypoint{}

func (w Waypoint) name() string { return cmp.Or(w.Name, "waypoint") }

func (w Waypoint) String() string { return "istio.Waypoint " + w.Namespace + "/" + w.name() }

func (w Waypoint) users() []string {
	if len(w.Namespaces) == 0 {
		return []string{w.Namespace}
	}
	return slices.Compact(slices.Sorted(slices.Values(w.Namespaces)))
}

// Target returns the reference by which a policy attaches to all that it takes.
func (w Waypoint) Target() gateway.Target {
	return gateway.Target{Kind: gateway.KindGateway, Namespace: w.Namespace, Name: w.name()}
}

// Object returns its Gateway.
func (w Waypoint) Object() (*gatewayv1.Gateway, error) {
	var errs valid.Errors
	if errs.Label(field.NewPath("Name"), w.name()); w.Name == NoWaypoint {
		errs.Invalid(field.NewPath("Name"), w.Name, "this word opts out of a waypoint; use another")
	}
	errs.Label(field.NewPath("Namespace"), w.Namespace)
	errs.OptionalLabel(field.NewPath("Revision"), w.Revision)
	valid.OneOf(&errs, field.NewPath("For"), w.For, ForServices, ForPods, ForAll)
	for i, name := range w.Namespaces {
		errs.Label(field.NewPath("Namespaces").Index(i), name)
	}
	if w.Ingress && (w.OptIn || w.For == ForPods) {
		errs.Invalid(field.NewPath("Ingress"), true, "is for a waypoint of a namespace's Services; for one Service use ServiceOptions.IngressUsesWaypoint")
	}
	object := tunnelGateway(w.Namespace, w.name(), meshkeys.WaypointClass)
	object.Labels[meshkeys.WaypointFor] = string(cmp.Or(w.For, ForServices))
	put(object.Labels, meshkeys.Revision, w.Revision)
	if users := w.users(); !slices.Equal(users, []string{w.Namespace}) {
		object.Spec.Listeners[0].AllowedRoutes = &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{
			From: new(gatewayv1.NamespacesFromSelector),
			Selector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: users},
			}},
		}}
	}
	return checked(&errs, object)
}

func tunnelGateway(namespace, name string, class gatewayv1.ObjectName) *gatewayv1.Gateway {
	return &gatewayv1.Gateway{
		TypeMeta:   metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: string(gateway.KindGateway)},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{}},
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: class, Listeners: []gatewayv1.Listener{{Name: "mesh", Port: meshkeys.HBONE, Protocol: "HBONE"}}},
	}
}

// Declare asks for Gateway API, and tells the other blocks whose calls it takes.
func (w Waypoint) Declare(d *corbel.Declaration) {
	d.Want(istiod)
	requireGatewayAPI(d)
	if w.OptIn || w.For == ForPods {
		return
	}
	for _, user := range w.users() {
		d.Provide(need.Waypoint{For: user, Namespace: w.Namespace, Name: w.name(), Ingress: w.Ingress})
	}
}

// Render adds the Gateway, and labels the namespaces that use it.
func (w Waypoint) Render(s *corbel.Scope) error {
	if err := add(s, w.Object); err != nil || w.OptIn {
		return err
	}
	var errs []error
	for _, user := range w.users() {
		options := ServiceOptions{Waypoint: w.name(), IngressUsesWaypoint: w.Ingress}
		if user != w.Namespace {
			options.WaypointNamespace = w.Namespace
		}
		errs = append(errs, s.Add(labelled(user, options.Labels())))
	}
	return errors.Join(errs...)
}
