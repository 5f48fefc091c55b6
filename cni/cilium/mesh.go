package cilium

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Enrol has [Ztunnel] carry a namespace's TCP in mutual TLS. Both ends of a
// connection must be enrolled, and in no other mesh.
type Enrol struct {
	// Namespace is required.
	Namespace string

	_ grow.Room
}

var _ corbel.Declarer = Enrol{}

func (e Enrol) String() string { return "cilium.Enrol " + e.Namespace }

// Object returns the labelled Namespace.
func (e Enrol) Object() (*corev1.Namespace, error) {
	var errs valid.Errors
	if errs.Label(field.NewPath("Namespace"), e.Namespace); errs.Err() != nil {
		return nil, errs.Err()
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace, Labels: map[string]string{meshkeys.CiliumTLS: "true"}}}, nil
}

// Declare has Cilium encrypt with ztunnel.
func (Enrol) Declare(d *corbel.Declaration) { d.Want(tunnelled{}) }

type tunnelled struct{}

func (tunnelled) Need() string { return "Cilium's ztunnel" }

// Render labels the namespace.
func (e Enrol) Render(s *corbel.Scope) error {
	object, err := e.Object()
	if err != nil {
		return err
	}
	return s.Add(object)
}

// An EnvoyConfig hands the calls to some Services to the Envoy on each node, with
// Envoy's own configuration. That is how Cilium breaks circuits and limits rates.
// For routes and splits use a mesh.ProducerRoute.
type EnvoyConfig struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Services are those of Namespace whose calls go to its listener.
	Services []string
	// Backends are further Services that its clusters lead to. Each cluster is named "namespace/name".
	Backends []Service
	// Resources are Envoy's listeners, routes and clusters, each with its "@type". One is required.
	Resources []corbel.Values
}

var _ corbel.Declarer = EnvoyConfig{}

// Object returns the CiliumEnvoyConfig. Nothing checks Resources before Envoy does.
func (c EnvoyConfig) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	errs.Label(field.NewPath("Namespace"), c.Namespace)
	var services, backends []fit.Values
	for i, name := range c.Services {
		errs.Label(field.NewPath("Services").Index(i), name)
		services = append(services, fit.Values{"name": name, "namespace": c.Namespace})
	}
	for i, backend := range c.Backends {
		errs.Label(field.NewPath("Backends").Index(i).Child("Namespace"), backend.Namespace)
		errs.Label(field.NewPath("Backends").Index(i).Child("Name"), backend.Name)
		backends = append(backends, fit.Values{"name": backend.Name, "namespace": backend.Namespace})
	}
	if len(c.Resources) == 0 {
		errs.Required(field.NewPath("Resources"), "give Envoy's configuration")
	}
	for i, resource := range c.Resources {
		if resource["@type"] == nil {
			errs.Required(field.NewPath("Resources").Index(i).Key("@type"), "name its type, such as "+strconv.Quote("type.googleapis.com/envoy.config.cluster.v3.Cluster"))
		}
	}
	spec := fit.Values{"resources": c.Resources}
	spec.Optional("services", services)
	spec.Optional("backendServices", backends)
	return custom.Kind[fit.Values]{APIVersion: "cilium.io/v2", Name: "CiliumEnvoyConfig"}.New(&errs, c.Namespace, c.Name, spec)
}

// Declare has Cilium read such objects.
func (EnvoyConfig) Declare(d *corbel.Declaration) {
	wantAgents(d, switchedOn{"envoyConfig.enabled", "Cilium ignores a CiliumEnvoyConfig unless told"},
		switchedOn{"kubeProxyReplacement", "only Cilium's own load balancer hands a Service to Envoy"})
}

// Render adds the object.
func (c EnvoyConfig) Render(s *corbel.Scope) error { return custom.Add(s, c.Object) }
