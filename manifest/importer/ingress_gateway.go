package importer

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/stage"
)

// An edge is the Gateway that takes the place of one class's controller, with its routes.
type edge struct {
	gateway.Gateway
	blocks []corbel.Block
	// routed has the hosts with rules, and redirected those whose redirect is made.
	routed, redirected map[string]bool
	// taken reports a name that is in use, and takes it if not.
	taken func(corbel.Ref) bool
}

// shares splits a class's Ingresses if one Gateway could not have all their listeners. Those with a host in common stay together.
func shares(ingresses []*ingress) (all [][]*ingress) {
	const mostListeners = 64
	shareOf, listeners := map[string]int{}, 0
	for _, in := range ingresses {
		var hosts []string
		for _, tls := range in.Spec.TLS {
			hosts = append(hosts, tls.Hosts...)
		}
		added := len(slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { _, has := shareOf[host]; return has }))
		for _, rule := range in.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
		share := len(all) - 1
		if i := slices.IndexFunc(hosts, func(host string) bool { _, has := shareOf[host]; return has }); i >= 0 {
			share = shareOf[hosts[i]]
		} else if share < 0 || listeners+added > mostListeners {
			all, share, listeners = append(all, nil), share+1, 2 // One for HTTP, and one for TLS with no host.
		}
		for _, host := range hosts {
			shareOf[host] = share
		}
		all[share], listeners = append(all[share], in), listeners+added
	}
	return all
}

// convertClass makes one Gateway, as the class had one address. What it renders then goes the way of any other input.
func (j *job) convertClass(class string, ingresses []*ingress) {
	names := map[corbel.Ref]bool{}
	e := &edge{routed: map[string]bool{}, redirected: map[string]bool{}, taken: func(ref corbel.Ref) bool {
		defer func() { names[ref] = true }()
		return names[ref] || j.byRef[ref] != nil
	}}
	if e.Namespace = ingresses[0].Namespace; slices.ContainsFunc(ingresses, func(in *ingress) bool { return in.Namespace != e.Namespace }) {
		e.Namespace = "gateway"
	}
	e.Name, e.Class = e.free(gvk.Gateway, e.Namespace, stage.Name(class)), j.options.GatewayClass
	if classes := j.installs(func(it *item) bool { return it.is(gvk.GatewayClass) }); len(classes) == 1 {
		e.Class = cmp.Or(e.Class, classes[0].ref.Name)
	}
	guessed := e.Class == ""
	e.Class, e.Listeners = cmp.Or(e.Class, class), []gateway.Listener{gateway.HTTP("")}
	for _, in := range ingresses {
		e.listen(in)
		for _, s := range in.sites {
			e.routed[s.host] = true
		}
	}
	for _, in := range ingresses {
		for _, s := range in.sites {
			e.route(in, s)
		}
	}
	api, _ := j.gatewayAPI()
	rendered, err := corbel.Cluster{Name: j.cluster.Name, Provided: []corbel.Need{api}, Blocks: append(e.blocks, e.Gateway)}.Render()
	if err != nil {
		for _, in := range ingresses {
			j.toDo(in.item, "", "it stays an Ingress, as the Gateway for its class would not be valid: %s", reasons(err))
		}
		return
	}
	for _, it := range itemsOf(rendered) {
		if it.origin = (corbel.Origin{}); !isBareNamespace(it) {
			j.add(it)
		}
	}
	for _, in := range ingresses {
		in.item.state = omitted
		j.report(in)
	}
	made := j.byRef[corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.Gateway.Kind, Namespace: e.Namespace, Name: e.Name}]
	j.note(made, "it replaces the Ingresses of class %s, at a new address; move DNS to it before you delete them", class)
	if guessed {
		j.toDo(made, "", "its class has the name of the Ingresses' class, %s; set Class to a GatewayClass that the cluster has", class)
	}
}

func (e *edge) free(kind schema.GroupKind, namespace, name string) string {
	free := name
	for n := 2; e.taken(corbel.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: free}); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// listen adds a listener for each host with a certificate, and the Certificates that cert-manager made for the Ingress.
func (e *edge) listen(in *ingress) {
	for _, tls := range in.Spec.TLS {
		secret, hosts := gateway.Secret(tls.SecretName).In(unless(in.Namespace, e.Namespace)), tls.Hosts
		if len(hosts) == 0 {
			hosts = []string{""}
		}
		for _, host := range hosts {
			if i := slices.IndexFunc(e.Listeners[1:], func(l gateway.Listener) bool { return l.Host == host }); i < 0 {
				e.Listeners = append(e.Listeners, gateway.HTTPS(host, secret).Named("https-"+hostLabel(host)))
			} else if first := e.Listeners[1+i].Certificates[0]; first != secret {
				in.remarks = append(in.remarks, "the Secret "+tls.SecretName+" is not used for "+hostLabel(host)+", which has "+first.Name+" already; choose one")
			}
		}
		if len(tls.Hosts) == 0 {
			continue
		}
		c := gateway.Certificate{
			Name: tls.SecretName, Namespace: in.Namespace, Hosts: tls.Hosts,
			Issuer: in.annotation("cert-manager.io/issuer"), ClusterIssuer: in.annotation("cert-manager.io/cluster-issuer"),
		}
		if c.Issuer+c.ClusterIssuer != "" && !e.taken(corbel.Ref{Group: "cert-manager.io", Kind: "Certificate", Namespace: c.Namespace, Name: c.Name}) {
			e.blocks = append(e.blocks, c)
		}
	}
}

// secure returns the name of the HTTPS listener that a host's clients reach, or "".
func (e *edge) secure(host string) string {
	_, domain, _ := strings.Cut(host, ".")
	for _, wanted := range []string{host, "*." + domain, ""} {
		if i := slices.IndexFunc(e.Listeners[1:], func(l gateway.Listener) bool { return l.Host == wanted }); i >= 0 {
			return e.Listeners[1+i].Name
		}
	}
	return ""
}

func (e *edge) route(in *ingress, s *site) {
	whole := gateway.Parent{Name: e.Name, Namespace: unless(e.Namespace, in.Namespace)}
	plain, secure := whole.On("http"), e.secure(s.host)
	parents := []gateway.Parent{whole}
	var routes []gateway.HTTPRoute
	switch {
	case s.host == "": // On a host's own listener it would rank with that host's routes.
		parents = []gateway.Parent{plain}
		for _, l := range e.Listeners[1:] {
			if l.Host == "" || !e.routed[l.Host] {
				parents = append(parents, whole.On(l.Name))
			}
		}
	case secure == "":
		parents = []gateway.Parent{plain}
	case in.redirects():
		if parents = []gateway.Parent{whole.On(secure)}; !e.redirected[s.host] {
			redirect := in.routes(s, plain)[0]
			redirect.Name += "-redirect"
			redirect.Rules = []gateway.Rule{gateway.Prefix("/").Redirect(gateway.Redirect{Scheme: "https", Status: http.StatusPermanentRedirect})}
			routes, e.redirected[s.host] = append(routes, redirect), true
		}
	}
	for _, route := range append(in.routes(s, parents...), routes...) {
		route.Name = e.free(gvk.HTTPRoute, route.Namespace, route.Name)
		e.blocks = append(e.blocks, route)
	}
}
