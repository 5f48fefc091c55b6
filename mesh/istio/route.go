package istio

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	networkingapi "istio.io/api/networking/v1alpha3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/meshmath"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Route of a [VirtualService] sends the requests that it matches to its destinations.
type Route struct {
	// Name shows in access logs. It may be empty.
	Name string
	// Matches are alternatives, and mean what they do in Gateway API. Empty means every request.
	Matches []gateway.Match
	// To share the requests by weight. One is required.
	To []Destination
	// Timeout bounds a request with all its tries. Zero means none.
	Timeout time.Duration
	// Retry is nil for Istio's own: twice, if the request was never received.
	Retry *Retry
	// Mirrors get a copy, and their answers are dropped.
	Mirrors []Mirror
	// Fault delays or fails some requests. A route with one has no Timeout and no Retry.
	Fault *Fault
}

// Retry tries a request again. The zero value never does.
type Retry struct {
	// Attempts counts those after the first.
	Attempts int
	// Timeout bounds each try. Zero means the route's.
	Timeout time.Duration
	// On and Codes say what to try again on. With neither it is Istio's own list.
	On    []Failure
	Codes []int
	// Backoff is the least wait between tries. Zero means 25 ms.
	Backoff time.Duration
}

// A Failure is something that a [Retry] can follow.
type Failure string

// The failures.
const (
	ServerError     Failure = "5xx"
	GatewayError    Failure = "gateway-error"
	ConnectFailure  Failure = "connect-failure"
	Reset           Failure = "reset"
	RefusedStream   Failure = "refused-stream"
	GRPCUnavailable Failure = "unavailable"
	GRPCCancelled   Failure = "cancelled"
	GRPCDeadline    Failure = "deadline-exceeded"
	GRPCExhausted   Failure = "resource-exhausted"
)

// FullTries is how many tries can each run to their Timeout within a route's, backoff aside.
func (r Retry) FullTries(timeout time.Duration) int {
	return meshmath.FullTries(r.Attempts, timeout, r.Timeout)
}

// A Mirror gets a copy of requests.
type Mirror struct {
	// To is required, and has no Weight.
	To Destination
	// Percent is how many. Zero means all.
	Percent float64
}

// A Fault is injected in the caller's proxy. It needs a Delay or a Status.
type Fault struct {
	// Delay holds DelayPercent of the requests back. A percentage of zero means all.
	Delay        time.Duration
	DelayPercent float64
	// Status answers StatusPercent of them. A percentage of zero means all.
	Status        int
	StatusPercent float64
}

func (r Route) build(errs *valid.Errors, at *field.Path) *networkingapi.HTTPRoute {
	route := &networkingapi.HTTPRoute{
		Name: r.Name, Timeout: duration(errs, at.Child("Timeout"), r.Timeout),
		Retries: r.Retry.build(errs, at.Child("Retry")), Fault: r.Fault.build(errs, at.Child("Fault")),
	}
	for i, match := range r.Matches {
		route.Match = append(route.Match, buildMatch(errs, at.Child("Matches").Index(i), match)...)
	}
	if len(r.To) != 1 && !slices.ContainsFunc(r.To, func(d Destination) bool { return d.Weight > 0 }) {
		errs.Required(at.Child("To"), "give one destination, or several with their weights")
	}
	for i, to := range r.To {
		route.Route = append(route.Route, &networkingapi.HTTPRouteDestination{Destination: to.build(errs, at.Child("To").Index(i)), Weight: to.Weight})
	}
	for i, mirror := range r.Mirrors {
		at := at.Child("Mirrors").Index(i)
		if mirror.To.Weight != 0 {
			errs.Invalid(at.Child("To", "Weight"), mirror.To.Weight, "a mirror has a Percent instead")
		}
		route.Mirrors = append(route.Mirrors, &networkingapi.HTTPMirrorPolicy{
			Destination: mirror.To.build(errs, at.Child("To")), Percentage: share(errs, at.Child("Percent"), mirror.Percent),
		})
	}
	if r.Fault != nil && (r.Timeout != 0 || r.Retry != nil && r.Retry.Attempts > 0) {
		errs.Invalid(at.Child("Fault"), field.OmitValueType{}, "a fault comes before Timeout and Retry, so it tests neither; put them on the caller's own route")
	}
	return route
}

func share(errs *valid.Errors, at *field.Path, value float64) *networkingapi.Percent {
	return &networkingapi.Percent{Value: percent(errs, at, cmp.Or(value, 100))}
}

func (r *Retry) build(errs *valid.Errors, at *field.Path) *networkingapi.HTTPRetry {
	if r == nil {
		return nil
	}
	if r.Attempts == 0 && (r.Timeout != 0 || r.Backoff != 0 || len(r.On)+len(r.Codes) > 0) {
		errs.Required(at.Child("Attempts"), "say how often to try again")
	}
	for i, failure := range r.On {
		valid.RequiredOneOf(errs, at.Child("On").Index(i), failure,
			ServerError, GatewayError, ConnectFailure, Reset, RefusedStream, GRPCUnavailable, GRPCCancelled, GRPCDeadline, GRPCExhausted)
	}
	for i, code := range r.Codes {
		if code < 400 || http.StatusText(code) == "" {
			errs.Invalid(at.Child("Codes").Index(i), code, "use a standard status from 400 to 599")
		}
	}
	return &networkingapi.HTTPRetry{
		Attempts: count[int32](errs, at.Child("Attempts"), r.Attempts), RetryOn: strings.Join(append(texts(r.On), texts(r.Codes)...), ","),
		PerTryTimeout: duration(errs, at.Child("Timeout"), r.Timeout), Backoff: duration(errs, at.Child("Backoff"), r.Backoff),
	}
}

func (f *Fault) build(errs *valid.Errors, at *field.Path) *networkingapi.HTTPFaultInjection {
	if f == nil {
		return nil
	}
	fault := &networkingapi.HTTPFaultInjection{}
	if f.Delay != 0 {
		fault.Delay = &networkingapi.HTTPFaultInjection_Delay{
			HttpDelayType: &networkingapi.HTTPFaultInjection_Delay_FixedDelay{FixedDelay: duration(errs, at.Child("Delay"), f.Delay)},
			Percentage:    share(errs, at.Child("DelayPercent"), f.DelayPercent),
		}
	} else if f.DelayPercent != 0 || f.Status == 0 && f.StatusPercent == 0 {
		errs.Required(at.Child("Delay"), "say how long to hold requests back, or set only a Status")
	}
	if errs.Between(at.Child("Status"), f.Status, 200, 599); f.Status != 0 {
		fault.Abort = &networkingapi.HTTPFaultInjection_Abort{
			ErrorType:  &networkingapi.HTTPFaultInjection_Abort_HttpStatus{HttpStatus: int32(f.Status)}, //nolint:gosec // Checked above.
			Percentage: share(errs, at.Child("StatusPercent"), f.StatusPercent),
		}
	} else if f.StatusPercent != 0 {
		errs.Required(at.Child("Status"), "say what to answer with")
	}
	return fault
}
