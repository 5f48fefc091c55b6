package deploy_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func (f *fixture) snapshot(namespaces ...string) (*corbel.Bundle, *check.Live) {
	f.Helper()
	bundle, live, err := deploy.Snapshot(f.Context(), f.config, deploy.SnapshotOptions{Namespaces: namespaces})
	require.NoError(f, err)
	return bundle, live
}

// held returns the fixture's objects of a kind in a snapshot, by name.
func (f *fixture) held(b *corbel.Bundle, kind string) map[string]tree.Map {
	objects := map[string]tree.Map{}
	for _, o := range b.Existing.Objects {
		if o.GetKind() == kind && o.GetNamespace() == f.name {
			objects[o.GetName()] = o.Object
		}
	}
	return objects
}

func TestSnapshotHoldsNoSecret(t *testing.T) {
	f := newFixture(t)
	certificate, key, err := cert.GenerateSelfSignedCertKey("example.com", nil, nil)
	require.NoError(t, err)
	f.apply(deploy.Options{NoWait: true}, f.chart(corbel.Values{"password": "hunter1", "tls": corbel.Values{"pem": string(key)}, "size": 3}),
		f.yaml(deployment("web", "{containers: [{name: a, image: a, env: [{name: DB_PASSWORD, value: hunter2}]}]}"), configMap("settings", `file: "token: hunter3"`)))
	_, err = f.kube.CoreV1().Secrets(f.name).Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "cacerts", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "hunter4", "copy": "hunter5"}},
		Data:       map[string][]byte{"ca-cert.pem": slices.Concat(key, certificate), "ca-key.pem": key, "note": []byte("hunter6")},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	bundle, _ := f.snapshot(f.name)
	everything, err := json.Marshal(bundle)
	require.NoError(t, err)
	for _, secret := range []string{"hunter", "aHVudGVy", "PRIVATE KEY", "managedFields", "sh.helm.release"} {
		assert.NotContains(t, string(everything), secret)
	}
	data := tree.As[tree.Map](f.held(bundle, "Secret")["cacerts"], "data")
	assert.Equal(t, tree.Map{"ca-cert.pem": base64.StdEncoding.EncodeToString(certificate), "ca-key.pem": "", "note": ""}, data)
	require.Len(t, bundle.Existing.Releases, 1)
	release := bundle.Existing.Releases[0]
	assert.Equal(t, int64(3), release.Values["size"])
	assert.True(t, slices.ContainsFunc(bundle.Unknown, func(u corbel.Unknown) bool { return u.FieldRef == corbel.FieldRef{Of: release.Ref(), Path: "tls.pem"} }))
}

func TestSnapshotCannotBeAppliedByAccident(t *testing.T) {
	f := newFixture(t)
	f.apply(deploy.Options{}, f.yaml(configMap("a", "value: a")))
	bundle, _ := f.snapshot(f.name)
	result, err := deploy.Apply(t.Context(), f.config, bundle, deploy.Options{Prune: true, IgnoreFindings: true, Namespace: f.name})
	require.NoError(t, err)
	assert.Empty(t, result.Changes)
	assert.Equal(t, map[string]string{"a": "a"}, f.configMaps())
}

func TestSnapshotPagesAndLeavesOutReplicas(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	const many = 230
	for i := range many {
		f.create("test", configMapsPath, configMap("c"+strconv.Itoa(i), ""))
	}
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: %s, ownerReferences: [%s]}, spec: {containers: [{name: a, image: a}]}}`
	for name, owner := range map[string]string{
		"bare": "", "replica": "{apiVersion: apps/v1, kind: StatefulSet, name: a, uid: a, controller: true}",
		"operated": "{apiVersion: example.com/v1, kind: Database, name: a, uid: a, controller: true}",
	} {
		f.create("test", "/api/v1/namespaces/NS/pods", fmt.Sprintf(pod, name, owner))
	}
	var lock sync.Mutex
	var running, most, continued int
	var expired atomic.Bool
	f.config = through(f.config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		assert.Equal(t, http.MethodGet, request.Method)
		assert.NotContains(t, request.URL.Path, "/events")
		later := request.URL.Query().Has("continue") && strings.HasSuffix(request.URL.Path, "/configmaps")
		if later && !expired.Swap(true) {
			answer := httptest.NewRecorder()
			answer.Header().Set("Content-Type", "application/json")
			answer.WriteHeader(http.StatusGone)
			fmt.Fprint(answer, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`)
			return answer.Result(), nil
		}
		lock.Lock()
		if running, most = running+1, max(most, running+1); later {
			continued++
		}
		lock.Unlock()
		defer func() { lock.Lock(); running--; lock.Unlock() }()
		return next.RoundTrip(request)
	})
	bundle, live := f.snapshot(f.name)
	assert.Empty(t, live.Unread)
	assert.Len(t, f.held(bundle, "ConfigMap"), many)
	assert.Equal(t, 2, continued)
	assert.LessOrEqual(t, most, 8)
	assert.Equal(t, []string{"bare", "operated"}, tree.Keys(f.held(bundle, "Pod")))
}

func TestSnapshotFallsBackToTheNamespacesThatItMayRead(t *testing.T) {
	f, closed := newFixture(t), newFixture(t)
	closed.apply(deploy.Options{}, closed.yaml(configMap("a", "")))
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: NS, namespace: NS}, kind: "
	f.apply(deploy.Options{}, f.yaml(configMap("a", ""),
		"{"+rbac+`Role, rules: [{apiGroups: [""], resources: [configmaps, services], verbs: [list]}]}`,
		"{"+rbac+"RoleBinding, subjects: [{kind: User, name: NS}], roleRef: {kind: Role, name: NS}}"))
	admin := *f
	f.config = rest.CopyConfig(f.config)
	f.config.Impersonate.UserName = f.name
	_, _, err := deploy.Snapshot(t.Context(), f.config, deploy.SnapshotOptions{})
	require.ErrorContains(t, err, "name a namespace that you have rights in")

	const wide = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: NS}, kind: "
	admin.apply(deploy.Options{}, f.yaml("{"+wide+`ClusterRole, rules: [{apiGroups: [""], resources: [namespaces], verbs: [list]}]}`,
		"{"+wide+"ClusterRoleBinding, subjects: [{kind: User, name: NS}], roleRef: {kind: ClusterRole, name: NS}}"))
	for _, more := range []int{0, 60} { // With many, it asks for a few kinds first.
		for i := range more {
			admin.create("test", "/api/v1/namespaces", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: NS-%d}}", i))
		}
		require.EventuallyWithT(t, func(c *assert.CollectT) { // The authorizer's cache lags.
			bundle, live, err := deploy.Snapshot(t.Context(), f.config, deploy.SnapshotOptions{})
			require.NoError(c, err)
			assert.Len(c, f.held(bundle, "ConfigMap"), 1)
			assert.Empty(c, closed.held(bundle, "ConfigMap"))
			assert.False(c, live.Complete())
			assert.Subset(c, live.Unread, []check.Unread{
				{Kind: "ConfigMap", Except: []string{f.name}, Why: "you may not list them"},
				{Kind: "Secret", Why: "you may not list them"}, {Kind: "Node", Why: "you may not list them"},
			})
		}, patience, 100*time.Millisecond)
	}
}

func TestSnapshotOfAClusterThatDoesNotAnswer(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	t.Run("a broken aggregated API", func(t *testing.T) {
		const apiServices = "/apis/apiregistration.k8s.io/v1/apiservices"
		f.create("test", apiServices, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.NS.example.com},
  spec: {group: NS.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: NS, name: none}}}`)
		defer func() {
			assert.NoError(t, f.kube.Discovery().RESTClient().Delete().AbsPath(apiServices, "v1."+f.name+".example.com").Do(t.Context()).Error())
		}()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			_, live := f.snapshot(f.name)
			assert.Contains(c, live.Unread, check.Unread{Group: f.name + ".example.com", Why: "its API server does not answer; see APIService v1." + f.name + ".example.com"})
		}, patience, 100*time.Millisecond)
	})
	t.Run("one kind fails, and then the server", func(t *testing.T) {
		for _, dies := range []bool{false, true} {
			var dead atomic.Bool
			config := through(f.config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if strings.HasSuffix(request.URL.Path, "/services") || dead.Load() {
					dead.Store(dies)
					return nil, http.ErrHandlerTimeout
				}
				return next.RoundTrip(request)
			})
			_, live, err := deploy.Snapshot(t.Context(), config, deploy.SnapshotOptions{Namespaces: []string{f.name}})
			if dies {
				require.ErrorContains(t, err, "cannot read the cluster at "+config.Host)
				continue
			}
			require.NoError(t, err)
			assert.True(t, slices.ContainsFunc(live.Unread, func(u check.Unread) bool { return u.Kind == "Service" && strings.Contains(u.Why, "timeout") }), live.Unread)
		}
	})
	t.Run("a server that hangs", func(t *testing.T) {
		silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))
		defer silent.Close()
		_, _, err := deploy.Snapshot(t.Context(), &rest.Config{Host: silent.URL}, deploy.SnapshotOptions{Timeout: 50 * time.Millisecond})
		assert.ErrorContains(t, err, "cannot read the cluster at "+silent.URL)
	})
}
