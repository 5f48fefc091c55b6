package istio

import (
	"maps"
	"slices"

	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A DestinationRule says how callers treat a host. Its limits hold in each
// caller's proxy, not for the host as a whole.
type DestinationRule struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Host is required. A name with no dot is a Service of Namespace.
	Host string
	// Subsets are groups of its pods that a [Destination] can name.
	Subsets []Subset
	// Balance chooses a pod. Nil means LeastRequest.
	Balance Balance
	// Locality keeps calls near, or spreads them. Nil leaves it to the mesh.
	Locality *Locality
	// Limits break the circuit: a call beyond one fails at once with 503.
	Limits Limits
	// Outliers takes failing pods out for a while. Nil means never, unless Locality fails over.
	Outliers *Outliers
	// RetryBudget bounds retries by the load, in place of Limits.Retries.
	RetryBudget *RetryBudget
	// TLS is how callers connect. Nil means mutual TLS wherever the pod is in the mesh.
	TLS *ClientTLS
}

// A Subset is the pods of a host that have some labels.
type Subset struct {
	// Name and Labels are required.
	Name   string
	Labels map[string]string
}

// Versions returns a subset for each value of the label "version", named after it.
func Versions(values ...string) (subsets []Subset) {
	for _, value := range values {
		subsets = append(subsets, Subset{Name: value, Labels: map[string]string{"version": value}})
	}
	return subsets
}

var _ corbel.Declarer = DestinationRule{}

func (r DestinationRule) needsOutliers() bool { return r.Outliers == nil && r.Locality.failsOver() }

// Object returns the DestinationRule.
func (r DestinationRule) Object() (*networkingv1.DestinationRule, error) {
	var errs valid.Errors
	object := &networkingv1.DestinationRule{TypeMeta: typeMeta(networkingGroup, "DestinationRule"), ObjectMeta: objectMeta(&errs, r.Namespace, r.Name)}
	object.Spec.Host = host(&errs, field.NewPath("Host"), r.Host)
	for i, subset := range r.Subsets {
		at := field.NewPath("Subsets").Index(i)
		if errs.Label(at.Child("Name"), subset.Name); slices.ContainsFunc(r.Subsets[:i], func(s Subset) bool { return s.Name == subset.Name }) {
			errs.Invalid(at.Child("Name"), subset.Name, "an earlier subset has this name; use another")
		}
		if errs.Labels(at.Child("Labels"), subset.Labels); len(subset.Labels) == 0 {
			errs.Required(at.Child("Labels"), "say which pods are in it")
		}
		object.Spec.Subsets = append(object.Spec.Subsets, &networkingapi.Subset{Name: subset.Name, Labels: maps.Clone(subset.Labels)})
	}
	if r.RetryBudget != nil && r.Limits.Retries != 0 {
		errs.Invalid(field.NewPath("Limits", "Retries"), r.Limits.Retries, "a RetryBudget replaces it; remove one")
	}
	policy := &networkingapi.TrafficPolicy{
		LoadBalancer: r.balancer(&errs), ConnectionPool: r.Limits.build(&errs, field.NewPath("Limits")),
		OutlierDetection: r.Outliers.build(&errs, field.NewPath("Outliers")),
		RetryBudget:      r.RetryBudget.build(&errs, field.NewPath("RetryBudget")), Tls: r.TLS.build(&errs, field.NewPath("TLS")),
	}
	if policy.String() != "" {
		object.Spec.TrafficPolicy = policy
	}
	return checked(&errs, object)
}

// Declare waits for the mesh, and goes before the routes to its subsets.
func (r DestinationRule) Declare(d *corbel.Declaration) {
	if d.Want(istiod); len(r.Subsets) > 0 {
		d.Provide(subsets{})
	}
}

// Render adds the DestinationRule, with outlier detection if it fails over.
func (r DestinationRule) Render(s *corbel.Scope) error {
	if !r.needsOutliers() {
		return add(s, r.Object)
	}
	r.Outliers = &Outliers{}
	return add(s, r.Object, corbel.Computed("spec.trafficPolicy.outlierDetection", "on",
		corbel.Cause{Why: "a proxy fails over only from pods that it has ejected"}))
}

// ClientTLS is how callers connect to a host.
type ClientTLS struct {
	// Mode is required.
	Mode TLSMode
	// ServerName is sent, and must be in the server's certificate. Empty means the request's host.
	ServerName string
	// Secret holds the roots to trust, and for ClientCertificate the certificate.
	// Only a gateway or a waypoint reads it. Empty trusts the system's roots.
	Secret string
}

// A TLSMode is a way to connect.
type TLSMode string

// The ways to connect.
const (
	PlainText         TLSMode = "DISABLE"
	ServerTLS         TLSMode = "SIMPLE"
	ClientCertificate TLSMode = "MUTUAL"
	MeshTLS           TLSMode = "ISTIO_MUTUAL"
)

func (t *ClientTLS) build(errs *valid.Errors, at *field.Path) *networkingapi.ClientTLSSettings {
	if t == nil {
		return nil
	}
	valid.RequiredOneOf(errs, at.Child("Mode"), t.Mode, PlainText, ServerTLS, ClientCertificate, MeshTLS)
	if t.ServerName != "" {
		errs.OneHost(at.Child("ServerName"), t.ServerName)
	}
	switch errs.OptionalName(at.Child("Secret"), t.Secret); {
	case t.Mode == ClientCertificate && t.Secret == "":
		errs.Required(at.Child("Secret"), "name the Secret with the client's certificate")
	case (t.Mode == PlainText || t.Mode == MeshTLS) && t.Secret != "":
		errs.Invalid(at.Child("Secret"), t.Secret, "this mode reads no Secret; remove it")
	}
	mode := networkingapi.ClientTLSSettings_TLSmode(networkingapi.ClientTLSSettings_TLSmode_value[string(t.Mode)])
	return &networkingapi.ClientTLSSettings{Mode: mode, Sni: t.ServerName, CredentialName: t.Secret}
}
