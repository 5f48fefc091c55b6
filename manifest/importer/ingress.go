package importer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An ingress is an Ingress on its way to being routes.
type ingress struct {
	networkingv1.Ingress
	item  *item
	class string
	sites []*site
	// used has the annotations that were carried over.
	used map[string]bool
	// remarks tell of what changes its meaning.
	remarks []string
}

// A site is the rules of one Ingress for one host.
type site struct {
	host  string
	rules []gateway.Rule
}

func (in *ingress) annotation(key string) string {
	in.used[key] = true
	return in.Annotations[key]
}

func (j *job) convertIngresses() {
	byClass := map[string][]*ingress{}
	for _, it := range j.items {
		if !it.is(schema.GroupKind{Group: networkingv1.GroupName, Kind: "Ingress"}) || it.state == external {
			continue
		}
		if in, err := j.readIngress(it); err != nil {
			j.toDo(it, "", "it stays an Ingress: %v", err)
		} else {
			byClass[in.class] = append(byClass[in.class], in)
		}
	}
	for _, class := range tree.Keys(byClass) {
		for _, share := range shares(j.foldCanaries(byClass[class])) {
			j.convertClass(class, share)
		}
	}
}

// defaultIngressClass returns the class of an Ingress that names none.
func (j *job) defaultIngressClass() string {
	for _, it := range j.items {
		if it.ref.Kind == "IngressClass" && isAnnotated(it.object, networkingv1.AnnotationIsDefaultIngressClass) {
			return it.ref.Name
		}
	}
	return "ingress"
}

func (j *job) readIngress(it *item) (*ingress, error) {
	in := &ingress{item: it, used: map[string]bool{}}
	switch err := tree.Decode(it.object, &in.Ingress); {
	case err != nil:
		return nil, fmt.Errorf("it is malformed: %w", err)
	case in.APIVersion != networkingv1.SchemeGroupVersion.String():
		return nil, fmt.Errorf("it is %s; write it as %s", in.APIVersion, networkingv1.SchemeGroupVersion)
	case it.state != installed:
		return nil, fmt.Errorf("%s has unknown values; supply them, and import again", in.Name)
	case in.Annotations[nginx+"ssl-passthrough"] == "true":
		return nil, fmt.Errorf("%sssl-passthrough leaves TLS to the backend; write a gateway.TLSRoute", nginx)
	case slices.ContainsFunc(in.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return tls.SecretName == "" }):
		return nil, fmt.Errorf("%s uses its controller's default certificate; give it a secretName, and import again", in.Name)
	}
	in.Namespace = cmp.Or(in.Namespace, "default")
	in.class = cmp.Or(in.annotation("kubernetes.io/ingress.class"), ptr.Deref(in.Spec.IngressClassName, ""), j.defaultIngressClass())
	for _, rule := range in.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			to, err := j.ingressBackend(in.Namespace, path.Backend)
			if err != nil {
				return nil, err
			}
			in.add(rule.Host, in.rule(path, to))
		}
		if strings.HasPrefix(rule.Host, "*.") {
			in.remarks = append(in.remarks, rule.Host+" now matches any number of labels, and not just one; list the hosts if that is too many")
		}
	}
	if in.Spec.DefaultBackend != nil {
		to, err := j.ingressBackend(in.Namespace, *in.Spec.DefaultBackend)
		if err != nil {
			return nil, err
		}
		rest := gateway.Prefix("/").To(to)
		in.add("", rest)
		for _, s := range in.sites { // A host's own route hides those with no host, so it needs the rule too.
			if !slices.ContainsFunc(s.rules, func(r gateway.Rule) bool { return reflect.DeepEqual(r.Matches, rest.Matches) }) {
				s.rules = append(s.rules, rest)
			}
		}
	}
	if len(in.sites) == 0 {
		return nil, fmt.Errorf("%s has no backend, so there is no route to make", in.Name)
	}
	for _, s := range in.sites {
		for _, route := range in.routes(s, gateway.Parent{Name: "any"}) {
			if _, err := route.Object(); err != nil {
				return nil, fmt.Errorf("its route would not be valid: %w", err)
			}
		}
	}
	return in, nil
}

func (in *ingress) add(host string, rule gateway.Rule) {
	i := slices.IndexFunc(in.sites, func(s *site) bool { return s.host == host })
	if i < 0 {
		i, in.sites = len(in.sites), append(in.sites, &site{host: host})
	}
	in.sites[i].rules = append(in.sites[i].rules, rule)
}

func (j *job) ingressBackend(namespace string, b networkingv1.IngressBackend) (gateway.Backend, error) {
	switch {
	case b.Resource != nil:
		return gateway.Backend{Group: ptr.Deref(b.Resource.APIGroup, ""), Kind: b.Resource.Kind, Name: b.Resource.Name}, nil
	case b.Service == nil:
		return gateway.Backend{}, nil // The route's own check reports it.
	case b.Service.Port.Name == "":
		return gateway.Service(b.Service.Name, b.Service.Port.Number), nil
	}
	for _, namespace := range []string{namespace, unless(namespace, "default")} {
		if service := j.byRef[corbel.Ref{Kind: gvk.Service.Kind, Namespace: namespace, Name: b.Service.Name}]; service != nil {
			for _, port := range read[[]any](service.object, "spec.ports") {
				if nameOf(port) == b.Service.Port.Name {
					return gateway.Service(b.Service.Name, read[int32](port, "port")), nil
				}
			}
		}
	}
	return gateway.Backend{}, fmt.Errorf("a route needs the number of port %s of Service %s, which the input does not have; write the number, and import again",
		b.Service.Port.Name, b.Service.Name)
}

// routes returns as many as the API's limit on rules makes necessary. They all have one name so far.
func (in *ingress) routes(s *site, parents ...gateway.Parent) (routes []gateway.HTTPRoute) {
	const mostRules = 16
	route := gateway.HTTPRoute{Name: in.Name, Namespace: in.Namespace, Labels: in.Labels, Parents: parents}
	if s.host != "" {
		route.Hosts = []string{s.host}
	}
	if len(in.sites) > 1 {
		route.Name = stage.Name(in.Name + "-" + hostLabel(s.host))
	}
	for rules := range slices.Chunk(s.rules, mostRules) {
		route.Rules = rules
		routes = append(routes, route)
	}
	return routes
}

func hostLabel(host string) string {
	return cmp.Or(strings.Replace(host, "*", "wildcard", 1), "any")
}
