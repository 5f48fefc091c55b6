package istio

import (
	"cmp"

	"google.golang.org/protobuf/types/known/wrapperspb"
	telemetryapi "istio.io/api/telemetry/v1alpha1"
	telemetryv1 "istio.io/client-go/pkg/apis/telemetry/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Telemetry says what some proxies report. What is left nil stays as a wider one has it.
type Telemetry struct {
	// Name and Namespace are required. For all pods in Istio's own namespace, it covers the mesh.
	Name      string
	Namespace string
	// Pods or Targets is required.
	Pods    corbel.Selector
	Targets []gateway.Target
	// One of AccessLog, Traces and Metrics is required.
	AccessLog *AccessLog
	Traces    *Traces
	Metrics   *Metrics
}

// An AccessLog has a line for each request.
type AccessLog struct {
	// Provider is one of [Config.Providers]. Empty means the proxy's own output.
	Provider string
	// Filter is CEL, such as "response.code >= 400". Empty means every request.
	Filter string
	// Off stops a log that a wider Telemetry keeps.
	Off bool
}

// Traces are sent to a collector.
type Traces struct {
	// Provider is one of [Config.Providers]. It is required.
	Provider string
	// Percent is how many requests start one. Zero means 1.
	Percent float64
}

// Metrics are served for Prometheus.
type Metrics struct {
	// DropLabels are left out of every metric, such as "request_protocol".
	DropLabels []string
	// Off serves none of Istio's.
	Off bool
}

var _ corbel.Declarer = Telemetry{}

// Object returns the Telemetry.
func (t Telemetry) Object() (*telemetryv1.Telemetry, error) {
	var errs valid.Errors
	object := &telemetryv1.Telemetry{TypeMeta: typeMeta("telemetry.istio.io", "Telemetry"), ObjectMeta: objectMeta(&errs, t.Namespace, t.Name)}
	spec := &object.Spec
	spec.Selector, spec.TargetRefs = subject(&errs, t.Namespace, t.Pods, t.Targets)
	provider := func(at *field.Path, name string) []*telemetryapi.ProviderRef {
		errs.Label(at.Child("Provider"), name)
		return []*telemetryapi.ProviderRef{{Name: name}}
	}
	if t.AccessLog == nil && t.Traces == nil && t.Metrics == nil {
		errs.Required(field.NewPath("AccessLog"), "set it, Traces or Metrics")
	}
	if log := t.AccessLog; log != nil {
		spec.AccessLogging = []*telemetryapi.AccessLogging{{Providers: provider(field.NewPath("AccessLog"), cmp.Or(log.Provider, "envoy")), Disabled: wrapperspb.Bool(log.Off)}}
		if log.Filter != "" {
			spec.AccessLogging[0].Filter = &telemetryapi.AccessLogging_Filter{Expression: log.Filter}
		}
	}
	if at := field.NewPath("Traces"); t.Traces != nil {
		spec.Tracing = []*telemetryapi.Tracing{{
			Providers:                provider(at, t.Traces.Provider),
			RandomSamplingPercentage: wrapperspb.Double(percent(&errs, at.Child("Percent"), cmp.Or(t.Traces.Percent, 1))),
		}}
	}
	if at := field.NewPath("Metrics"); t.Metrics != nil {
		override := &telemetryapi.MetricsOverrides{Disabled: wrapperspb.Bool(t.Metrics.Off), TagOverrides: map[string]*telemetryapi.MetricsOverrides_TagOverride{}}
		for i, label := range t.Metrics.DropLabels {
			errs.Text(at.Child("DropLabels").Index(i), label, "remove the empty label")
			override.TagOverrides[label] = &telemetryapi.MetricsOverrides_TagOverride{Operation: telemetryapi.MetricsOverrides_TagOverride_REMOVE}
		}
		spec.Metrics = []*telemetryapi.Metrics{{Providers: provider(at, "prometheus"), Overrides: []*telemetryapi.MetricsOverrides{override}}}
	}
	return checked(&errs, object)
}

// Declare waits for the mesh.
func (Telemetry) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the Telemetry.
func (t Telemetry) Render(s *corbel.Scope) error { return add(s, t.Object) }
