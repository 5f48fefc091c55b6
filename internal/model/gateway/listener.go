package gateway

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/secret"
)

// A Reason is that of a condition which a controller writes.
type Reason string

// A Listener is one of a Gateway's or of a set's.
type Listener struct {
	gatewayv1.Listener
	Owner *Owner
	Path  corbel.Path
	Host  string
	// Refused is why it serves nothing. Routes attach to it all the same.
	Refused Reason
	// Rival is the listener that it conflicts with.
	Rival *Listener
}

// At returns the place of one of its fields.
func (l *Listener) At(field corbel.Path) rule.Location { return rule.At(l.Owner.Object, l.Path+field) }

func (t *Topology) own(owner *Owner, listeners []gatewayv1.Listener) {
	t.owners[owner.Ref()] = owner
	for i, spec := range listeners {
		l := &Listener{Listener: spec, Owner: owner, Path: corbel.Path(fmt.Sprintf("spec.listeners[%d]", i)), Host: string(ptr.Deref(spec.Hostname, ""))}
		l.Refused, owner.Own = t.certificateFault(l), append(owner.Own, l)
	}
}

func (t *Topology) certificateFault(l *Listener) Reason {
	if g := l.Owner.Gateway; l.TLS == nil || l.Passthrough() || g != nil && g.Implementation.OnAWS() {
		return ""
	}
	for i := range l.TLS.CertificateRefs {
		ref := gatewayref.At(l.Owner.Object, gvk.Secret, l.Path+corbel.Path(fmt.Sprintf(".tls.certificateRefs[%d]", i)))
		switch {
		case Refused(t.in, l.Owner.Ref(), ref):
			return Reason(gatewayv1.ListenerReasonRefNotPermitted)
		case t.in.Complete() && LacksCertificate(t.in, l.Owner.Object, ref):
			return Reason(gatewayv1.ListenerReasonInvalidCertificateRef)
		}
	}
	return ""
}

// LacksCertificate reports whether the input neither has a listener's Secret nor would make it.
func LacksCertificate(in *rule.Input, owner corbel.Object, ref corbel.Ref) bool {
	annotations := owner.GetAnnotations()
	_, made := secret.Maker(in, ref)
	return !made && ref.GroupKind() == gvk.Secret && !IsVariable(ref.Name) && !secret.MayBeMade(in, ref.Namespace) &&
		annotations["cert-manager.io/issuer"]+annotations["cert-manager.io/cluster-issuer"] == ""
}

// Passthrough reports whether the listener leaves TLS to the backends.
func (l *Listener) Passthrough() bool {
	return l.TLS != nil && ptr.Deref(l.TLS.Mode, "") == gatewayv1.TLSModePassthrough
}

// settleConflicts has rivals of one owner both lose, and otherwise the later one.
func (g *Gateway) settleConflicts() {
	byPort := map[int32][]*Listener{}
	for _, l := range g.Listeners {
		for _, earlier := range byPort[l.Port] {
			reason := Reason(gatewayref.Conflict(l.Protocol, earlier.Protocol, l.Host == earlier.Host))
			switch {
			case reason == "":
			case earlier.Owner == l.Owner:
				earlier.Refused, earlier.Rival = reason, cmp.Or(earlier.Rival, l)
				fallthrough
			case earlier.Rival == nil:
				l.Refused, l.Rival = reason, earlier
			}
		}
		byPort[l.Port] = append(byPort[l.Port], l)
	}
}

// settleMerged has a listener lose to its twin on an older Gateway, where a class's Gateways share their proxies.
func (t *Topology) settleMerged() {
	type place struct {
		class    *Class
		protocol gatewayv1.ProtocolType
		port     int32
		host     string
	}
	merged := slices.DeleteFunc(t.Using(Envoy), func(g *Gateway) bool { return !g.Class.merges(t.in) })
	slices.SortStableFunc(merged, func(a, b *Gateway) int { return ByAge(a.Object, b.Object) })
	first := map[place]*Listener{}
	for _, g := range merged {
		for _, l := range g.Listeners {
			switch where := (place{g.Class, l.Protocol, l.Port, l.Host}); {
			case l.Refused != "":
			case first[where] == nil:
				first[where] = l
			default:
				l.Refused, l.Rival = Reason(gatewayv1.ListenerReasonHostnameConflict), first[where]
			}
		}
	}
}

// Takes reports whether a kind of route may attach.
func (l *Listener) Takes(kind string) bool {
	natural := gatewayref.KindsOf(l.Protocol)
	if l.AllowedRoutes == nil || len(l.AllowedRoutes.Kinds) == 0 {
		return natural == nil || slices.Contains(natural, kind) || l.Protocol == gatewayv1.TLSProtocolType && kind == "TCPRoute" && !l.Passthrough()
	}
	return slices.ContainsFunc(l.AllowedRoutes.Kinds, func(k gatewayv1.RouteGroupKind) bool { return string(k.Kind) == kind })
}

type answer int

const (
	no answer = iota
	maybe
	yes
)

// MayAdmit reports whether a listener is not sure to refuse a namespace's routes.
func (t *Topology) MayAdmit(l *Listener, namespace string) bool {
	return t.listenerAdmits(l, namespace) != no
}

func (t *Topology) listenerAdmits(l *Listener, namespace string) answer {
	allowed := cmp.Or(cmp.Or(l.AllowedRoutes, &gatewayv1.AllowedRoutes{}).Namespaces, &gatewayv1.RouteNamespaces{})
	return t.admits(*cmp.Or(allowed.From, new(gatewayv1.NamespacesFromSame)), allowed.Selector, l.Owner.GetNamespace(), namespace)
}

func (t *Topology) admits(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector, own, namespace string) answer {
	switch {
	case from == gatewayv1.NamespacesFromAll, from == gatewayv1.NamespacesFromSame && own == namespace:
		return yes
	case from == gatewayv1.NamespacesFromNone:
		return no
	case namespace == "" || IsVariable(namespace) || from == gatewayv1.NamespacesFromSame && own == "":
		return maybe
	case from == gatewayv1.NamespacesFromSelector:
		return t.selects(selector, namespace)
	}
	return no
}

func (t *Topology) selects(selector *metav1.LabelSelector, namespace string) answer {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || selector == nil {
		return no
	}
	has := labels.Set{corev1.LabelMetadataName: namespace}
	object, known := t.in.Object(corbel.Ref{Kind: gvk.Namespace.Kind, Name: namespace})
	if known {
		has = labels.Merge(object.GetLabels(), has)
		// A bundle adds a bare Namespace for what it uses, whoever else labels it.
		known = t.in.Complete() || len(object.Origin.Blocks) == 0 || len(has) > 1
	}
	result := yes
	list, _ := parsed.Requirements()
	for _, requirement := range list {
		switch {
		case !known && requirement.Key() != corev1.LabelMetadataName:
			result = maybe
		case !requirement.Matches(has):
			return no
		}
	}
	return result
}
