package explain

import (
	"cmp"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

// follow says what the rule that won does. The others bring only their backends.
func (j *journey) follow(winners []*model.Entry) {
	e := winners[0]
	a, rule := &j.answer, e.Rule
	j.use(e.Listener)
	a.Route, a.Kind, a.Rule, a.Filters = model.Name(rule.Route.Object), rule.Route.Kind, new(rule.Index), describe(rule.Filters)
	if j.isHTTP() {
		a.Match = e.String()
	}
	if e.Attachment.Assumed {
		j.note("The listener is taken to admit the route's namespace, whose labels the input lacks.")
	}
	var backends []model.Backend
	for _, winner := range winners {
		backends = append(backends, winner.Rule.Backends(j.in)...)
	}
	j.listPolicies(e, backends)

	if extensions := rule.Extensions(); j.table.Fails(rule) {
		j.stop(http.StatusInternalServerError, "%s lacks one of the rule's filters", j.gateway.Implementation)
	} else if unresolved := slices.IndexFunc(extensions, j.isUnresolved); unresolved >= 0 {
		j.stop(http.StatusInternalServerError, "the filter %s cannot be resolved", extensions[unresolved].To)
	} else if redirect := rule.Redirect(); redirect != nil {
		a.Status, a.Location = ptr.Deref(redirect.StatusCode, http.StatusFound), j.location(e, redirect)
	} else {
		j.rewrite(e)
		j.split(backends)
	}
}

func (j *journey) isUnresolved(filter gatewayref.Reference) bool {
	unplaced := filter.To
	unplaced.Namespace = ""
	_, found := j.in.Object(filter.To)
	_, mayBe := j.in.Object(unplaced)
	absent := j.in.Complete() && !found && !mayBe && filter.To.Namespace != "" && !model.MayBeMade(j.in, filter.To.Namespace)
	return absent || j.gateway.Implementation.Foreign(filter.To.Group)
}

func (j *journey) listPolicies(e *model.Entry, backends []model.Backend) {
	targets := slices.Concat(j.policies.On(e.Rule.Route.Ref(), string(ptr.Deref(e.Rule.Name, ""))), j.policies.Above(e.Listener))
	for _, b := range backends {
		if b.Service != nil {
			port, _ := b.Service.Port(b.Port, "TCP")
			targets = append(targets, j.policies.On(b.To, port.Name)...)
		} else {
			targets = append(targets, j.policies.On(b.To, "")...)
		}
	}
	for i, target := range targets {
		if by, ref := j.gateway.Implementation, target.Policy.Ref(); by.Foreign(ref.Group) {
			j.note("%s does not hold, as %s does not read it.", ref, by)
			continue
		}
		policy := Policy{Policy: target.Policy.Ref(), Target: target.To}
		if by := slices.IndexFunc(targets[:i], func(narrower model.Target) bool { return narrower.Replaces(target) }); by >= 0 {
			policy.ReplacedBy = targets[by].Policy.Ref()
		}
		j.answer.Policies = append(j.answer.Policies, policy)
	}
}

func (j *journey) split(backends []model.Backend) {
	var total, served int32
	for _, b := range backends {
		backend := Backend{
			Namespace: b.To.Namespace, Name: b.To.Name, Port: b.Port, Weight: b.Weight,
			Refused: string(b.Fault(j.in, j.gateway.Implementation)), Filters: describe(b.Filters),
		}
		if b.To.GroupKind() != gvk.Service {
			backend.Kind = b.To.Kind
		}
		if j.answer.Backends, total = append(j.answer.Backends, backend), total+b.Weight; backend.Refused == "" {
			served += b.Weight
		}
	}
	for i, b := range j.answer.Backends {
		if !j.table.Redistributes {
			j.answer.Backends[i].Percent = 100 * float64(b.Weight) / float64(max(total, 1))
		} else if b.Refused == "" {
			j.answer.Backends[i].Percent = 100 * float64(b.Weight) / float64(max(served, 1))
		}
	}
	switch {
	case served > 0:
		j.answer.Status = http.StatusOK
	case total > 0:
		j.stop(http.StatusInternalServerError, "every backend is refused")
	default:
		j.stop(j.table.Unweighted, "the rule has no backend with a weight")
	}
}

func (j *journey) rewrite(e *model.Entry) {
	if !j.isHTTP() {
		return
	}
	j.answer.Host, j.answer.Path = j.authority, j.Path
	for _, filter := range e.Rule.Filters {
		if rewrite := filter.URLRewrite; rewrite != nil {
			j.answer.Host, j.answer.Path = cmp.Or(string(ptr.Deref(rewrite.Hostname, "")), j.authority), j.modified(e, rewrite.Path)
		}
	}
}

func (j *journey) modified(e *model.Entry, modifier *gatewayv1.HTTPPathModifier) string {
	switch {
	case modifier == nil:
		return j.Path
	case modifier.ReplaceFullPath != nil:
		return *modifier.ReplaceFullPath
	}
	replacement, rest := ptr.Deref(modifier.ReplacePrefixMatch, ""), strings.TrimPrefix(j.Path, e.Stem())
	if j.table.CutsSlash && rest == "" && e.Path.Value != j.Path {
		rest = j.Path // This path lacks the slash, so nothing is cut.
	}
	return cmp.Or(strings.TrimSuffix(replacement, "/")+rest, "/")
}

func (j *journey) location(e *model.Entry, redirect *gatewayv1.HTTPRequestRedirectFilter) string {
	scheme, host := ptr.Deref(redirect.Scheme, j.url.Scheme), cmp.Or(string(ptr.Deref(redirect.Hostname, "")), withoutPort(j.authority))
	port := strconv.Itoa(int(j.port))
	switch {
	case redirect.Port != nil:
		port = strconv.Itoa(int(*redirect.Port))
	case redirect.Scheme != nil:
		port = defaultPorts[scheme]
	case j.table.KeepsPort:
		_, port, _ = net.SplitHostPort(j.authority)
	}
	if port != "" && port != defaultPorts[scheme] {
		host = net.JoinHostPort(host, port)
	}
	return strings.TrimSuffix(scheme+"://"+host+j.modified(e, redirect.Path)+"?"+j.url.RawQuery, "?")
}
