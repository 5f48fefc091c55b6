package istio

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	networkingapi "istio.io/api/networking/v1alpha3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Balance is an [Algorithm] or a [Hash].
type Balance interface {
	set(*valid.Errors, *field.Path, *networkingapi.LoadBalancerSettings)
}

// An Algorithm spreads calls with no regard to who makes them.
type Algorithm string

// The algorithms.
const (
	LeastRequest Algorithm = "LEAST_REQUEST"
	RoundRobin   Algorithm = "ROUND_ROBIN"
	Random       Algorithm = "RANDOM"
)

func (a Algorithm) set(errs *valid.Errors, at *field.Path, settings *networkingapi.LoadBalancerSettings) {
	valid.RequiredOneOf(errs, at, a, LeastRequest, RoundRobin, Random)
	simple := networkingapi.LoadBalancerSettings_SimpleLB(networkingapi.LoadBalancerSettings_SimpleLB_value[string(a)])
	settings.LbPolicy = &networkingapi.LoadBalancerSettings_Simple{Simple: simple}
}

// A Hash sends like requests to the same pod. With no field set it goes by the caller's address.
type Hash struct {
	// Header, Query or Cookie names what to go by. The proxy sets a missing cookie.
	Header, Query, Cookie string
	// Lifetime is that cookie's. Zero means the browser's session.
	Lifetime time.Duration
}

func (h Hash) set(errs *valid.Errors, at *field.Path, settings *networkingapi.LoadBalancerSettings) {
	hash := &networkingapi.LoadBalancerSettings_ConsistentHashLB{}
	switch named := slices.DeleteFunc([]string{h.Header, h.Query, h.Cookie}, func(name string) bool { return name == "" }); {
	case len(named) > 1 || h.Lifetime != 0 && h.Cookie == "":
		errs.Invalid(at, field.OmitValueType{}, "set one of Header, Query and Cookie, and Lifetime only with the last")
	case h.Header != "":
		errs.Header(at.Child("Header"), h.Header)
		hash.HashKey = &networkingapi.LoadBalancerSettings_ConsistentHashLB_HttpHeaderName{HttpHeaderName: h.Header}
	case h.Query != "":
		errs.Header(at.Child("Query"), h.Query)
		hash.HashKey = &networkingapi.LoadBalancerSettings_ConsistentHashLB_HttpQueryParameterName{HttpQueryParameterName: h.Query}
	case h.Cookie != "":
		errs.Header(at.Child("Cookie"), h.Cookie)
		errs.Duration(at.Child("Lifetime"), h.Lifetime)
		hash.HashKey = &networkingapi.LoadBalancerSettings_ConsistentHashLB_HttpCookie{
			HttpCookie: &networkingapi.LoadBalancerSettings_ConsistentHashLB_HTTPCookie{Name: h.Cookie, Ttl: durationpb.New(h.Lifetime)},
		}
	default:
		hash.HashKey = &networkingapi.LoadBalancerSettings_ConsistentHashLB_UseSourceIp{UseSourceIp: true}
	}
	settings.LbPolicy = &networkingapi.LoadBalancerSettings_ConsistentHash{ConsistentHash: hash}
}

// Locality goes by the nodes' topology labels. The zero value prefers the caller's
// zone, then its region. Set at most one field.
type Locality struct {
	// Failover says, for a region, which other takes over from it.
	Failover map[string]string
	// Priority are labels of the pods. Those that share more of the first with the caller are preferred.
	Priority []string
	// Distribute says where the calls from a place go, in percentages that add up
	// to 100. A place is written "region/zone/*".
	Distribute map[string]map[string]int
}

func (l *Locality) failsOver() bool { return l != nil && len(l.Distribute) == 0 }

func (r DestinationRule) balancer(errs *valid.Errors) *networkingapi.LoadBalancerSettings {
	if valid.IsNil(r.Balance) && r.Locality == nil {
		return nil
	}
	settings := &networkingapi.LoadBalancerSettings{LocalityLbSetting: r.Locality.build(errs, field.NewPath("Locality"))}
	if !valid.IsNil(r.Balance) {
		r.Balance.set(errs, field.NewPath("Balance"), settings)
	}
	return settings
}

func (l *Locality) build(errs *valid.Errors, at *field.Path) *networkingapi.LocalityLoadBalancerSetting {
	if l == nil {
		return nil
	}
	if min(len(l.Failover), 1)+min(len(l.Priority), 1)+min(len(l.Distribute), 1) > 1 {
		errs.Invalid(at, field.OmitValueType{}, "set only one of Failover, Priority and Distribute")
	}
	setting := &networkingapi.LocalityLoadBalancerSetting{FailoverPriority: slices.Clone(l.Priority)}
	for i, label := range l.Priority {
		errs.Annotations(at.Child("Priority").Index(i), map[string]string{label: ""})
	}
	for _, from := range tree.Keys(l.Failover) {
		to := l.Failover[from]
		if from == to || from == "" || to == "" || strings.ContainsAny(from+to, "/*") {
			errs.Invalid(at.Child("Failover").Key(from), to, "name two different regions; zones fail over within theirs unasked")
		}
		setting.Failover = append(setting.Failover, &networkingapi.LocalityLoadBalancerSetting_Failover{From: from, To: to})
	}
	for _, from := range tree.Keys(l.Distribute) {
		at, weights, total := at.Child("Distribute").Key(from), map[string]uint32{}, 0
		for _, to := range tree.Keys(l.Distribute[from]) {
			weight := l.Distribute[from][to]
			if total += weight; weight == 0 {
				errs.Invalid(at.Key(to), weight, "leave out a place that gets nothing")
			}
			weights[to] = count[uint32](errs, at.Key(to), weight)
		}
		if total != 100 {
			errs.Invalid(at, total, "the percentages must add up to 100")
		}
		setting.Distribute = append(setting.Distribute, &networkingapi.LocalityLoadBalancerSetting_Distribute{From: from, To: weights})
	}
	return setting
}
