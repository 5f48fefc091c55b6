// Package istiotest puts objects before Istio's own programs, built from the pin in e2e/tools.
package istiotest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Analyze returns what istioctl finds in a bundle's objects and in what its charts of Istio render.
func Analyze(t *testing.T, b *corbel.Bundle) (findings []string) {
	t.Helper()
	program, err := upstream.Istioctl.Build(t.Context())
	require.NoError(t, err)
	objects := slices.Clone(b.Objects)
	for _, release := range b.Releases {
		if catalog.Identify(release).IsIstio() {
			objects = append(objects, charttest.Render(t, release)...)
		}
	}
	var documents []tree.Map
	for _, object := range objects {
		if object.Ref().GroupKind() != gvk.CRD {
			documents = append(documents, object.Object)
		}
	}
	var text bytes.Buffer
	require.NoError(t, yamldoc.Encode(&text, documents...))
	file := filepath.Join(t.TempDir(), "all.yaml")
	require.NoError(t, os.WriteFile(file, text.Bytes(), 0o600))

	analyze := exec.CommandContext(t.Context(), program, "analyze", "--use-kube=false", "--all-namespaces", "--output", "json", file)
	var complaints strings.Builder
	analyze.Env, analyze.Stderr = []string{"HOME=" + t.TempDir()}, &complaints
	out, _ := analyze.Output() // It fails when it finds something.
	var messages []struct{ Code, Level, Origin, Message string }
	require.NoError(t, json.Unmarshal(out, &messages), "%s%s", out, &complaints)
	for _, m := range messages {
		findings = append(findings, fmt.Sprintf("%s %s %s: %s", m.Level, m.Code, m.Origin, m.Message))
	}
	return findings
}

// A Validator is istiod's own admission webhook.
type Validator struct{ url string }

// NewValidator runs istiod on loopback, against an API server, until the test ends.
func NewValidator(t *testing.T, server *apiserver.Server) Validator {
	t.Helper()
	program, err := upstream.Istiod.Build(t.Context())
	require.NoError(t, err)
	free, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())

	// With no HTTPS address, it serves its webhooks on the HTTP one.
	istiod := exec.CommandContext(t.Context(), program, "discovery", "--kubeconfig", server.Kubeconfig, "--httpAddr", free.Addr().String(),
		"--httpsAddr=", "--grpcAddr=", "--secureGRPCAddr=", "--monitoringAddr=", "--ctrlz_port=0", "--namespace", "default")
	istiod.Dir = t.TempDir()
	istiod.Env = []string{"HOME=" + istiod.Dir, "POD_NAMESPACE=default", "INJECT_ENABLED=false", "PILOT_ENABLE_AMBIENT=true"}
	log, err := os.Create(filepath.Join(istiod.Dir, "log"))
	require.NoError(t, err)
	istiod.Stdout, istiod.Stderr = log, log
	require.NoError(t, istiod.Start())
	t.Cleanup(func() { _, _ = istiod.Wait(), log.Close() }) // The test's context has killed it.

	v := Validator{"http://" + free.Addr().String() + "/validate"}
	empty := &unstructured.Unstructured{Object: tree.Map{"apiVersion": "security.istio.io/v1", "kind": "AuthorizationPolicy", "spec": tree.Map{}}}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := v.Objections(t.Context(), empty)
		said, _ := os.ReadFile(log.Name())
		assert.NoError(c, err, "%s", said[max(0, len(said)-2000):])
	}, 2*time.Minute, 200*time.Millisecond)
	return v
}

// Objections returns why istiod refuses an object, and its warnings.
func (v Validator) Objections(ctx context.Context, object *unstructured.Unstructured) ([]string, error) {
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "1", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind(object.GroupVersionKind()),
			Namespace: object.GetNamespace(), Object: runtime.RawExtension{Object: object},
		},
	}
	body, err := json.Marshal(review)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&review); err != nil || review.Response == nil {
		return nil, errors.Join(err, errors.New("istiod answered "+response.Status))
	}
	if !review.Response.Allowed {
		return []string{review.Response.Result.Message}, nil
	}
	return review.Response.Warnings, nil
}
