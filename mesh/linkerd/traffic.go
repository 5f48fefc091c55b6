package linkerd

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Traffic is how callers' proxies treat a Service, or one of its routes. Linkerd
// reads it from annotations. A ServiceProfile for the Service overrides all of it.
type Traffic struct {
	// Retry is off if nil.
	Retry    *Retry
	Timeouts Timeouts
	// Breaker is off if nil. Only a Service can have one.
	Breaker *Breaker
}

// A Retry sends a failed request again, if its body is under 64 KiB. Use it only where that is safe.
type Retry struct {
	// HTTP and GRPC are the answers that count as failure. At least one is required.
	HTTP []Status
	GRPC []Code
	// Attempts counts those after the first. Zero means one.
	Attempts int
	// Timeout gives up on one attempt, and retries. Zero means never.
	Timeout time.Duration
}

// A Status is an HTTP status such as "429", or a range such as "500-504".
type Status string

// The ranges that have names.
const (
	ServerErrors  Status = "5xx"
	GatewayErrors Status = "gateway-error"
)

// A Code is a gRPC status.
type Code string

// The codes that Linkerd can retry.
const (
	Cancelled         Code = "cancelled" // Linkerd spells it so.
	DeadlineExceeded  Code = "deadline-exceeded"
	Internal          Code = "internal"
	ResourceExhausted Code = "resource-exhausted"
	Unavailable       Code = "unavailable"
)

// Timeouts bound a call. Zero means no bound.
type Timeouts struct {
	// Request covers all of it, retries too.
	Request time.Duration
	// Response covers one backend's answer.
	Response time.Duration
	// Idle is the longest that a stream may be silent.
	Idle time.Duration
}

// A Breaker stops calling an endpoint that keeps failing, and tries it again after a growing pause.
type Breaker struct {
	// Failures in a row trip it. Zero means seven.
	Failures int
	// MinPause and MaxPause bound the pause. Zero means a second, and a minute.
	MinPause, MaxPause time.Duration
}

// Annotations returns those of a Service, as for a chart's values.
func (t Traffic) Annotations() (map[string]string, error) { return t.annotations(&valid.Errors{}) }

// OnService returns the patch that annotates one of the cluster's own, named as "namespace/name".
func (t Traffic) OnService(name string) corbel.Patch {
	return annotate[*corev1.Service](t, name, &valid.Errors{})
}

// OnHTTPRoute is [Traffic.OnService] for a route whose parent is a Service. It overrides that Service's.
func (t Traffic) OnHTTPRoute(name string) corbel.Patch {
	return annotate[*gatewayv1.HTTPRoute](t, name, t.ofRoute(func(r Retry) bool { return len(r.HTTP) > 0 }, "HTTP"))
}

// OnGRPCRoute is [Traffic.OnHTTPRoute] for a GRPCRoute.
func (t Traffic) OnGRPCRoute(name string) corbel.Patch {
	return annotate[*gatewayv1.GRPCRoute](t, name, t.ofRoute(func(r Retry) bool { return len(r.GRPC) > 0 }, "GRPC"))
}

func (t Traffic) ofRoute(fits func(Retry) bool, answers string) *valid.Errors {
	var errs valid.Errors
	if t.Breaker != nil {
		errs.Invalid(field.NewPath("Breaker"), field.OmitValueType{}, "Linkerd reads it only from a Service; put it there")
	}
	if t.Retry != nil && len(t.Retry.HTTP)+len(t.Retry.GRPC) > 0 && !fits(*t.Retry) {
		errs.Required(field.NewPath("Retry", answers), "this kind of route goes by these answers")
	}
	return &errs
}

func annotate[T interface {
	runtime.Object
	metav1.Object
}](t Traffic, name string, errs *valid.Errors) corbel.Patch {
	annotations, err := t.annotations(errs)
	return corbel.TryEdit(name, func(object T) error {
		object.SetAnnotations(joined(object.GetAnnotations(), annotations))
		return err
	})
}

func (t Traffic) annotations(errs *valid.Errors) (map[string]string, error) {
	at := field.NewPath("Timeouts")
	all := map[string]string{
		"timeout.linkerd.io/request":  duration(errs, at.Child("Request"), t.Timeouts.Request),
		"timeout.linkerd.io/response": duration(errs, at.Child("Response"), t.Timeouts.Response),
		"timeout.linkerd.io/idle":     duration(errs, at.Child("Idle"), t.Timeouts.Idle),
	}
	if t.Retry != nil {
		t.Retry.set(all, errs, t.Timeouts.Request)
	}
	if t.Breaker != nil {
		t.Breaker.set(all, errs)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return withoutEmpty(all), nil
}

var statuses = regexp.MustCompile(`^([1-5]\d\d)(?:-([1-5]\d\d))?$`)

func (r Retry) set(all map[string]string, errs *valid.Errors, whole time.Duration) {
	at := field.NewPath("Retry")
	var http, grpc []string
	for n, status := range r.HTTP {
		if ends := statuses.FindStringSubmatch(string(status)); status != ServerErrors && status != GatewayErrors && (ends == nil || cmp.Or(ends[2], ends[1]) < ends[1]) {
			errs.Invalid(at.Child("HTTP").Index(n), status, `write a status such as "429", a range such as "500-504", or linkerd.ServerErrors`)
		}
		http = append(http, string(status))
	}
	for n, code := range r.GRPC {
		valid.RequiredOneOf(errs, at.Child("GRPC").Index(n), code, Cancelled, DeadlineExceeded, Internal, ResourceExhausted, Unavailable)
		grpc = append(grpc, string(code))
	}
	if http == nil && grpc == nil {
		errs.Required(at.Child("HTTP"), "say which answers to retry, such as linkerd.GatewayErrors")
	}
	if errs.Between(at.Child("Attempts"), r.Attempts, 1, math.MaxUint16); whole > 0 && r.Timeout >= whole {
		errs.Invalid(at.Child("Timeout"), r.Timeout.String(), "it would leave no time for a retry; use less than Timeouts.Request")
	}
	all["retry.linkerd.io/http"], all["retry.linkerd.io/grpc"] = strings.Join(http, ","), strings.Join(grpc, ",")
	all["retry.linkerd.io/limit"], all["retry.linkerd.io/timeout"] = count(r.Attempts), duration(errs, at.Child("Timeout"), r.Timeout)
}

func (b Breaker) set(all map[string]string, errs *valid.Errors) {
	const key = "balancer.linkerd.io/failure-accrual"
	at := field.NewPath("Breaker")
	errs.Between(at.Child("Failures"), b.Failures, 1, math.MaxInt32)
	if least, most := cmp.Or(b.MinPause, time.Second), cmp.Or(b.MaxPause, time.Minute); least > most {
		errs.Invalid(at.Child("MinPause"), least.String(), "use no more than MaxPause, %s", most)
	}
	all[key], all[key+"-consecutive-max-failures"] = "consecutive", count(b.Failures)
	all[key+"-consecutive-min-penalty"] = duration(errs, at.Child("MinPause"), b.MinPause)
	all[key+"-consecutive-max-penalty"] = duration(errs, at.Child("MaxPause"), b.MaxPause)
}

// duration writes a whole number of one unit, which is all that Linkerd reads. Zero is "".
func duration(errs *valid.Errors, at *field.Path, d time.Duration) string {
	switch {
	case d < 0 || d%time.Millisecond != 0:
		errs.Invalid(at, d.String(), "use a whole number of milliseconds, above zero")
	case d%time.Second != 0:
		return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
	case d > 0:
		return strconv.FormatInt(int64(d/time.Second), 10) + "s"
	}
	return ""
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func withoutEmpty(all map[string]string) map[string]string {
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

func joined(own, more map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, own)
	maps.Copy(all, more)
	return all
}
