// Package helm is the only place that installs with Helm, so that a later
// major version can replace it.
package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/postrender"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Spec is a release as it should be.
type Spec struct {
	corbel.Release
	Files  *artifact.Chart
	Mirror corbel.Mirror
}

// CopyValues returns a copy, since Helm changes what it is given.
func (s Spec) CopyValues() (tree.Map, error) { return tree.MapFrom(s.Values) }

// CRDs returns the objects in the crds folders of the chart and of its enabled
// subcharts. Helm would create them once and never upgrade them.
func (s Spec) CRDs() ([]*unstructured.Unstructured, error) {
	if !s.Files.HasCRDs() {
		return nil, nil
	}
	chart, errChart := s.Files.Load()
	values, errValues := s.CopyValues()
	if err := errors.Join(errChart, errValues); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(chart, values); err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, file := range chart.CRDObjects() {
		objects, err := Parse(file.Filename, file.File.Data)
		if err != nil {
			return nil, err
		}
		crds = append(crds, objects...)
	}
	return crds, nil
}

// A Target is the cluster that a chart is rendered for.
type Target struct {
	// Kubernetes is its version. Helm would assume 1.20.
	Kubernetes string
	// APIs are those it serves, or will by the time that the chart is installed.
	APIs []string
	// Conn, if set, lets templates look objects up.
	Conn    *kube.Conn
	Upgrade bool
	// Hooks has the hooks rendered too, apart from the tests.
	Hooks bool
}

// Render returns a release's objects, and writes nothing.
func (s Spec) Render(target Target) ([]*unstructured.Unstructured, error) {
	chart, errChart := s.Files.Load()
	values, errValues := s.CopyValues()
	kubernetes, errVersion := chartutil.ParseKubeVersion(target.Kubernetes)
	if err := errors.Join(errChart, errValues, errVersion); err != nil {
		return nil, err
	}
	config := &action.Configuration{Log: func(string, ...any) {}}
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.PostRenderer = s.Name, s.Namespace, s.postRenderer()
	install.ClientOnly, install.DryRun, install.IsUpgrade, install.SkipCRDs = true, true, target.Upgrade, true
	install.KubeVersion, install.APIVersions = kubernetes, target.APIs
	if target.Conn != nil {
		config.RESTClientGetter, install.DryRunOption = newGetter(target.Conn, s.Namespace), "server"
	}
	release, err := install.Run(chart, values)
	if err != nil {
		return nil, fmt.Errorf("render chart %s: %w", s.Chart, err)
	}
	manifest := release.Manifest
	for _, hook := range release.Hooks {
		if target.Hooks && slices.ContainsFunc(hook.Events, func(event helmrelease.HookEvent) bool { return event != helmrelease.HookTest }) {
			manifest += "\n---\n" + hook.Manifest
		}
	}
	return Parse(s.Chart, []byte(manifest))
}

// Parse reads rendered objects. It is as lenient as Helm is, since charts repeat keys.
func Parse(name string, manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifest), 4096)
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		var content tree.Map
		if len(raw) == 0 {
			continue
		}
		if err := utiljson.Unmarshal(raw, &content); err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		items := []any{content}
		if object := (unstructured.Unstructured{Object: content}); object.IsList() && strings.HasSuffix(object.GetKind(), "List") {
			items = tree.As[[]any](content, "items")
		}
		for _, item := range items {
			if tree.As[string](item, "kind") != "" {
				objects = append(objects, &unstructured.Unstructured{Object: tree.As[tree.Map](item)})
			}
		}
	}
}

func (s Spec) postRenderer() postrender.PostRenderer {
	if s.Mirror.Registry == "" && len(s.Mirror.PullSecrets) == 0 {
		return nil
	}
	return mirrored(s.Mirror)
}

// mirrored sends the images of any chart to the mirror.
type mirrored corbel.Mirror

func (m mirrored) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := Parse("the rendered chart", manifest.Bytes())
	if err != nil {
		return nil, err
	}
	documents := make([]tree.Map, len(objects))
	for i, object := range objects {
		podspec.Redirect(object, corbel.Mirror(m).Image, m.PullSecrets)
		documents[i] = object.Object
	}
	var rewritten bytes.Buffer
	return &rewritten, yamldoc.Encode(&rewritten, documents...)
}
