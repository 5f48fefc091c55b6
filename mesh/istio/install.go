package istio

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/issuing"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/need"
)

// An Install is [Ambient] or [Sidecars].
type Install interface {
	corbel.Declarer
	installation() installation
	trusting(mesh.Trust) Install
}

// A Component adjusts one of Istio's releases.
type Component struct {
	// Name replaces the release's usual name.
	Name string
	// Values are merged last.
	Values corbel.Values
}

// A Platform is a kind of cluster whose nodes keep their CNI in an unusual place.
type Platform string

// The platforms.
const (
	GKE       Platform = "gke"
	K3d       Platform = "k3d"
	K3s       Platform = "k3s"
	MicroK8s  Platform = "microk8s"
	Minikube  Platform = "minikube"
	OpenShift Platform = "openshift"
)

// An installation is either mode. Ambient has every field that the two share.
type installation struct {
	Ambient
	mode                  Mode
	withCNI, closedEgress bool
}

// istiod is the need of Istio's objects for their kinds and their webhook.
var istiod = need.Mesh{Product: need.Istio}

// charts tells the blocks that add releases of their own how Istio is installed.
type charts struct {
	version, namespace, revision string
	source                       corbel.Source
	mode                         Mode
	// base and istiod name its releases. They are zero if something else installs them.
	base, istiod corbel.Ref
}

func (charts) Need() string { return "istio.Ambient or istio.Sidecars" }

func (charts) MetBy(corbel.Need) bool { return true }

// chartsOf is for a block that requires charts, so that Render fails without them.
func chartsOf(s *corbel.Scope) (charts, bool) {
	for _, offer := range corbel.Offers[charts](s) {
		return offer.Need, true
	}
	return charts{}, false
}

// after orders something by the control plane alone, where the whole install could wait on another cluster.
func (c charts) after(s *corbel.Scope, then corbel.Ref, why string) {
	if c.istiod != (corbel.Ref{}) {
		s.Order(c.istiod, then, why)
	}
}

func (i installation) charts() charts {
	return charts{
		version: i.Version, namespace: i.namespace(), revision: i.Revision, mode: i.mode,
		source: cmp.Or[corbel.Source](i.Source, corbel.Repository("https://blob.istio.io/istio-release/charts")),
	}
}

func (i installation) namespace() string { return cmp.Or(i.Namespace, meshkeys.IstioNamespace) }

func (i installation) agentNamespace() string { return cmp.Or(i.AgentNamespace, i.namespace()) }

func (i installation) validate() error {
	const firstAmbient = "1.24.0"
	var errs valid.Errors
	if i.mode == AmbientMode && version.IsExact(i.Version) && !version.AtLeast(i.Version, firstAmbient) {
		errs.Invalid(field.NewPath("Version"), i.Version, "ambient mode needs %s or later", firstAmbient)
	}
	if errs.OptionalLabel(field.NewPath("AgentNamespace"), i.AgentNamespace); i.AgentNamespace != "" && !i.withCNI {
		errs.Invalid(field.NewPath("AgentNamespace"), i.AgentNamespace, "nothing runs there without CNI; set that, or remove this")
	}
	valid.OneOf(&errs, field.NewPath("Platform"), i.Platform, GKE, K3d, K3s, MicroK8s, Minikube, OpenShift)
	i.validateNamespaces(&errs, field.NewPath("Namespaces"), i.Namespaces)
	i.validateRevisions(&errs)
	if !i.Trust.IsZero() {
		issuing.Validate(&errs, field.NewPath("Trust"), i.Trust)
	}
	i.Config.validate(&errs, field.NewPath("Config"))
	if i.mode == AmbientMode && i.Config.MutualTLS == Disabled {
		errs.Invalid(field.NewPath("Config", "MutualTLS"), Disabled, "ambient mode always has mutual TLS; use Permissive to take plain text too")
	}
	return errs.Err()
}

func (i installation) validateNamespaces(errs *valid.Errors, at *field.Path, names []string) {
	for n, name := range names {
		if validateEnrolled(errs, at.Index(n), name); name == i.namespace() {
			errs.Invalid(at.Index(n), name, "Istio itself runs there; remove it")
		}
	}
}

func (i installation) declare(d *corbel.Declaration) {
	d.Provide(need.Mesh{
		Product: need.Istio, Namespace: i.namespace(), ClosedEgress: i.closedEgress,
		TrustDomain: cmp.Or(i.Config.TrustDomain, meshkeys.TrustDomain),
	})
	offer := i.charts()
	if !d.External() {
		offer.base = corbel.Release{Namespace: i.namespace(), Name: cmp.Or(i.Base.Name, baseName)}.Ref()
		offer.istiod = corbel.Release{Namespace: i.namespace(), Name: cmp.Or(i.Istiod.Name, istiodName(i.Revision))}.Ref()
	}
	d.Provide(offer)
	d.Want(need.PodNetwork{})
	d.Want(need.PodLevelLoadBalancing{})
	d.Want(need.GatewayAPI{}) // istiod serves the kinds that exist when it starts.
	if i.withCNI {
		d.Require(need.ChainedCNI{})
	}
	if i.mode == AmbientMode {
		d.Want(need.NodeNetfilter{})
	}
	for _, enrol := range i.enrolments() {
		enrol.offer(d)
	}
}

func (i installation) render(s *corbel.Scope) error {
	releases, err := i.releases()
	if err != nil {
		return err
	}
	var errs []error
	for n, release := range releases {
		errs = append(errs, s.AddRelease(release, i.adaptations(s, release)...))
		if n > 0 {
			s.Order(releases[n-1].Ref(), release.Ref(), "Istio's charts build on each other")
		}
	}
	s.Retain(releases[0].Ref(), "it holds Istio's CRDs")
	i.reachPrimary(s, releases)
	for _, enrol := range i.enrolments() {
		errs = append(errs, enrol.Render(s))
	}
	return errors.Join(append(errs, i.addIssuer(s, releases[1].Ref()), i.admitAgents(s), i.addMutualTLS(s, releases[1].Ref()))...)
}

func (i installation) addMutualTLS(s *corbel.Scope, controlPlane corbel.Ref) error {
	if i.Config.MutualTLS == "" {
		return nil
	}
	policy := PeerAuthentication{Name: "default", Namespace: i.namespace(), Pods: corbel.All(), Mode: i.Config.MutualTLS}
	s.Order(controlPlane, policy.ref(), "istiod validates it")
	return policy.Render(s)
}
