package explain

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/internal/hostname"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

// chooseEntries returns the match that wins and any that are pooled with it, and records their rivals.
func (j *journey) chooseEntries() (winners []*model.Entry) {
	if !j.isHTTP() {
		j.Path = "/"
	}
	var able, unable []*model.Entry
	for e := range j.table.Lookup(j.Host, j.Path) {
		switch l := e.Listener; {
		case l == nil && e.Rule.Route.Kind == "TLSRoute" && j.protocol == gatewayv1.HTTPSProtocolType:
			unable = append(unable, e) // It might have taken the connection.
		case e.Rule.Route.IsHTTP() != j.isHTTP(), l != nil && (l.Port != j.port || l.Protocol != j.protocol):
		case j.obstacle(e) == "":
			able = append(able, e)
		default:
			unable = append(unable, e)
		}
	}
	slices.SortStableFunc(able, func(a, b *model.Entry) int {
		order, _, _ := j.table.Compare(a, b)
		return order
	})
	seen := map[*model.Rule]bool{}
	for i, e := range able {
		switch {
		case i == 0:
			winners = append(winners, e)
		case seen[e.Rule]:
		case j.table.Pools(able[0], e):
			winners = append(winners, e)
			j.note("Rule %d of %s has the same match, so %s pools their backends.", e.Rule.Index, model.Name(e.Rule.Route.Object), j.gateway.Implementation)
		default:
			_, why, tie := j.table.Compare(able[0], e)
			j.lose(e, why, tie >= model.TieByCreation)
		}
		seen[e.Rule] = true
	}
	for _, e := range unable {
		if !seen[e.Rule] {
			j.lose(e, j.obstacle(e), false)
		}
		seen[e.Rule] = true
	}
	if len(able) == 0 {
		j.stop(http.StatusNotFound, "no route matches")
		if len(j.charts) > 0 {
			j.note("The routes that charts make are not seen, and these releases set parentRefs: %s.", some(j.charts))
		}
	}
	return winners
}

// obstacle says what keeps the request from an entry whose host and path it has.
func (j *journey) obstacle(e *model.Entry) string {
	switch {
	case e.Listener == nil:
		return fmt.Sprintf("its parent refuses it with %s", e.Attachment.Refused)
	case e.Listener.Refused != "":
		return fmt.Sprintf("its listener %s is refused with %s", e.Listener.Name, e.Listener.Refused)
	case !j.table.Compete(j.listener, e.Listener):
		return fmt.Sprintf("it is on listener %s, and only the routes of %s count", e.Listener.Name, j.listener.Name)
	case j.table.OwnDomains && len(e.Rule.Route.Hosts) == 0:
		return fmt.Sprintf("it is a service of its own, under a name that %s chooses", j.gateway.Implementation)
	case j.table.Skips(e):
		return fmt.Sprintf("%s skips a redirect to the scheme that the request has", j.gateway.Implementation)
	}
	if unmet := e.Unmet(j.request.Request, j.table.Behaviour); unmet != "" {
		return "it needs " + unmet
	}
	if narrowest := j.table.NarrowestHost(e.Listener, j.Host); j.table.OneHost && narrowest != hostname.Key(e.Host) {
		return fmt.Sprintf("%s tries only the routes of the narrowest host name", j.gateway.Implementation)
	}
	return ""
}

func (j *journey) lose(e *model.Entry, why string, tied bool) {
	route := e.Rule.Route
	j.answer.Undecided = j.answer.Undecided || tied
	j.answer.Rivals = append(j.answer.Rivals, Rival{Route: model.Name(route.Object), Kind: route.Kind, Rule: e.Rule.Index, Match: e.String(), Why: why, Tied: tied})
}

// some lists the first few.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
