// Package upstream serves the real charts and CRDs of the projects that the
// test suites run, out of the Go modules pinned in e2e/tools. It is for tests
// and generators, and works only inside a checkout.
package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
)

// The modules that hold charts and CRDs.
const (
	Cilium           = "github.com/cilium/cilium"
	Istio            = "istio.io/istio"
	EnvoyGateway     = "github.com/envoyproxy/gateway"
	GatewayAPI       = "sigs.k8s.io/gateway-api"
	NetworkPolicyAPI = "sigs.k8s.io/network-policy-api"
	MCSAPI           = "sigs.k8s.io/mcs-api"
)

// Root returns the top folder of the checkout.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/corbel-sdk/corbel").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

// Dir returns a path inside a pinned module, downloading the module if need be.
func Dir(ctx context.Context, module, path string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", module)
	download.Dir, download.Stderr = filepath.Join(root, "e2e", "tools"), os.Stderr
	out, err := download.Output()
	var found struct{ Dir, Error string }
	if json.Unmarshal(out, &found) != nil || err != nil {
		return "", fmt.Errorf("download %s: %s: %w", module, found.Error, err)
	}
	return filepath.Join(found.Dir, path), nil
}

type location struct{ module, path string }

var charts = map[string]location{
	"cilium":       {Cilium, "install/kubernetes/cilium"},
	"base":         {Istio, "manifests/charts/base"},
	"istiod":       {Istio, "manifests/charts/istio-control/istio-discovery"},
	"cni":          {Istio, "manifests/charts/istio-cni"},
	"gateway":      {Istio, "manifests/charts/gateway"},
	"ztunnel":      {Istio, "manifests/charts/ztunnel"},
	"gateway-helm": {EnvoyGateway, "charts/gateway-helm"},
}

// manifests are keyed by the end of the address at which upstream publishes them.
var manifests = map[string]location{
	"standard-install.yaml":     {GatewayAPI, "config/crd/standard"},
	"experimental-install.yaml": {GatewayAPI, "config/crd/experimental"},
	"envoy-gateway-crds.yaml":   {EnvoyGateway, "charts/gateway-helm/charts/crds/crds/generated"},

	"standard/" + clusterPolicyCRD:     {NetworkPolicyAPI, "config/crd/standard/" + clusterPolicyCRD},
	"experimental/" + clusterPolicyCRD: {NetworkPolicyAPI, "config/crd/experimental/" + clusterPolicyCRD},
}

const clusterPolicyCRD = "policy.networking.k8s.io_clusternetworkpolicies.yaml"

// Store stands in for upstream's servers. Anything that it does not know is
// opened where its Source says.
type Store struct{}

// Chart returns a chart from its project's source tree, with the placeholders
// filled in as the project's release does.
func (Store) Chart(ctx context.Context, release corbel.Release) (*artifact.Chart, error) {
	at, known := charts[release.Chart]
	if !known {
		return artifact.Direct{}.Chart(ctx, release)
	}
	dir, err := Dir(ctx, at.module, at.path)
	if err != nil {
		return nil, err
	}
	files, err := artifact.ReadChartFolder(os.DirFS(dir), ".")
	if err != nil {
		return nil, err
	}
	values := files["values.yaml"]
	if at.module == EnvoyGateway {
		if values, err = os.ReadFile(filepath.Join(dir, "values.tmpl.yaml")); err != nil {
			return nil, err
		}
	}
	files["values.yaml"] = []byte(strings.NewReplacer(
		"${GatewayImage}", "docker.io/envoyproxy/gateway:"+release.Version,
		"${GatewayImagePullPolicy}", "IfNotPresent",
		"hub: registry.istio.io/testing", "hub: docker.io/istio",
		"tag: latest", "tag: "+release.Version,
	).Replace(string(values)))
	return artifact.FromFiles(files, release.Version)
}

// Charts returns some charts side by side, as the Source of a block that has several.
func Charts(ctx context.Context, version string, names ...string) (corbel.FS, error) {
	files := fstest.MapFS{}
	for _, name := range names {
		chart, err := Store{}.Chart(ctx, corbel.Release{Chart: name, Version: version})
		if err != nil {
			return corbel.FS{}, err
		}
		for path, data := range chart.Files() {
			files[name+"/"+path] = &fstest.MapFile{Data: data}
		}
	}
	return corbel.FS{FS: files, Path: "."}, nil
}

// Manifest returns the files that upstream joins into a published manifest.
func (Store) Manifest(ctx context.Context, manifest corbel.Manifest) ([]byte, error) {
	for name, at := range manifests {
		if !strings.HasSuffix(manifest.Source.String(), "/"+name) {
			continue
		}
		dir, err := Dir(ctx, at.module, at.path)
		if err != nil {
			return nil, err
		}
		manifest.Source = corbel.Dir(dir)
		break
	}
	return artifact.Direct{}.Manifest(ctx, manifest)
}
