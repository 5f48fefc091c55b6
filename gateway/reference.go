package gateway

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Kind is one of those that Gateway API's objects refer to.
type Kind string

// The kinds.
const (
	KindGateway     Kind = "Gateway"
	KindListenerSet Kind = "ListenerSet"
	KindHTTPRoute   Kind = "HTTPRoute"
	KindGRPCRoute   Kind = "GRPCRoute"
	KindTLSRoute    Kind = "TLSRoute"
	KindTCPRoute    Kind = "TCPRoute"
	KindUDPRoute    Kind = "UDPRoute"
	KindService     Kind = "Service"
	KindXBackend    Kind = "XBackend"
)

// Group returns the kind's API group.
func (k Kind) Group() string {
	switch k {
	case KindService:
		return ""
	case KindXBackend:
		return gatewayx.GroupName
	}
	return gatewayv1.GroupName
}

func (k Kind) ref(namespace, name string) corbel.Ref {
	return corbel.Ref{Group: k.Group(), Kind: string(k), Namespace: namespace, Name: name}
}

// A Parent is what a route attaches to. [Gateway.Parent], [ListenerSet.Parent]
// and [Backend.Parent] make one; write it out for one that is managed elsewhere.
type Parent struct {
	// Kind is KindGateway if empty. With KindService, a mesh applies the route to
	// that Service's clients: all of them, or from another namespace only its own.
	Kind Kind
	Name string
	// Namespace is the route's if empty.
	Namespace string
	// Listener names one listener. Empty means all that fit the route's hosts.
	Listener string
	// Port chooses the listeners of one port. Zero means any.
	Port int32
}

// On returns the reference to one listener.
func (p Parent) On(listener string) Parent {
	p.Listener = listener
	return p
}

func (p Parent) ref(namespace string) corbel.Ref {
	return cmp.Or(p.Kind, KindGateway).ref(cmp.Or(p.Namespace, namespace), p.Name)
}

func (p Parent) build(errs *valid.Errors, at *field.Path) gatewayv1.ParentReference {
	valid.OneOf(errs, at.Child("Kind"), p.Kind, KindGateway, KindListenerSet, KindService)
	errs.Name(at.Child("Name"), p.Name)
	errs.OptionalLabel(at.Child("Namespace"), p.Namespace)
	errs.OptionalName(at.Child("Listener"), p.Listener)
	ref := gatewayv1.ParentReference{
		Name: gatewayv1.ObjectName(p.Name), Namespace: optional[gatewayv1.Namespace](p.Namespace), SectionName: optional[gatewayv1.SectionName](p.Listener),
		Port: optionalPort(errs, at.Child("Port"), p.Port),
	}
	if p.Kind != "" {
		ref.Group, ref.Kind = new(gatewayv1.Group(p.Kind.Group())), new(gatewayv1.Kind(p.Kind))
	}
	return ref
}

// A Target is what a policy attaches to. The blocks' Target methods make one.
type Target struct {
	// Kind is required.
	Kind Kind
	// Name chooses one object, and Selector those with some labels. Set exactly one.
	Name     string
	Selector corbel.Selector
	// Namespace must be the policy's own, or empty.
	Namespace string
	// Section names a listener, or a rule. Empty means the whole object.
	Section string
}

// On returns the reference to one listener or rule.
func (t Target) On(section string) Target {
	t.Section = section
	return t
}

// Parameters name an implementation's own configuration, such as an envoy.Proxy.
type Parameters struct {
	// Group is empty for a ConfigMap. Kind and Name are required.
	Group, Kind, Name string
	// Namespace must be a Gateway's own, or empty.
	Namespace string
}

func (p Parameters) validate(errs *valid.Errors, at *field.Path) {
	errs.OptionalName(at.Child("Group"), p.Group)
	errs.Text(at.Child("Kind"), p.Kind, "name the kind, or use the block's Parameters method")
	errs.Name(at.Child("Name"), p.Name)
	errs.OptionalLabel(at.Child("Namespace"), p.Namespace)
}

// anywhere returns the reference for an object that has no namespace itself.
func (p Parameters) anywhere(errs *valid.Errors) *gatewayv1.ParametersReference {
	if p == (Parameters{}) {
		return nil
	}
	p.validate(errs, field.NewPath("Parameters"))
	return &gatewayv1.ParametersReference{
		Group: gatewayv1.Group(p.Group), Kind: gatewayv1.Kind(p.Kind), Name: p.Name, Namespace: optional[gatewayv1.Namespace](p.Namespace),
	}
}

// A SecretRef names a Secret.
type SecretRef struct {
	Name string
	// Namespace is the referring object's if empty.
	Namespace string
}

// Secret names a Secret in the referring object's namespace.
func Secret(name string) SecretRef { return SecretRef{Name: name} }

// In returns the reference to a Secret of that name in another namespace.
func (s SecretRef) In(namespace string) SecretRef {
	s.Namespace = namespace
	return s
}

func (s SecretRef) build(errs *valid.Errors, at *field.Path) gatewayv1.SecretObjectReference {
	errs.Name(at.Child("Name"), s.Name)
	errs.OptionalLabel(at.Child("Namespace"), s.Namespace)
	return gatewayv1.SecretObjectReference{Name: gatewayv1.ObjectName(s.Name), Namespace: optional[gatewayv1.Namespace](s.Namespace)}
}

func (s SecretRef) ref(namespace string) corbel.Ref {
	return corbel.Ref{Kind: "Secret", Namespace: cmp.Or(s.Namespace, namespace), Name: s.Name}
}
