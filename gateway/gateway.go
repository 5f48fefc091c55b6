package gateway

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Gateway is a set of listeners behind one address.
type Gateway struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Labels are for a policy's [Target] to choose it by, and Annotations for its implementation.
	Labels, Annotations map[string]string
	// Class names the GatewayClass. Empty means the only one that the cluster's
	// blocks and its Provided list offer.
	Class string
	// Listeners are where it takes traffic. At least one is required.
	Listeners []Listener
	// Sets says whose [ListenerSet] may add more. Nil means those in the same Cluster that name it.
	Sets Admission
	// Addresses are those to ask for. Empty leaves it to the implementation.
	Addresses []netip.Addr
	// Infrastructure is for what the implementation makes for it.
	Infrastructure Infrastructure
	// Clients has clients show a certificate. Empty means that none need to.
	Clients []ClientCheck
	// BackendCertificate is what it shows to the backends of a [BackendTLSPolicy]. Zero means none.
	BackendCertificate SecretRef
	// Default takes the routes that ask for any default Gateway. It needs the experimental channel.
	Default bool
}

// Infrastructure is passed on to a Gateway's pods, Service or load balancer.
type Infrastructure struct {
	Labels, Annotations map[string]string
	// Parameters are the implementation's own. Zero means those of the class.
	Parameters Parameters
}

var _ corbel.Declarer = Gateway{}

// Parent returns the reference by which a route attaches to the Gateway.
func (g Gateway) Parent() Parent { return Parent{Namespace: g.Namespace, Name: g.Name} }

// Target returns the reference by which a policy attaches to the Gateway.
func (g Gateway) Target() Target {
	return Target{Kind: KindGateway, Namespace: g.Namespace, Name: g.Name}
}

func (g Gateway) host() host { return host{g.Parent(), g.Class, g.Listeners} }

// Object returns the Gateway as written, with nothing derived, so Class is required.
func (g Gateway) Object() (*gatewayv1.Gateway, error) {
	var errs valid.Errors
	errs.Text(field.NewPath("Class"), g.Class, "outside a Cluster there is no class to derive; name one")
	return checked(&errs, g.build(&errs))
}

func (g Gateway) build(errs *valid.Errors) *gatewayv1.Gateway {
	object := &gatewayv1.Gateway{TypeMeta: typeMeta(KindGateway), ObjectMeta: objectMeta(errs, g.Namespace, g.Name, g.Labels)}
	errs.Annotations(field.NewPath("Annotations"), g.Annotations)
	errs.OptionalName(field.NewPath("Class"), g.Class)
	object.Annotations, object.Spec = maps.Clone(g.Annotations), gatewayv1.GatewaySpec{
		GatewayClassName: gatewayv1.ObjectName(g.Class), Listeners: buildListeners(errs, g.Listeners),
		Infrastructure: g.Infrastructure.build(errs, g.Namespace), TLS: g.tls(errs),
	}
	errs.AtMost(field.NewPath("Addresses"), len(g.Addresses), 16)
	for i, address := range g.Addresses {
		errs.Address(field.NewPath("Addresses").Index(i), address)
		if !slices.Contains(g.Addresses[:i], address) {
			object.Spec.Addresses = append(object.Spec.Addresses, gatewayv1.GatewaySpecAddress{Type: new(gatewayv1.IPAddressType), Value: address.String()})
		}
	}
	if !valid.IsNil(g.Sets) {
		object.Spec.AllowedListeners = &gatewayv1.AllowedListeners{Namespaces: (*gatewayv1.ListenerNamespaces)(g.Sets.namespaces(errs, field.NewPath("Sets")))}
	}
	if g.Default {
		object.Spec.DefaultScope = gatewayv1.GatewayDefaultScopeAll
	}
	return object
}

func (i Infrastructure) build(errs *valid.Errors, namespace string) *gatewayv1.GatewayInfrastructure {
	at, p := field.NewPath("Infrastructure"), i.Parameters
	if len(i.Labels)+len(i.Annotations) == 0 && p == (Parameters{}) {
		return nil
	}
	errs.Labels(at.Child("Labels"), i.Labels)
	errs.AtMost(at.Child("Labels"), len(i.Labels), 8)
	errs.Annotations(at.Child("Annotations"), i.Annotations)
	errs.AtMost(at.Child("Annotations"), len(i.Annotations), 16)
	built := &gatewayv1.GatewayInfrastructure{
		Labels:      convertMap[gatewayv1.LabelKey, gatewayv1.LabelValue](i.Labels),
		Annotations: convertMap[gatewayv1.AnnotationKey, gatewayv1.AnnotationValue](i.Annotations),
	}
	if p != (Parameters{}) {
		if p.validate(errs, at.Child("Parameters")); p.Namespace != "" && p.Namespace != namespace {
			errs.Invalid(at.Child("Parameters", "Namespace"), p.Namespace, "a Gateway reads parameters only in its own namespace; move them there")
		}
		built.ParametersRef = &gatewayv1.LocalParametersReference{Group: gatewayv1.Group(p.Group), Kind: gatewayv1.Kind(p.Kind), Name: p.Name}
	}
	return built
}

// Declare asks for the API and a class, and offers the Gateway to routes.
func (g Gateway) Declare(d *corbel.Declaration) {
	api := baseAPI
	if api.Experimental = g.Default; len(g.Clients) > 0 || g.BackendCertificate != (SecretRef{}) || !valid.IsNil(g.Sets) {
		api.Version = "1.5"
	}
	d.Require(api)
	if g.Class == "" {
		d.Require(need.GatewayClass{})
	} else {
		d.Want(need.GatewayClass{Name: g.Class}) // It may be managed elsewhere.
	}
	g.host().declare(d)
	routable := slices.DeleteFunc(slices.Clone(g.Listeners), func(l Listener) bool { return l.Redirect || l.byPortAlone() })
	d.Want(listening.Gateway{Namespace: g.Namespace, Name: g.Name, Class: g.Class, Hosts: hostsOf(routable)})
}

// Render adds the Gateway, opened to its routes and sets, and grants for its certificates.
func (g Gateway) Render(s *corbel.Scope) error {
	var invalid valid.Errors
	object := g.build(&invalid)
	if err := invalid.Err(); err != nil {
		return err
	}
	class, errClass := g.defaultClass(s)
	sets, errSets := g.admitSets(s)
	return errors.Join(errClass, errSets, g.host().render(s, object, append(class, sets...)),
		grant(s, g.Parent().ref(""), g.BackendCertificate.ref(g.Namespace)))
}

func (g Gateway) defaultClass(s *corbel.Scope) ([]corbel.Adaptation, error) {
	offers := corbel.Offers[need.GatewayClass](s)
	if g.Class != "" || len(offers) == 0 && !s.External() { // Render reports that there is none.
		return nil, nil
	}
	var names []string
	for _, offer := range offers {
		names = append(names, offer.Need.Name)
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) != 1 || names[0] == "" {
		return nil, field.Required(field.NewPath("Class"), fmt.Sprintf("the cluster offers the classes %q, not exactly one; name the one to use", names))
	}
	return []corbel.Adaptation{corbel.Default("spec.gatewayClassName", names[0], offers[0].Because("it provides the only GatewayClass"))}, nil
}
