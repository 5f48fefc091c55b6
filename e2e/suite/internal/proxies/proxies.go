//go:build e2e

// Package proxies holds a mesh's routes and declared flows to real requests, whichever mesh carries them.
package proxies

import (
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

const port = 8080

var (
	web, api, next = mesh.App("shop", "web"), mesh.App("shop", "api"), mesh.App("shop", "api-next")
	stranger       = mesh.App("ops", "stranger") // in no mesh
	enrolled       = []string{"shop"}
)

// A Mesh is one way of carrying the namespace "shop".
type Mesh struct {
	Name   string
	Blocks []corbel.Block
	// Refusal is the status of a request that no flow names. Zero means that nothing reads HTTP.
	Refusal int
}

// Ztunnel is Istio's ambient mode with no waypoint.
func Ztunnel() Mesh {
	return Mesh{Name: "ztunnel", Blocks: []corbel.Block{istio.Ambient{Version: lab.Istio, Namespaces: enrolled}}}
}

// Waypoint is ambient mode with one.
func Waypoint() Mesh {
	return Mesh{Name: "waypoint", Blocks: append(Ztunnel().Blocks, istio.Waypoint{Namespace: "shop"}), Refusal: http.StatusForbidden}
}

// Sidecars is Istio with a proxy in each pod.
func Sidecars() Mesh {
	return Mesh{Name: "sidecars", Blocks: []corbel.Block{istio.Sidecars{Version: lab.Istio, Namespaces: enrolled}}, Refusal: http.StatusForbidden}
}

// Linkerd answers 404 to a request that matches none of a Server's routes.
func Linkerd(trust mesh.Trust) Mesh {
	return Mesh{Name: "linkerd", Blocks: []corbel.Block{linkerd.Install{Version: "2026.8.3", Namespaces: enrolled, Trust: trust}}, Refusal: http.StatusNotFound}
}

// Cluster has the mesh and the workloads, on kind's own CNI, with more blocks if any are given.
func (m Mesh) Cluster(more ...corbel.Block) corbel.Cluster {
	return e2e.OnKind(corbel.Cluster{
		Name: "corbel-" + m.Name, Kubernetes: lab.Kubernetes,
		Provided: []corbel.Need{need.ChainedCNI{}, need.NetworkPolicy{}},
		Blocks:   slices.Concat(m.Blocks, more, []corbel.Block{gateway.CRDs{Version: "1.6.3"}, servers()}),
	})
}

// servers each answer /v1/name and /admin with their own name.
func servers() (objects corbel.Objects) {
	for _, w := range []mesh.Workload{web, api, next, stranger} {
		server := shop.Idle(named(w))
		pod := &server.Spec.Template.Spec
		pod.ServiceAccountName, pod.NodeSelector, pod.Tolerations = w.Name, nil, nil
		pod.Containers[0].Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: port}}
		pod.Containers[0].Command = []string{"sh", "-c", fmt.Sprintf("mkdir /tmp/v1 && echo '[%s]' | tee /tmp/admin >/tmp/v1/name && exec httpd -f -h /tmp -p %d", w.Name, port)}
		meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
		objects = append(objects, server, &corev1.ServiceAccount{ObjectMeta: meta}, &corev1.Service{
			ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: server.Spec.Template.Labels, Ports: []corev1.ServicePort{{Name: "http", Port: port}}},
		})
	}
	return objects
}

func named(w mesh.Workload) corbel.Workload {
	return corbel.Workload{Namespace: w.Namespace, Name: w.Name}
}

func byHeader() mesh.ProducerRoute {
	return mesh.ProducerRoute{
		Service: gateway.Service(api.Name, port).In(api.Namespace),
		Rules:   []gateway.Rule{gateway.Prefix("/").WithHeader("X-Next", "1").To(gateway.Service(next.Name, port))},
	}
}

func (m Mesh) flows() mesh.Flows {
	flow := web.Calls(api, port)
	if m.Refusal != 0 {
		flow = flow.Only(http.MethodGet, "/v1/*")
	}
	return mesh.Flows{Namespaces: enrolled, Flows: []mesh.Flow{flow}}
}

// Feature sends requests through the open mesh, through a route, and through the policies of one declared flow.
func (m Mesh) Feature() features.Feature {
	apply := func(blocks ...corbel.Block) features.Func {
		return e2e.Apply(m.Cluster(blocks...), deploy.Options{Prune: true})
	}
	get := func(path string, header http.Header, want e2e.Response) features.Func {
		return e2e.HTTP(named(web), e2e.Request{URL: fmt.Sprintf("http://api:%d%s", port, path), Header: header}, want)
	}
	feature := features.New(m.Name).Setup(apply()).
		Assess("web calls api", get("/admin", nil, e2e.Response{BodyContains: "[api]"})).
		Assess("so does a stranger", e2e.Allowed(named(stranger), named(api), port))
	if m.Refusal != 0 {
		feature.Assess("a route is added", apply(byHeader())).
			Assess("a header steers the call", get("/v1/name", http.Header{"X-Next": {"1"}}, e2e.Response{BodyContains: "[api-next]"})).
			Assess("other calls go on", get("/v1/name", nil, e2e.Response{BodyContains: "[api]"}))
	}
	feature.Assess("a flow is declared", apply(m.flows())).
		Assess("the stranger is cut off", e2e.Denied(named(stranger), named(api), port)).
		Assess("the flow passes", get("/v1/name", nil, e2e.Response{BodyContains: "[api]"}))
	if m.Refusal != 0 {
		feature.Assess("another path does not", get("/admin", nil, e2e.Response{Status: m.Refusal}))
	}
	return feature.Feature()
}
