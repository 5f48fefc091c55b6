package istio

import (
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	typeapi "istio.io/api/type/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// The groups of Istio's kinds.
const (
	networkingGroup = "networking.istio.io"
	securityGroup   = "security.istio.io"
)

func typeMeta(group, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: group + "/v1", Kind: kind}
}

func objectMeta(errs *valid.Errors, namespace, name string) metav1.ObjectMeta {
	errs.Name(field.NewPath("Name"), name)
	errs.Label(field.NewPath("Namespace"), namespace)
	return metav1.ObjectMeta{Name: name, Namespace: namespace}
}

// checked returns an object unless errs holds a problem.
func checked[T any](errs *valid.Errors, object *T) (*T, error) {
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return object, nil
}

// add renders a block of one object.
func add[T runtime.Object](s *corbel.Scope, build func() (T, error), adaptations ...corbel.Adaptation) error {
	object, err := build()
	if err != nil {
		return err
	}
	return s.Add(object, adaptations...)
}

// podLabels returns the labels of a selector that must be set. They are nil for all pods.
func podLabels(errs *valid.Errors, pods corbel.Selector) map[string]string {
	at, selector := field.NewPath("Pods"), pods.LabelSelector()
	if errs.RequiredSelector(at, selector); len(pods.Expressions) > 0 {
		errs.Invalid(at.Child("Expressions"), field.OmitValueType{}, "Istio selects only by Labels; remove them")
	}
	if len(pods.Labels) == 0 {
		return nil
	}
	return selector.MatchLabels
}

func selector(errs *valid.Errors, pods corbel.Selector) *typeapi.WorkloadSelector {
	if labels := podLabels(errs, pods); labels != nil {
		return &typeapi.WorkloadSelector{MatchLabels: labels}
	}
	return nil
}

// subject returns what a policy is for: pods, or the proxies of some Services and Gateways.
func subject(errs *valid.Errors, namespace string, pods corbel.Selector, targets []gateway.Target) (*typeapi.WorkloadSelector, []*typeapi.PolicyTargetReference) {
	if len(targets) == 0 {
		return selector(errs, pods), nil
	}
	if errs.AtMost(field.NewPath("Targets"), len(targets), 16); !pods.IsZero() {
		errs.Invalid(field.NewPath("Pods"), field.OmitValueType{}, "set it or Targets, not both")
	}
	var refs []*typeapi.PolicyTargetReference
	for i, t := range targets {
		at := field.NewPath("Targets").Index(i)
		valid.RequiredOneOf(errs, at.Child("Kind"), t.Kind, gateway.KindService, gateway.KindGateway)
		if errs.Name(at.Child("Name"), t.Name); t.Section != "" || !t.Selector.IsZero() {
			errs.Invalid(at, t.Name, "Istio takes a whole object, by its name; remove Section and Selector")
		}
		if t.Namespace != "" && t.Namespace != namespace {
			errs.Invalid(at.Child("Namespace"), t.Namespace, "a policy holds only in its own namespace; move it there")
		}
		refs = append(refs, &typeapi.PolicyTargetReference{Group: t.Kind.Group(), Kind: string(t.Kind), Name: t.Name})
	}
	return nil, refs
}

// ServiceTarget returns the reference by which a policy attaches to a Service, for its waypoint to enforce.
func ServiceTarget(name string) gateway.Target {
	return gateway.Target{Kind: gateway.KindService, Name: name}
}

// duration returns nil for zero.
func duration(errs *valid.Errors, at *field.Path, d time.Duration) *durationpb.Duration {
	if errs.Duration(at, d) == nil {
		return nil
	}
	return durationpb.New(d)
}

// count checks a number whose zero means unset.
func count[N int32 | uint32](errs *valid.Errors, at *field.Path, n int) N {
	errs.Between(at, n, 1, math.MaxInt32)
	return N(n)
}

func port(errs *valid.Errors, at *field.Path, number int32) uint32 {
	errs.Port(at, number)
	return uint32(number) //nolint:gosec // Checked above.
}

func percent(errs *valid.Errors, at *field.Path, share float64) float64 {
	if inRange := share >= 0 && share <= 100; !inRange {
		errs.Invalid(at, share, "use a percentage from 0 to 100")
	}
	return share
}

// host checks a name that Istio resolves: one with no dot is a Service of the object's namespace.
func host(errs *valid.Errors, at *field.Path, name string) string {
	if errs.Host(at, name); strings.HasSuffix(name, ".svc") {
		errs.Invalid(at, name, "Istio completes only a name with no dot; write %q", name+".cluster.local")
	}
	return name
}
