package explain

import (
	"fmt"
	"net/http"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/internal/hostname"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

// A journey is one request's way through one Gateway.
type journey struct {
	*Router
	request
	gateway  *model.Gateway
	table    *model.Table
	listener *model.Listener
	answer   Answer
}

func (r *Router) through(g *model.Gateway, request request) Answer {
	j := &journey{Router: r, request: request, gateway: g, table: r.tables[g]}
	j.answer = Answer{Gateway: model.Name(g.Object), Implementation: string(g.Implementation)}
	if j.chooseListener() {
		if winners := j.chooseEntries(); len(winners) > 0 {
			j.follow(winners)
		}
	}
	return j.answer
}

func (j *journey) note(format string, args ...any) {
	j.answer.Notes = append(j.answer.Notes, fmt.Sprintf(format, args...))
}

// stop ends the journey. What is not HTTP has no status.
func (j *journey) stop(status int, format string, args ...any) bool {
	if j.answer.Why = fmt.Sprintf(format, args...); j.isHTTP() {
		j.answer.Status = status
	}
	return false
}

func (j *journey) chooseListener() bool {
	j.adjustPort()
	if j.protocol == gatewayv1.HTTPSProtocolType {
		tls, https := j.gateway.ListenerFor(gatewayv1.TLSProtocolType, j.port, j.sni), j.gateway.ListenerFor(j.protocol, j.port, j.sni)
		if tls != nil && (https == nil || hostname.Specificity(tls.Host) > hostname.Specificity(https.Host)) {
			j.protocol, j.Host, j.Path = gatewayv1.TLSProtocolType, j.sni, "/"
		}
	}
	name := j.sni
	if j.protocol == gatewayv1.HTTPProtocolType || j.isHTTP() && !j.table.Isolates {
		name = j.Host
	}
	if j.listener = j.gateway.ListenerFor(j.protocol, j.port, name); j.listener == nil {
		return j.noListener(name)
	}
	j.use(j.listener)
	if other := j.gateway.ListenerFor(j.protocol, j.port, j.Host); j.isHTTP() && other != nil && other != j.listener {
		if j.table.Misdirects {
			return j.stop(http.StatusMisdirectedRequest, "the connection was made for %s, and the Host belongs to listener %s", j.sni, other.Name)
		}
		j.note("The Host belongs to listener %s, but %s does not claim to answer 421 for that.", other.Name, j.gateway.Implementation)
	}
	return true
}

func (j *journey) use(l *model.Listener) {
	j.answer.Gateway, j.answer.Listener, j.answer.ListenerSet = model.Name(l.Owner.Gateway.Object), string(l.Name), ""
	if l.Owner != &l.Owner.Gateway.Owner {
		j.answer.ListenerSet = model.Name(l.Owner.Object)
	}
}

// adjustPort lets a URL with no port mean the only one, as a Service in front often maps 80 to 8000.
func (j *journey) adjustPort() {
	var ports []int32
	for _, l := range j.gateway.Listeners {
		if l.Port == j.port || j.url.Port() != "" {
			return
		}
		if l.Protocol == j.protocol && !slices.Contains(ports, l.Port) {
			ports = append(ports, l.Port)
		}
	}
	if len(ports) == 1 {
		j.note("No listener has port %d, so the request is taken to be for %d.", j.port, ports[0])
		j.port = ports[0]
	}
}

func (j *journey) noListener(name string) bool {
	open := false
	for _, l := range j.gateway.Listeners {
		if l.Protocol != j.protocol || l.Port != j.port {
			continue
		}
		if open = open || l.Refused == ""; hostname.Covers(l.Host, name) {
			j.note("Listener %s would take it, but is refused with %s.", l.Name, l.Refused)
		}
	}
	switch {
	case !open:
		return j.stop(0, "nothing listens for %s on port %d", j.protocol, j.port)
	case j.protocol != gatewayv1.HTTPProtocolType && j.table.Isolates:
		return j.stop(0, "no listener on port %d has a certificate for %s", j.port, name)
	}
	return j.stop(http.StatusNotFound, "no listener on port %d has the host %s", j.port, name)
}
