package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/hostname"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A host is what has listeners: a Gateway or a ListenerSet.
type host struct {
	self      Parent
	class     string
	listeners []Listener
}

// An attachment is a route's or a set's wish to attach to a parent, or the parent's offer.
type attachment struct {
	parent    Parent
	kind      Kind
	namespace string
	hosts     []string
	// listeners are those on offer.
	listeners []Listener
}

func (a attachment) Need() string { return a.parent.ref(a.namespace).String() }

func (a attachment) MetBy(offer corbel.Need) bool {
	other, ok := offer.(attachment)
	return ok && other.parent.ref(other.namespace) == a.parent.ref(a.namespace)
}

func (a attachment) fits(l Listener) bool {
	named := a.parent.Listener == l.name() || a.parent.Listener == "" && !l.Redirect
	return named && (a.parent.Port == 0 || a.parent.Port == l.port()) && l.takes(a.kind) &&
		(len(a.hosts) == 0 || slices.ContainsFunc(a.hosts, func(name string) bool { return hostname.Intersect(name, l.Host) }))
}

func (h host) declare(d *corbel.Declaration) {
	d.Provide(attachment{parent: h.self, listeners: h.listeners})
	for _, l := range h.listeners {
		d.Want(listening.Port{Class: h.class, Protocol: l.Protocol, Number: l.port()})
		for _, secret := range l.Certificates {
			d.Want(certified{secret.ref(h.self.Namespace), l.Host})
		}
	}
}

// attaching returns the wishes of either the sets or the routes that name the host.
func (h host) attaching(s *corbel.Scope, sets bool) []corbel.Declared[attachment] {
	return slices.DeleteFunc(corbel.Demands[attachment](s), func(a corbel.Declared[attachment]) bool {
		return !a.Need.MetBy(attachment{parent: h.self}) || (a.Need.kind == KindListenerSet) != sets
	})
}

// attachingLater returns the wishes of the routes that a controller will make, as Knative does.
func (h host) attachingLater(s *corbel.Scope) (wishes []corbel.Declared[attachment]) {
	if slices.ContainsFunc(corbel.Demands[listening.Front](s), func(f corbel.Declared[listening.Front]) bool {
		return h.self == Parent{Namespace: f.Need.Namespace, Name: f.Need.Name}
	}) {
		for _, routes := range corbel.Demands[listening.Routes](s) {
			wishes = append(wishes, corbel.Declared[attachment]{By: routes.By, Need: attachment{parent: h.self, kind: KindHTTPRoute, namespace: routes.Need.Namespace}})
		}
	}
	return wishes
}

func (h host) render(s *corbel.Scope, object runtime.Object, adaptations []corbel.Adaptation) error {
	later := h.attachingLater(s)
	routes := append(h.attaching(s, false), later...)
	var errs []error
	for _, route := range later { // A route that is a block reports this itself.
		if !slices.ContainsFunc(h.listeners, route.Need.fits) {
			errs = append(errs, field.Required(field.NewPath("Listeners"), "none takes the HTTPRoutes that are made for "+route.By+"; add one for HTTP or HTTPS"))
		}
	}
	for _, route := range routes {
		errs = append(errs, h.checkAdmits(route))
	}
	for i, l := range h.listeners {
		if valid.IsNil(l.Routes) {
			fitting := slices.DeleteFunc(slices.Clone(routes), func(route corbel.Declared[attachment]) bool { return !route.Need.fits(l) })
			path := corbel.Path(fmt.Sprintf("spec.listeners[%d].allowedRoutes.namespaces", i))
			adaptations = append(adaptations, admit(path, Namespaces{h.self.Namespace}, fitting, "listener "+l.name())...)
		}
	}
	errs = append(errs, s.Add(object, adaptations...))
	for i, l := range h.listeners {
		for _, secret := range l.Certificates {
			errs = append(errs, grant(s, h.self.ref(""), secret.ref(h.self.Namespace)))
		}
		if l.Redirect {
			errs = append(errs, h.addRedirect(s, l, field.NewPath("Listeners").Index(i)))
		}
	}
	return errors.Join(errs...)
}

// admit widens the namespaces that are admitted by default to those of what attaches.
func admit(path corbel.Path, admitted Namespaces, attaching []corbel.Declared[attachment], to string) (adaptations []corbel.Adaptation) {
	var causes []corbel.Cause
	for _, a := range attaching {
		if namespace := a.Need.namespace; !slices.Contains(admitted, namespace) {
			admitted, causes = append(admitted, namespace), append(causes, a.Because(fmt.Sprintf("it attaches to %s from namespace %s", to, namespace)))
		}
	}
	for _, cause := range causes {
		adaptations = append(adaptations, corbel.Derive(path, admitted.selector(), cause).Widening())
	}
	return adaptations
}

func (h host) checkAdmits(route corbel.Declared[attachment]) error {
	closed := -1
	for i, l := range h.listeners {
		if !route.Need.fits(l) {
			continue
		}
		if valid.IsNil(l.Routes) || !l.Routes.refuses(route.Need.namespace, h.self.Namespace) {
			return nil
		}
		closed = i
	}
	if closed >= 0 {
		return field.Forbidden(field.NewPath("Listeners").Index(closed).Child("Routes"),
			fmt.Sprintf("keeps out namespace %s, from which %s attaches; admit it, or leave Routes nil", route.Need.namespace, route.By))
	}
	return nil
}

// checkFits refuses a route's wish for a parent of the cluster that has no listener for it.
func (a attachment) checkFits(s *corbel.Scope, at *field.Path) error {
	anyHost := a
	anyHost.hosts = nil
	for _, offer := range corbel.Offers[attachment](s) {
		listeners := offer.Need.listeners
		if !a.MetBy(offer.Need) || len(listeners) == 0 || slices.ContainsFunc(listeners, a.fits) {
			continue
		}
		if others := slices.DeleteFunc(slices.Clone(listeners), func(l Listener) bool { return !anyHost.fits(l) }); len(others) > 0 {
			return field.Invalid(field.NewPath("Hosts"), strings.Join(a.hosts, ", "),
				fmt.Sprintf("%s listens only for %s; correct the host, or add a listener for it", a.Need(), strings.Join(hostsOf(others), ", ")))
		}
		var described []string
		for _, l := range listeners {
			described = append(described, fmt.Sprintf("%s (%s on %d)", l.name(), l.Protocol, l.port()))
		}
		return field.Invalid(at, a.parent.Name, fmt.Sprintf("%s has %s, of which none takes this %s; correct Listener or Port, or add a listener for it",
			a.Need(), strings.Join(described, ", "), a.kind))
	}
	return nil
}

func hostsOf(listeners []Listener) (hosts []string) {
	for _, l := range listeners {
		if !slices.Contains(hosts, l.Host) {
			hosts = append(hosts, l.Host)
		}
	}
	return hosts
}

// addRedirect answers with 301, as not every implementation has 308.
func (h host) addRedirect(s *corbel.Scope, l Listener, at *field.Path) error {
	if !valid.IsNil(l.Routes) && l.Routes.refuses(h.self.Namespace, h.self.Namespace) {
		return field.Forbidden(at.Child("Routes"), "keeps out its own namespace, where the redirect is; admit it, or leave Routes nil")
	}
	route, err := HTTPRoute{
		Name: h.self.Name + "-" + l.name() + "-redirect", Namespace: h.self.Namespace, Parents: []Parent{h.self.On(l.name())},
		Rules: []Rule{Prefix("/").Redirect(Redirect{Scheme: "https", Status: http.StatusMovedPermanently})},
	}.Object()
	if err != nil {
		return err
	}
	return s.Add(route, corbel.Computed("", nil, corbel.Cause{Why: "listener " + l.name() + " redirects to HTTPS"}))
}

// pastRedirects has a route name its listeners, where it would otherwise attach to
// one that redirects, and so be served with no TLS.
func pastRedirects(s *corbel.Scope, wish attachment) []Parent {
	for _, offer := range corbel.Offers[attachment](s) {
		if !wish.MetBy(offer.Need) || wish.parent.Listener != "" || !slices.ContainsFunc(offer.Need.listeners, func(l Listener) bool { return l.Redirect }) {
			continue
		}
		var named []Parent
		for _, l := range offer.Need.listeners {
			if wish.fits(l) && (valid.IsNil(l.Routes) || !l.Routes.refuses(wish.namespace, offer.Need.parent.Namespace)) {
				named = append(named, wish.parent.On(l.name()))
			}
		}
		return named
	}
	return nil
}
