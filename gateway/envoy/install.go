// Package envoy installs Envoy Gateway, an implementation of Gateway API, and builds its policies.
package envoy

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/need"
)

// Controller is "gateway.envoyproxy.io/gatewayclass-controller", for a further [gateway.Class].
const Controller = gatewayref.EnvoyController

// gatewayAPIFor is the Gateway API that each minor version is installed with.
// An entry never changes, so upgrading corbel upgrades no CRD.
var gatewayAPIFor = map[string]string{"1.9": "1.6.3"}

// Install is Envoy Gateway's controller, its CRDs and a GatewayClass.
//
// The chart's own CRDs are turned off, because they include a second copy of
// Gateway API's. For 1.9 the standard channel is installed unless something
// else provides it; for another version, add [gateway.CRDs].
type Install struct {
	// Version is Envoy Gateway's version, such as "1.9.1". It is required.
	Version string
	// Name is the release's name. Empty means "envoy-gateway".
	Name string
	// Namespace is the release's namespace. Empty means "envoy-gateway-system".
	Namespace string
	// Source is where the chart is. Nil means Envoy's registry.
	Source corbel.Source
	// CRDSource is where Envoy Gateway's own CRDs are. Nil means the release on GitHub.
	CRDSource corbel.Source

	// Class is the name of the GatewayClass. Empty means "envoy".
	Class string
	// Proxies are those of the class's Gateways. A [Proxy] overrides them for one.
	Proxies Proxies
	// BesideGateways runs the proxies in each Gateway's namespace, and not in the release's.
	BesideGateways bool
	// Redis is the host:port at which global rate limits are counted.
	Redis string
	// Backends, Patches and Lua switch on [Backend], [PatchPolicy] and [Lua] for other bundles; those
	// blocks do it for their own. Each lets whoever can write it reach further than a route does.
	Backends, Patches, Lua bool

	// Values are merged last.
	Values corbel.Values
}

const config, redisKey corbel.Path = "config.envoyGateway.", config + "rateLimit.backend"

const deployKey, besideGateways = config + "provider.kubernetes.deploy.type", "GatewayNamespace"

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived. It installs no CRDs.
func (e Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Class"), e.class())
	errs.OptionalHostPort(field.NewPath("Redis"), e.Redis)
	v := fit.Values{"crds": tree.Map{"enabled": false}}
	v.Optional(corbel.Path(backends), e.Backends)
	v.Optional(corbel.Path(patches), e.Patches)
	v.Optional(corbel.Path(lua), e.Lua)
	if e.BesideGateways {
		v.Set(deployKey, besideGateways)
	}
	if e.Redis != "" {
		v.Set(redisKey, tree.Map{"type": "Redis", "redis": tree.Map{"url": e.Redis}})
	}
	tag := e.Version
	if version.IsExact(tag) {
		tag = "v" + e.number() // The chart is published under this form.
	}
	release, err := corbel.Release{
		Name:      cmp.Or(e.Name, "envoy-gateway"),
		Namespace: cmp.Or(e.Namespace, "envoy-gateway-system"),
		Chart:     "gateway-helm",
		Version:   tag,
		Source:    cmp.Or[corbel.Source](e.Source, corbel.OCI("oci://docker.io/envoyproxy")),
		Values:    corbel.Values(v),
	}.WithValues(e.Values)
	return release, errors.Join(err, errs.Err())
}

func (e Install) class() string  { return cmp.Or(e.Class, "envoy") }
func (e Install) number() string { return strings.TrimPrefix(e.Version, "v") }

// Declare offers the class, and asks for Gateway API and for load balancers.
func (e Install) Declare(d *corbel.Declaration) {
	d.Provide(need.GatewayClass{Name: e.class()})
	d.Want(need.PodNetwork{})
	d.Provide(crds{})
	e.declareProxies(d)
	if cmp.Or(e.Proxies.ServiceType, corev1.ServiceTypeLoadBalancer) == corev1.ServiceTypeLoadBalancer {
		d.Require(need.LoadBalancer{})
	}
	if api, known := gatewayAPIFor[version.Minor(e.Version)]; known {
		d.RequireOr(need.GatewayAPI{Version: version.Minor(api)}, gateway.CRDs{Version: api})
	} else if version.IsExact(e.Version) {
		d.Want(need.GatewayAPI{}) // Render says what to add if it is missing.
	}
}

// declareProxies says nothing of merged proxies, which carry other Gateways' traffic too.
func (e Install) declareProxies(d *corbel.Declaration) {
	release, err := e.Release()
	if err != nil || e.Proxies.Merge { // Render reports the error.
		return
	}
	const owner = "gateway.envoyproxy.io/owning-gateway-"
	proxies := listening.Proxies{Class: e.class(), NameLabel: owner + "name", NamespaceLabel: owner + "namespace"}
	if !fit.Values(release.Values).Is(deployKey, besideGateways) {
		proxies.Namespace = release.Namespace
	}
	d.Want(proxies)
}

// Render adds the CRDs, the release and the class.
func (e Install) Render(s *corbel.Scope) error {
	release, err := e.Release()
	if err != nil {
		return err
	}
	if len(corbel.Offers[need.GatewayAPI](s)) == 0 && !s.External() {
		return field.Invalid(field.NewPath("Version"), e.Version,
			"corbel does not know which Gateway API goes with it; add a gateway.CRDs block, or list need.GatewayAPI in Cluster.Provided")
	}
	published := fmt.Sprintf("https://github.com/envoyproxy/gateway/releases/download/v%s/envoy-gateway-crds.yaml", e.number())
	own := corbel.Manifest{Name: "envoy-gateway-crds", Version: e.number(), Source: cmp.Or[corbel.Source](e.CRDSource, corbel.URL(published))}
	controller := tree.As[string](tree.Map(release.Values), "config", "envoyGateway", "gateway", "controllerName")
	class := gateway.Class{Name: e.class(), Controller: cmp.Or(gatewayv1.GatewayController(controller), Controller)}
	var errs []error
	if proxy := (Proxy{Name: class.Name, Namespace: release.Namespace, Proxies: e.Proxies}); !reflect.ValueOf(e.Proxies).IsZero() {
		class.Parameters, errs = proxy.Parameters(), append(errs, proxy.Render(s))
	}
	for _, demand := range corbel.Demands[redis](s) {
		if !fit.Values(release.Values).Has(redisKey) && !s.External() {
			errs = append(errs, field.Required(field.NewPath("Redis"), demand.By+" has a global rate limit; say where to count it"))
		}
	}
	s.Order(own.Ref(), release.Ref(), "the controller looks for its CRDs when it starts")
	s.Order(release.Ref(), corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.GatewayClass.Kind, Name: class.Name}, "the controller accepts the class")

	adaptations := forMirror(s.Mirror())
	for _, demand := range corbel.Demands[optIn](s) {
		adaptations = append(adaptations, corbel.Derive(corbel.Path(demand.Need), true, demand.Because("Envoy Gateway does not apply it otherwise")).Widening())
	}
	if !s.External() {
		adaptations = append(adaptations, corbel.Derive("crds.enabled", false,
			corbel.Cause{Why: "the chart would install a second copy of Gateway API's CRDs"}))
	}
	return errors.Join(append(errs, valid.Rename(s.AddManifest(own), map[string]string{"Source": "CRDSource"}), s.AddRelease(release, adaptations...), class.Render(s))...)
}

func forMirror(mirror corbel.Mirror) []corbel.Adaptation {
	var adaptations []corbel.Adaptation
	if mirror.Registry != "" {
		adaptations = append(adaptations,
			corbel.Default("global.imageRegistry", strings.TrimSuffix(mirror.Image("docker.io/envoyproxy"), "/envoyproxy"), mirror.Cause()))
	}
	if len(mirror.PullSecrets) > 0 {
		adaptations = append(adaptations, corbel.Default("global.imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause()))
	}
	if len(adaptations) > 0 {
		// The chart passes both on to the proxies only if their image is named. It adds the tag.
		adaptations = append(adaptations, corbel.Default("global.images.envoyProxy.image", "docker.io/envoyproxy/envoy", mirror.Cause()))
	}
	return adaptations
}
