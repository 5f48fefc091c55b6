//go:build e2e

// Package tutorial_test follows docs/tutorial.md, from a new kind cluster to a request served.
package tutorial_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

var testenv env.Environment

func TestMain(m *testing.M) {
	var kind e2e.Kind
	kind.NodeImage, kind.Images = lab.Images(lab.Traefik)
	testenv = env.New().
		Setup(e2e.CreateCluster(corbel.Cluster{Name: shop.ClusterName(), Kubernetes: lab.Kubernetes}, kind)).
		BeforeEachTest(e2e.DumpOnFailure(shop.Diagnostics())).
		Finish(e2e.DestroyCluster())
	os.Exit(testenv.Run(m))
}

func rendered(t *testing.T) *corbel.Bundle {
	t.Helper()
	program := exec.CommandContext(t.Context(), "go", "run", "../../../examples/tutorial", "render")
	program.Stderr = os.Stderr
	text, err := program.Output()
	require.NoError(t, err)
	bundle, err := manifest.Reader{Stdin: bytes.NewReader(text)}.Read("-")
	require.NoError(t, err)
	if node, _ := lab.Images(); node != "" {
		offline(t, bundle)
	}
	return bundle
}

// offline finds the CRDs in the lab. Traefik's chart is the checkout in CORBEL_TRAEFIK, or else the suites' own.
func offline(t *testing.T, bundle *corbel.Bundle) {
	t.Helper()
	crds, err := upstream.Dir(t.Context(), upstream.GatewayAPI, "config/crd/standard")
	require.NoError(t, err)
	require.Len(t, bundle.Manifests, 1)
	require.Len(t, bundle.Releases, 1)
	bundle.Manifests[0].Source = corbel.Dir(crds)
	release := &bundle.Releases[0]
	if checkout := os.Getenv("CORBEL_TRAEFIK"); checkout != "" {
		release.Source, release.Values["image"] = corbel.Dir(checkout), corbel.Values{"tag": "v3.7.1"}
		return
	}
	release.Source, release.Version = shop.Charts(), "1.0.0"
	release.Values = corbel.Values{"image": lab.Traefik, "class": "traefik"}
}

func TestARequestIsServed(t *testing.T) {
	bundle := rendered(t)
	apply := func(changes bool) features.Func {
		return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			t.Helper()
			result, err := deploy.Apply(ctx, config.Client().RESTConfig(), bundle, deploy.Options{})
			require.NoError(t, err)
			assert.Equal(t, changes, result.Changed(), result.Changes)
			return ctx
		}
	}
	hello := corbel.Workload{Namespace: "shop", Name: "hello"}
	testenv.Test(t, features.New("tutorial").
		Setup(apply(true)).
		Assess("the route is accepted", e2e.RouteAccepted("shop/hello")).
		Assess("the page is served", e2e.HTTP(hello, e2e.Request{URL: "http://traefik.traefik/", Host: "hello.example.com"}, e2e.Response{BodyContains: "hello from kind"})).
		Assess("another host is not", e2e.HTTP(hello, e2e.Request{URL: "http://traefik.traefik/", Host: "other.example.com"}, e2e.Response{Status: 404})).
		Assess("a second apply changes nothing", apply(false)).
		Feature())
}
