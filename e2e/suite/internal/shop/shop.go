//go:build e2e

// Package shop is what the suites install: a page behind Traefik, and a client.
package shop

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"maps"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/need"
)

//go:embed testdata
var charts embed.FS

// Charts holds the charts "traefik" and "web".
func Charts() corbel.Source { return corbel.FS{FS: charts, Path: "testdata"} }

// The workloads that assessments name.
var (
	Web    = corbel.Workload{Namespace: "shop", Name: "web"}
	Client = corbel.Workload{Namespace: "shop", Name: "client"}
)

// ClusterName is chosen by e2e/run, which removes the cluster if it is interrupted.
func ClusterName() string { return cmp.Or(os.Getenv("CORBEL_E2E_CLUSTER"), "corbel") }

// Diagnostics is the folder for what a failed test saves.
func Diagnostics() string { return cmp.Or(os.Getenv("CORBEL_E2E_DIAGNOSTICS"), os.TempDir()) }

// Edge is Gateway API's CRDs, Traefik and its class.
func Edge(ctx context.Context) ([]corbel.Block, error) {
	crds, err := upstream.Dir(ctx, upstream.GatewayAPI, "config/crd/standard")
	if err != nil {
		return nil, err
	}
	return []corbel.Block{gateway.CRDs{Version: "1.6.3", Source: corbel.Dir(crds)}, traefik{}}, nil
}

type traefik struct{}

func (traefik) Declare(d *corbel.Declaration) {
	d.Want(need.PodNetwork{})
	d.Require(need.GatewayAPI{})
	d.Provide(need.GatewayClass{Name: "traefik"})
}

func (traefik) Render(s *corbel.Scope) error {
	release := corbel.Release{
		Name: "traefik", Namespace: "edge", Chart: "traefik", Version: "1.0.0",
		Source: Charts(),
		Values: corbel.Values{"image": lab.Traefik},
	}
	class := &gatewayv1.GatewayClass{
		ObjectMeta: metav1.ObjectMeta{Name: "traefik"},
		Spec:       gatewayv1.GatewayClassSpec{ControllerName: "traefik.io/gateway-controller"},
	}
	s.Order(release.Ref(), corbel.Ref{Group: gatewayv1.GroupName, Kind: "GatewayClass", Name: class.Name}, "the controller accepts the class")
	return errors.Join(s.AddRelease(release), s.Add(class))
}

// Public returns the Gateway, with any listeners beyond its one for HTTP.
func Public(more ...gateway.Listener) gateway.Gateway {
	return gateway.Gateway{Name: "public", Namespace: "edge", Listeners: append([]gateway.Listener{gateway.HTTP("*.shop.test")}, more...)}
}

// Route sends the host NAME.shop.test to a Service.
func Route(name, service string) gateway.HTTPRoute {
	return gateway.HTTPRoute{
		Name: name, Namespace: "shop",
		Parents: []gateway.Parent{Public().Parent()},
		Hosts:   []string{name + ".shop.test"},
		Rules:   []gateway.Rule{gateway.Prefix("/").To(gateway.Service(service, 80))},
	}
}

// Visit is a request for a [Route], through Traefik.
func Visit(route string) e2e.Request {
	return e2e.Request{URL: "http://traefik.edge/", Host: route + ".shop.test"}
}

// Page is the release of [Web]. It declares no need, so that deploy has to work
// out for itself that the CNI comes first.
func Page(values corbel.Values) corbel.Release {
	all := corbel.Values{"image": lab.BusyBox}
	maps.Copy(all, values)
	return corbel.Release{
		Name: Web.Name, Namespace: Web.Namespace, Chart: "web", Version: "1.0.0",
		Source: Charts(),
		Values: all,
	}
}

// Idle is a workload that does nothing. It runs on the control plane, so its
// connections to the others cross nodes.
func Idle(w corbel.Workload) *appsv1.Deployment {
	const controlPlane = "node-role.kubernetes.io/control-plane"
	labels := map[string]string{"app": w.Name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: w.Name, Namespace: w.Namespace},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					NodeSelector:                  map[string]string{controlPlane: ""},
					Tolerations:                   []corev1.Toleration{{Key: controlPlane, Operator: corev1.TolerationOpExists}},
					TerminationGracePeriodSeconds: new(int64(1)),
					Containers:                    []corev1.Container{{Name: "idle", Image: lab.BusyBox, Command: []string{"sleep", "2147483647"}}},
				},
			},
		},
	}
}
