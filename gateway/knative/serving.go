// Package knative installs Knative Serving on Gateway API, and builds its Services and domains.
package knative

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/need"
)

// Serving is Knative's operator, and through it Serving with net-gateway-api, in
// the namespace "knative-serving". Its Gateways admit the namespace of each [Service].
type Serving struct {
	// Version is Knative's, such as "1.23.0". It is required.
	Version string
	// Name and Namespace are those of the operator's release. Empty means "knative-operator".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means the operator's Helm repository.
	Source corbel.Source
	// External takes requests from outside, and Local those from the cluster. Both are
	// required. Give Local a Service of type ClusterIP.
	External, Local Entry
	// Domain gives a Service the host NAME.NAMESPACE.Domain. Empty keeps all inside the cluster.
	Domain string
	// ClusterIssuer is cert-manager's, for a certificate for each host. Empty means no TLS.
	ClusterIssuer string
	// Values are merged last.
	Values corbel.Values
}

// An Entry is a Gateway that Knative attaches its routes to.
type Entry struct {
	// Gateway, with its namespace, and its Class are required.
	Gateway gateway.Parent
	Class   string
	// Service is the one in front of its proxies. Zero means to use the Gateway's address.
	Service types.NamespacedName
	// Timeouts says that the implementation has them, so that Knative can lift its default one.
	Timeouts bool
}

func (e Entry) text(s attach.Spec, at *field.Path) string {
	s.Name(at.Child("Gateway", "Name"), e.Gateway.Name)
	s.Label(at.Child("Gateway", "Namespace"), e.Gateway.Namespace)
	s.Name(at.Child("Class"), e.Class)
	entry := fit.Values{"class": e.Class, "gateway": e.Gateway.Namespace + "/" + e.Gateway.Name}
	if e.Service != (types.NamespacedName{}) {
		s.Label(at.Child("Service", "Namespace"), e.Service.Namespace)
		s.Label(at.Child("Service", "Name"), e.Service.Name)
		entry.Set("service", e.Service.String())
	}
	if e.Timeouts {
		entry.Set("supported-features", []any{"HTTPRouteRequestTimeout"})
	}
	return tree.Format([]fit.Values{entry}) // JSON is YAML.
}

// serving is an object's need for Serving, which may be in the platform's bundle.
type serving struct{}

func (serving) Need() string { return "Knative Serving" }

var _ corbel.Declarer = Serving{}

// Release returns the operator's Helm release as written.
func (k Serving) Release() (corbel.Release, error) {
	const chart = "knative-operator"
	tag := k.Version
	if version.IsExact(tag) {
		tag = "v" + strings.TrimPrefix(tag, "v") // The chart is published under this form.
	}
	return corbel.Release{
		Name: cmp.Or(k.Name, chart), Namespace: cmp.Or(k.Namespace, chart), Chart: chart, Version: tag,
		Source: cmp.Or[corbel.Source](k.Source, corbel.Repository("https://knative.github.io/operator")),
	}.WithValues(k.Values)
}

// Object returns the KnativeServing.
func (k Serving) Object() (*unstructured.Unstructured, error) {
	s := attach.New("knative-serving", "knative-serving")
	s.Set("version", strings.TrimPrefix(k.Version, "v"))
	s.Set("ingress", tree.Map{"gateway-api": tree.Map{"enabled": true}, "istio": tree.Map{"enabled": false}})
	s.Set("config.network.ingress-class", gatewayref.KnativeIngress)
	s.Set("config.gateway.external-gateways", k.External.text(s, field.NewPath("External")))
	s.Set("config.gateway.local-gateways", k.Local.text(s, field.NewPath("Local")))
	if k.Domain != "" {
		s.OneHost(field.NewPath("Domain"), k.Domain)
		s.Set("config.domain", tree.Map{k.Domain: ""})
	}
	if k.ClusterIssuer != "" {
		s.Name(field.NewPath("ClusterIssuer"), k.ClusterIssuer)
		s.Set("config.network.external-domain-tls", "Enabled")
		s.Set("config.certmanager.issuerRef", fmt.Sprintf("kind: ClusterIssuer\nname: %q\n", k.ClusterIssuer))
	}
	return s.Object("operator.knative.dev/v1beta1", "KnativeServing")
}

// Declare asks for Gateway API, and asks its Gateways to admit its Services.
func (k Serving) Declare(d *corbel.Declaration) {
	d.Provide(serving{})
	d.Want(need.PodNetwork{})
	d.Require(need.GatewayAPI{})
	for _, entry := range []Entry{k.External, k.Local} {
		d.Want(listening.Front{Namespace: entry.Gateway.Namespace, Name: entry.Gateway.Name})
	}
}

// Render adds the release and the KnativeServing.
func (k Serving) Render(s *corbel.Scope) error {
	release, errRelease := k.Release()
	object, errObject := k.Object()
	if err := errors.Join(errRelease, errObject); err != nil {
		return err
	}
	s.Order(release.Ref(), custom.Ref(object), "the operator installs Serving")
	s.Retain(custom.Ref(object), "deleting it stops every Knative Service")
	return errors.Join(s.AddRelease(release), s.Add(object))
}
