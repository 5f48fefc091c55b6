// Package traefik installs Traefik as an implementation of Gateway API, and builds its middlewares.
package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Controller is "traefik.io/gateway-controller", for a [gateway.Class].
const Controller = gatewayref.TraefikController

// Install is Traefik and its class. All of its Gateways share its pods and its
// address. Each port that their listeners have becomes an entry point.
type Install struct {
	// Version is the chart's version, such as "41.3.0". It is required.
	Version string
	// Name and Namespace are the release's. Empty means "traefik".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means Traefik's Helm repository.
	Source corbel.Source
	// Class is the name of the GatewayClass. Empty means "traefik".
	Class string
	// ServiceType is the type of the one in front of it. Empty means LoadBalancer.
	ServiceType corev1.ServiceType
	// Replicas is zero for one.
	Replicas int
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

func (t Install) class() string { return cmp.Or(t.Class, "traefik") }

// Release returns the Helm release as written, with nothing derived. It makes no Gateway.
func (t Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Class"), t.class())
	valid.OneOf(&errs, field.NewPath("ServiceType"), t.ServiceType, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ServiceTypeClusterIP)
	errs.NotNegative(field.NewPath("Replicas"), t.Replicas)
	v := fit.Values{}
	v.Set("providers.kubernetesGateway.enabled", true)
	v.Set("gateway.enabled", false)
	v.Optional("gatewayClass.name", t.Class)
	v.Optional("service.spec.type", t.ServiceType)
	v.Optional("deployment.replicas", t.Replicas)
	release, err := corbel.Release{
		Name: cmp.Or(t.Name, "traefik"), Namespace: cmp.Or(t.Namespace, "traefik"), Chart: "traefik", Version: t.Version,
		Source: cmp.Or[corbel.Source](t.Source, corbel.Repository("https://traefik.github.io/charts")), Values: corbel.Values(v),
	}.WithValues(t.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers the class, and asks for Gateway API and for a load balancer.
func (t Install) Declare(d *corbel.Declaration) {
	d.Provide(need.GatewayClass{Name: t.class()})
	d.Provide(crds{})
	d.Want(need.PodNetwork{})
	d.RequireOr(need.GatewayAPI{Version: "1.5"}, gateway.CRDs{Version: "1.6.3"})
	if cmp.Or(t.ServiceType, corev1.ServiceTypeLoadBalancer) == corev1.ServiceTypeLoadBalancer {
		d.Require(need.LoadBalancer{})
	}
}

// Render adds the release, with an entry point for each listener.
func (t Install) Render(s *corbel.Scope) error {
	release, err := t.Release()
	if err != nil {
		return err
	}
	f := fit.New(release)
	for _, port := range listening.Of(s, t.class()) {
		if addEntryPoint(f, port); port.Need.Protocol == gatewayv1.TCPProtocolType {
			readTCPRoutes(s, f, port)
		}
	}
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("deployment.imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
	return errors.Join(f.Err(s), s.AddRelease(release, f.Adaptations()...))
}

// readTCPRoutes needs the experimental CRDs too: Traefik 3.7 watches v1alpha2, and serves nothing until it can.
func readTCPRoutes(s *corbel.Scope, f *fit.Fitting, port corbel.Declared[listening.Port]) {
	f.Derive("providers.kubernetesGateway.experimentalChannel", true, port.Because("Traefik 3.7 reads TCPRoute only with it"))
	if !slices.ContainsFunc(corbel.Offers[need.GatewayAPI](s), func(api corbel.Declared[need.GatewayAPI]) bool { return api.Need.Experimental }) {
		f.Refuse("Version", port.By+" listens for TCP, for which Traefik needs the experimental channel; list gateway.CRDs with Experimental set")
	}
}

func addEntryPoint(f *fit.Fitting, port corbel.Declared[listening.Port]) {
	number, cause := port.Need.Number, port.Because("a listener's port must be that of an entry point")
	name := map[int32]string{80: "web", 443: "websecure"}[number]
	for _, existing := range slices.Concat([]string{"web", "websecure", "traefik", "metrics"}, tree.Keys(tree.As[tree.Map](tree.Map(f.Stated), "ports"))) {
		switch {
		case f.Text(corbel.Path(tree.Join("ports", existing, "port"))) != strconv.Itoa(int(number)):
		case existing == "traefik" || existing == "metrics":
			f.Refuse("Values", fmt.Sprintf("%s listens on port %d, which is Traefik's own; use another, or move ports.%s.port", port.By, number, existing))
			return
		default:
			return
		}
	}
	key := corbel.Path("ports." + cmp.Or(name, fmt.Sprintf("%s-%d", strings.ToLower(string(port.Need.Protocol)), number)))
	if f.Derive(key+".port", number, cause); name == "" {
		f.Default(key+".exposedPort", number, cause)
		f.Default(key+".expose.default", true, cause)
	}
	if number < 1024 {
		f.Default("podSecurityContext.sysctls", []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}, port.Because("Traefik binds its port without being root"))
	}
}
