//go:build upstream

package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

// serverWith starts an API server that has the CRDs in some folders.
func serverWith(t *testing.T, folders ...string) (*apiserver.Server, client.Client) {
	t.Helper()
	log.SetLogger(logr.Discard())
	server := apiserver.New(t)
	_, err := deploy.Apply(t.Context(), server.Config, mustRead(t, folders...), deploy.Options{NoWait: true, IgnoreFindings: true})
	require.NoError(t, err)
	c, err := client.New(server.Config, client.Options{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	return server, c
}

func TestARealServerAcceptsEveryExport(t *testing.T) {
	gatewayAPI, err := upstream.Dir(t.Context(), upstream.GatewayAPI, "config/crd/standard")
	require.NoError(t, err)
	folders := []string{gatewayAPI}
	for _, name := range []string{"flux-helm-controller", "flux-kustomize-controller", "flux-source-controller", "argo-cd", "sveltos-addon-controller"} {
		folders = append(folders, filepath.Join(os.Getenv("CORBEL_SHARED"), "upstream", name, "crds"))
	}
	_, c := serverWith(t, folders...)
	send := func(object tree.Map) error {
		stated := &unstructured.Unstructured{Object: object}
		if name := stated.GetNamespace(); name != "" {
			require.NoError(t, client.IgnoreAlreadyExists(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
		}
		return client.IgnoreAlreadyExists(c.Create(t.Context(), stated, client.DryRunAll))
	}
	require.ErrorContains(t, send(tree.Map{
		"apiVersion": "config.projectsveltos.io/v1beta1", "kind": "ClusterProfile", "metadata": tree.Map{"name": "a"}, "spec": tree.Map{"depends": "b"},
	}), `unknown field "spec.depends"`)

	b := platform(t, corbel.YAML{Name: "shop", Text: shop[:strings.LastIndex(shop, "---")] + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}}"}, small(t).Releases[0])
	layouts := map[string]manifest.Layout{
		"sveltos": manifest.Sveltos{}, "argo with health": manifest.Argo{},
		"flux as a tenant": manifest.Flux{SourceKind: manifest.OCIRepository, Source: "fleet", Namespace: "team", ServiceAccount: "team"},
	}
	for _, all := range []map[string]manifest.Layout{layouts, readable} {
		for name, layout := range all {
			folder, sent := export(t, b, layout), 0
			for _, file := range folder.Files {
				objects, err := artifact.Objects(file.Path, file.Content)
				require.NoError(t, err)
				for _, object := range objects {
					sent++
					require.NoError(t, send(object), "%s: %s", name, file.Path)
				}
			}
			assert.Greater(t, sent, len(b.Objects), name)
			assert.Empty(t, check.Run(mustRead(t, saved(t, folder)), check.Options{}).AtLeast(check.Error), name)
		}
	}
}
