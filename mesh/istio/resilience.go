package istio

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"
	networkingapi "istio.io/api/networking/v1alpha3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/meshmath"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Limits are those of one caller's proxy towards one host. Zero means none.
type Limits struct {
	// Connections are open at once.
	Connections int
	// Pending are the requests that wait for one, Requests those in flight, and Retries the retries among them.
	Pending, Requests, Retries int
	// ConnectTimeout bounds the opening of a connection. Zero means ten seconds.
	ConnectTimeout time.Duration
}

func (l Limits) build(errs *valid.Errors, at *field.Path) *networkingapi.ConnectionPoolSettings {
	if l == (Limits{}) {
		return nil
	}
	pool := &networkingapi.ConnectionPoolSettings{}
	if l.Connections != 0 || l.ConnectTimeout != 0 {
		pool.Tcp = &networkingapi.ConnectionPoolSettings_TCPSettings{
			MaxConnections: count[int32](errs, at.Child("Connections"), l.Connections), ConnectTimeout: duration(errs, at.Child("ConnectTimeout"), l.ConnectTimeout),
		}
	}
	if l.Pending != 0 || l.Requests != 0 || l.Retries != 0 {
		pool.Http = &networkingapi.ConnectionPoolSettings_HTTPSettings{
			Http1MaxPendingRequests: count[int32](errs, at.Child("Pending"), l.Pending),
			Http2MaxRequests:        count[int32](errs, at.Child("Requests"), l.Requests),
			MaxRetries:              count[int32](errs, at.Child("Retries"), l.Retries),
		}
	}
	return pool
}

// Outliers takes a pod out after some errors in a row.
type Outliers struct {
	// Errors are answers of 5xx or failed connections. Zero means 5.
	Errors int
	// Interval is how often pods are let back in. Zero means 10 s.
	Interval time.Duration
	// Ejection is how long a pod is out the first time. Zero means 30 s.
	Ejection time.Duration
	// MaxPercent is how many pods can be out at once. Zero means 50, as Istio's
	// own 10 ejects none of fewer than ten.
	MaxPercent int
	// MinHealthyPercent calls every pod again when fewer are healthy. Zero means never.
	MinHealthyPercent int
}

func (o Outliers) maxPercent() int { return cmp.Or(o.MaxPercent, 50) }

// Ejectable is how many of some pods can be out at once.
func (o Outliers) Ejectable(pods int) int { return meshmath.Ejectable(pods, o.maxPercent()) }

// EjectedFor is how long a pod is out the nth time in a row.
func (o Outliers) EjectedFor(nth int) time.Duration {
	first := cmp.Or(o.Ejection, 30*time.Second)
	return min(first*time.Duration(nth), max(5*time.Minute, first))
}

func (o *Outliers) build(errs *valid.Errors, at *field.Path) *networkingapi.OutlierDetection {
	if o == nil {
		return nil
	}
	errs.Between(at.Child("MaxPercent"), o.MaxPercent, 1, 100)
	errs.Between(at.Child("MinHealthyPercent"), o.MinHealthyPercent, 1, 100)
	return &networkingapi.OutlierDetection{
		Consecutive_5XxErrors: wrapperspb.UInt32(count[uint32](errs, at.Child("Errors"), cmp.Or(o.Errors, 5))),
		Interval:              duration(errs, at.Child("Interval"), o.Interval), BaseEjectionTime: duration(errs, at.Child("Ejection"), o.Ejection),
		MaxEjectionPercent: int32(o.maxPercent()), MinHealthPercent: int32(o.MinHealthyPercent), //nolint:gosec // Checked above.
	}
}

// A RetryBudget lets retries be a share of the requests in flight.
type RetryBudget struct {
	// Percent is that share. Zero means 20.
	Percent float64
	// Min are allowed at any load. Zero means 3.
	Min int
}

// Retries is how many can be in flight beside some requests.
func (b RetryBudget) Retries(requests int) int {
	return max(cmp.Or(b.Min, 3), int(float64(requests)*cmp.Or(b.Percent, 20)/100))
}

func (b *RetryBudget) build(errs *valid.Errors, at *field.Path) *networkingapi.TrafficPolicy_RetryBudget {
	if b == nil {
		return nil
	}
	return &networkingapi.TrafficPolicy_RetryBudget{
		Percent:             wrapperspb.Double(percent(errs, at.Child("Percent"), cmp.Or(b.Percent, 20))),
		MinRetryConcurrency: count[uint32](errs, at.Child("Min"), cmp.Or(b.Min, 3)),
	}
}
