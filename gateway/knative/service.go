package knative

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Service is a container that Knative scales by its requests.
type Service struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Container needs an image.
	Container corev1.Container
	// Min and Max bound its pods. Zero means down to none, and no limit.
	Min, Max int
	// Local keeps it off the external Gateway.
	Local bool
	// Traffic must add up to 100. Empty sends all to the latest revision.
	Traffic []Share
}

// A Share is a revision's part of the traffic.
type Share struct {
	// Revision is empty for the latest.
	Revision string
	Percent  int
	// Tag also gives it a host of its own, TAG-NAME.
	Tag string
}

// Targets returns the routes that Knative makes for the Service's hosts under a
// domain, its tags' too, for a policy to attach to. They leave out each
// [DomainMapping] and the hosts inside the cluster, which have routes of their own.
func (k Service) Targets(domain string) []gateway.Target {
	host := k.Name + "." + k.Namespace + "." + domain
	targets := []gateway.Target{{Kind: gateway.KindHTTPRoute, Namespace: k.Namespace, Name: host}}
	for _, share := range k.Traffic {
		if share.Tag != "" {
			targets = append(targets, gateway.Target{Kind: gateway.KindHTTPRoute, Namespace: k.Namespace, Name: share.Tag + "-" + host})
		}
	}
	return targets
}

// Object returns the Service.
func (k Service) Object() (*unstructured.Unstructured, error) {
	s := attach.New(k.Namespace, k.Name)
	s.Text(field.NewPath("Container", "Image"), k.Container.Image, "name the image")
	k.Container.Name = cmp.Or(k.Container.Name, "user-container")
	s.Set("template.spec.containers", []corev1.Container{k.Container})
	if s.NotNegative(field.NewPath("Min"), k.Min); k.Max != 0 && k.Max < max(k.Min, 1) {
		s.Invalid(field.NewPath("Max"), k.Max, "must be at least Min")
	}
	for key, count := range map[corbel.Path]int{"min-scale]": k.Min, "max-scale]": k.Max} {
		if count > 0 {
			s.Set("template.metadata.annotations[autoscaling.knative.dev/"+key, strconv.Itoa(count))
		}
	}
	k.setTraffic(s)
	object, err := s.Object("serving.knative.dev/v1", "Service")
	if err == nil && k.Local {
		object.SetLabels(map[string]string{"networking.knative.dev/visibility": "cluster-local"})
	}
	return object, err
}

func (k Service) setTraffic(s attach.Spec) {
	var shares []fit.Values
	total := 0
	for i, share := range k.Traffic {
		at := field.NewPath("Traffic").Index(i)
		s.OptionalLabel(at.Child("Revision"), share.Revision)
		s.OptionalLabel(at.Child("Tag"), share.Tag)
		s.Between(at.Child("Percent"), share.Percent, 0, 100)
		v := fit.Values{"percent": share.Percent, "latestRevision": share.Revision == ""}
		v.Optional("revisionName", share.Revision)
		v.Optional("tag", share.Tag)
		shares, total = append(shares, v), total+share.Percent
	}
	if s.Optional("traffic", shares); len(shares) > 0 && total != 100 {
		s.Invalid(field.NewPath("Traffic"), total, "the shares must add up to 100")
	}
}

// Declare has it installed after Serving, whose Gateways then admit its namespace.
func (k Service) Declare(d *corbel.Declaration) {
	d.Want(serving{})
	d.Want(listening.Routes{Namespace: k.Namespace})
}

// Render adds the Service.
func (k Service) Render(s *corbel.Scope) error { return custom.Add(s, k.Object) }

// A DomainMapping gives a Service a further host, and claims that for its namespace. It
// does not work on Envoy Gateway or Traefik. All fields are required.
type DomainMapping struct {
	// Name is the host.
	Name      string
	Namespace string
	Service   string

	_ grow.Room
}

// Object returns the DomainMapping.
func (m DomainMapping) Object() (*unstructured.Unstructured, error) {
	s := attach.New(m.Namespace, m.Name)
	s.Label(field.NewPath("Service"), m.Service)
	s.Set("ref", tree.Map{"apiVersion": "serving.knative.dev/v1", "kind": "Service", "name": m.Service})
	return s.Object("serving.knative.dev/v1beta1", "DomainMapping")
}

// Declare has it installed after Serving.
func (DomainMapping) Declare(d *corbel.Declaration) { d.Want(serving{}) }

// Render adds the mapping and its claim. A bundle that is confined to its namespace leaves the claim to the platform.
func (m DomainMapping) Render(s *corbel.Scope) error {
	if err := custom.Add(s, m.Object); err != nil || s.Namespace() != "" {
		return err
	}
	return custom.Add(s, func() (*unstructured.Unstructured, error) {
		claim := custom.Kind[tree.Map]{APIVersion: "networking.internal.knative.dev/v1alpha1", Name: "ClusterDomainClaim"}
		return claim.New(&valid.Errors{}, "", m.Name, tree.Map{"namespace": m.Namespace})
	})
}
