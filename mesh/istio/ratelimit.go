package istio

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	networkingv1alpha3 "istio.io/client-go/pkg/apis/networking/v1alpha3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A LocalRateLimit has each proxy answer 429 beyond its own share. It is an
// EnvoyFilter, so it works in sidecars and gateways, and not in ambient mode.
type LocalRateLimit struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods is required. Gateway says that they are a gateway's, and not sidecars.
	Pods    corbel.Selector
	Gateway bool
	// Requests are allowed in each Per. They are required.
	Requests int
	// Per is at least 50 ms. Zero means a second.
	Per time.Duration
	// Burst is the most that can be saved up. Zero means Requests.
	Burst int
}

var _ corbel.Declarer = LocalRateLimit{}

// PerSecond is the rate that some proxies allow together.
func (l LocalRateLimit) PerSecond(proxies int) float64 {
	return float64(proxies*l.Requests) / cmp.Or(l.Per, time.Second).Seconds()
}

// Object returns the EnvoyFilter.
func (l LocalRateLimit) Object() (*networkingv1alpha3.EnvoyFilter, error) {
	var errs valid.Errors
	if l.Requests == 0 {
		errs.Required(field.NewPath("Requests"), "say how many to allow")
	}
	if l.Burst != 0 && l.Burst < l.Requests {
		errs.Invalid(field.NewPath("Burst"), l.Burst, "must be at least Requests")
	}
	interval := cmp.Or(l.Per, time.Second)
	if interval < 50*time.Millisecond {
		errs.Invalid(field.NewPath("Per"), l.Per.String(), "Envoy needs at least 50 ms")
	}
	// Without these two, Envoy counts and refuses nothing.
	always := func(key string) fit.Values {
		return fit.Values{"runtime_key": key, "default_value": fit.Values{"numerator": 100, "denominator": "HUNDRED"}}
	}
	f := filters{namespace: l.Namespace, name: l.Name, pods: l.Pods, gateway: l.Gateway}
	return f.object(&errs, f.beforeRouter("envoy.filters.http.local_ratelimit", fit.Values{
		"@type":       "type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit",
		"stat_prefix": "local_rate_limit", "filter_enabled": always("local_rate_limit_enabled"), "filter_enforced": always("local_rate_limit_enforced"),
		"token_bucket": fit.Values{
			"tokens_per_fill": count[uint32](&errs, field.NewPath("Requests"), l.Requests), "fill_interval": seconds(interval),
			"max_tokens": max(l.Requests, int(count[uint32](&errs, field.NewPath("Burst"), l.Burst))),
		},
	}))
}

// Declare waits for the mesh.
func (LocalRateLimit) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the EnvoyFilter.
func (l LocalRateLimit) Render(s *corbel.Scope) error { return add(s, l.Object) }

// A GlobalRateLimit has proxies ask a rate-limit service about each request. Install
// the service, with its limits and its Redis, as a chart. See also [LocalRateLimit].
type GlobalRateLimit struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods is required. Gateway says that they are a gateway's, and not sidecars.
	Pods    corbel.Selector
	Gateway bool
	// Host and Port are the service's, which speaks gRPC. Host is a full name. Both are required.
	Host string
	Port int32
	// Domain is the service's name for this set of limits. Empty means Name.
	Domain string
	// Header counts by its value, as a descriptor of the same name. Empty counts by "remote_address".
	Header string
	// Timeout bounds the question. Zero means 100 ms.
	Timeout time.Duration
	// FailClosed refuses requests while the service does not answer.
	FailClosed bool
}

var _ corbel.Declarer = GlobalRateLimit{}

// Object returns the EnvoyFilter.
func (g GlobalRateLimit) Object() (*networkingv1alpha3.EnvoyFilter, error) {
	var errs valid.Errors
	errs.OneHost(field.NewPath("Host"), g.Host)
	errs.Port(field.NewPath("Port"), g.Port)
	errs.Duration(field.NewPath("Timeout"), g.Timeout)
	action := fit.Values{"remote_address": fit.Values{}}
	if g.Header != "" {
		errs.Header(field.NewPath("Header"), g.Header)
		action = fit.Values{"request_headers": fit.Values{"header_name": g.Header, "descriptor_key": g.Header}}
	}
	f := filters{namespace: g.Namespace, name: g.Name, pods: g.Pods, gateway: g.Gateway}
	return f.object(&errs, f.beforeRouter("envoy.filters.http.ratelimit", fit.Values{
		"@type":  "type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit",
		"domain": cmp.Or(g.Domain, g.Name), "failure_mode_deny": g.FailClosed, "timeout": seconds(cmp.Or(g.Timeout, 100*time.Millisecond)),
		"rate_limit_service": fit.Values{"transport_api_version": "V3", "grpc_service": fit.Values{
			"envoy_grpc": fit.Values{"cluster_name": fmt.Sprintf("outbound|%d||%s", g.Port, g.Host), "authority": g.Host},
		}},
	}), fit.Values{
		"applyTo": "VIRTUAL_HOST", "match": fit.Values{"context": f.context()},
		"patch": fit.Values{"operation": "MERGE", "value": fit.Values{"rate_limits": []fit.Values{{"actions": []fit.Values{action}}}}},
	})
}

// Declare waits for the mesh.
func (GlobalRateLimit) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the EnvoyFilter.
func (g GlobalRateLimit) Render(s *corbel.Scope) error { return add(s, g.Object) }

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s" }

// filters is an EnvoyFilter in the making.
type filters struct {
	namespace, name string
	pods            corbel.Selector
	gateway         bool
}

func (f filters) context() string {
	if f.gateway {
		return "GATEWAY"
	}
	return "SIDECAR_INBOUND"
}

// beforeRouter puts a filter last, so that a request which policy denies uses up nothing.
func (f filters) beforeRouter(name string, config fit.Values) fit.Values {
	patch := fit.Values{"applyTo": "HTTP_FILTER", "patch": fit.Values{"operation": "INSERT_BEFORE", "value": fit.Values{"name": name, "typed_config": config}}}
	patch.Set("match.context", f.context())
	patch.Set("match.listener.filterChain.filter.name", "envoy.filters.network.http_connection_manager")
	patch.Set("match.listener.filterChain.filter.subFilter.name", "envoy.filters.http.router")
	return patch
}

func (f filters) object(errs *valid.Errors, patches ...fit.Values) (*networkingv1alpha3.EnvoyFilter, error) {
	object := &networkingv1alpha3.EnvoyFilter{
		TypeMeta: metav1.TypeMeta{APIVersion: networkingGroup + "/v1alpha3", Kind: "EnvoyFilter"}, ObjectMeta: objectMeta(errs, f.namespace, f.name),
	}
	// Istio asks for a priority wherever a patch goes by another filter's place.
	if err := tree.Decode(fit.Values{"configPatches": patches, "priority": 10}, &object.Spec); err != nil {
		return nil, err
	}
	object.Spec.WorkloadSelector = workloadSelector(errs, f.pods)
	return checked(errs, object)
}
