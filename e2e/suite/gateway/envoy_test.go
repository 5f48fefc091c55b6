//go:build e2e

package gateway_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

func controller(t *testing.T) corbel.Cluster {
	t.Helper()
	install := envoy.Install{Version: lab.Envoy, Backends: true, Proxies: envoy.Proxies{ServiceType: corev1.ServiceTypeClusterIP}}
	release, err := install.Release()
	require.NoError(t, err)
	chart, err := upstream.Store{}.Chart(t.Context(), release)
	require.NoError(t, err)
	files := fstest.MapFS{}
	for name, data := range chart.Files() {
		files[name] = &fstest.MapFile{Data: data}
	}
	crds, err := upstream.Dir(t.Context(), upstream.EnvoyGateway, "charts/gateway-helm/charts/crds/crds/generated")
	require.NoError(t, err)
	install.Source, install.CRDSource = corbel.FS{FS: files, Path: "."}, corbel.Dir(crds)
	return corbel.Cluster{Name: platform.Name, Owner: "envoy", Provided: withAPI, Blocks: []corbel.Block{install}}
}

// conditions returns "Type=Status Reason: Message" for each condition anywhere in an object's status.
func conditions(ctx context.Context, cfg *envconf.Config, object corbel.Object) (found []string) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	if cfg.Client().Resources().Get(ctx, object.GetName(), object.GetNamespace(), live) == nil {
		tree.Walk(live.Object["status"], func(steps []string, value any) {
			if len(steps) > 0 && steps[len(steps)-1] == "reason" {
				c := tree.As[tree.Map](live.Object["status"], steps[:len(steps)-1]...)
				found = append(found, fmt.Sprintf("%s=%s %s: %s", c["type"], c["status"], value, c["message"]))
			}
		})
	}
	return found
}

// awaitCondition waits until some condition matches, and none matches any of never.
func awaitCondition(t *testing.T, cfg *envconf.Config, object corbel.Object, pattern string, never ...string) {
	t.Helper()
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		all := strings.Join(conditions(t.Context(), cfg, object), "\n")
		assert.Regexp(c, pattern, all)
		for _, unwanted := range never {
			assert.NotRegexp(c, unwanted, all)
		}
	}, time.Minute, 200*time.Millisecond, "%s", object.Ref())
}

func everything(t *testing.T) []corbel.Block {
	t.Helper()
	edge := gateway.Gateway{Name: "edge", Namespace: "accept", Class: "envoy", Listeners: []gateway.Listener{
		gateway.HTTP("*.a.test"), gateway.TLS("*.b.test"), gateway.TCP(5432), gateway.UDP(53),
	}}
	set := gateway.ListenerSet{Name: "team", Namespace: "apps", Gateway: edge.Parent(), Listeners: []gateway.Listener{gateway.HTTP("team.test").OnPort(8080)}}
	parents, web := []gateway.Parent{edge.Parent()}, gateway.Service("web", 80).In("behind")
	outside := envoy.Backend{Name: "pay", Namespace: "apps", Host: "pay.example.com", Port: 443}
	route := gateway.HTTPRoute{Name: "web", Namespace: "apps", Parents: []gateway.Parent{edge.Parent(), set.Parent()}, Hosts: []string{"www.a.test", "team.test"}, Rules: []gateway.Rule{
		gateway.Prefix("/api").WithHeader("X-Beta", "1").Canary(web, web, 10).Rewrite("/").Mirror(web), gateway.Prefix("/pay").To(outside.Backend()),
		gateway.Exact("/old").Redirect(gateway.Redirect{Path: "/new"}), gateway.Prefix("/").To(web).With(gateway.CORS{Origins: []string{"https://a.test"}}),
	}}
	users, err := envoy.Users("accept", "users", map[string]string{"foo": "bar"})
	require.NoError(t, err)
	return []corbel.Block{
		edge, set, outside, route,
		gateway.GRPCRoute{Name: "a", Namespace: "apps", Parents: parents, Hosts: []string{"grpc.a.test"}, Rules: []gateway.GRPCRule{gateway.Call{Service: "shop.Cart"}.Split(web)}},
		gateway.TLSRoute{Name: "a", Namespace: "apps", Parents: parents, Hosts: []string{"x.b.test"}, Backends: []gateway.Backend{web}},
		gateway.TCPRoute{Name: "a", Namespace: "apps", Parents: parents, Backends: []gateway.Backend{web}},
		gateway.UDPRoute{Name: "a", Namespace: "apps", Parents: parents, Backends: []gateway.Backend{gateway.Service("web", 53).In("behind")}},
		envoy.SecurityPolicy{Name: "all", Namespace: "accept", Targets: []gateway.Target{edge.Target().On("http")}, BasicAuth: "users"},
		envoy.SecurityPolicy{
			Name: "web", Namespace: "apps", Targets: []gateway.Target{route.Target()}, APIKey: &envoy.APIKey{Secret: "keys", Header: "X-Key"},
			JWT: []envoy.JWT{{Name: "staff", Issuer: "a", Keys: "https://a.example.com/keys"}}, Access: []envoy.Access{{Issuer: "staff", Scopes: []string{"read"}}},
			OIDC: &envoy.OIDC{Issuer: "https://a.example.com", Authorize: "https://a.example.com/a", Token: "https://a.example.com/t", ClientID: "a", ClientSecret: "keys"}, //nolint:gosec // Token is an address.
		},
		envoy.TrafficPolicy{
			Name: "web", Namespace: "apps", Targets: []gateway.Target{route.Target()}, RateLimits: []envoy.RateLimit{{Requests: 5, Per: time.Second, PerClient: true}},
			Retry: &gateway.Retry{Attempts: 2, Codes: []int{503}}, HashHeader: "X-User", HealthPath: "/healthz", EjectAfter: 3,
		},
		envoy.ClientPolicy{Name: "edge", Namespace: "accept", Targets: []gateway.Target{edge.Target().On("http")}, TrustedHops: 1, IdleTimeout: time.Minute},
		corbel.Objects{
			shop.Idle(corbel.Workload{Namespace: "behind", Name: "web"}), users,
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys", Namespace: "apps"}, StringData: map[string]string{"client-secret": "example"}},
			&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "behind"}, Spec: corev1.ServiceSpec{
				Selector: map[string]string{"app": "web"},
				Ports:    []corev1.ServicePort{{Name: "http", Port: 80}, {Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}},
			}},
		},
	}
}

func TestEnvoyGateway(t *testing.T) {
	feature := features.New("envoy").
		Setup(e2e.Apply(platform, options)).
		Setup(e2e.Apply(controller(t), options)).
		Assess("it accepts what the blocks build", func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
			t.Helper()
			bundle, err := corbel.Cluster{Name: platform.Name, Owner: "accept", Provided: withAPI, Blocks: everything(t)}.Render()
			require.NoError(t, err)
			_, err = deploy.Apply(ctx, cfg.Client().RESTConfig(), bundle, deploy.Options{NoWait: true})
			require.NoError(t, err)
			for _, object := range bundle.Objects {
				if ref := object.Ref(); strings.HasPrefix(ref.Group, "gateway.") && ref.GroupKind() != gvk.ReferenceGrant {
					awaitCondition(t, cfg, object, "Accepted=True", "(Accepted|ResolvedRefs)=False", "Conflicted=True", "PartiallyInvalid")
				}
			}
			return ctx
		})
	for _, id := range []string{
		"no-matching-parent", "route-not-allowed", "hostname-mismatch", "listener-conflict", "listenerset-not-allowed",
		"backend-not-found", "backend-ref-not-permitted", "external-name-backend", "cert-ref-not-permitted", "cert-missing",
	} {
		feature = feature.Assess("it gives the reason that "+id+" predicts", predicts(id))
	}
	testenv.Test(t, feature.Feature())
}

var predicted = regexp.MustCompile(`\(reason (\w+)\)`)

// predicts installs a rule's bad fixture under Envoy Gateway's class.
func predicts(id string) features.Func {
	return func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
		t.Helper()
		bundle, err := manifest.Read(filepath.Join("../../../check/gateway/testdata", id, "bad"))
		require.NoError(t, err)
		c := cfg.Client().Resources().GetControllerRuntimeClient()
		byRef := map[corbel.Ref]corbel.Object{}
		for _, object := range bundle.Objects {
			if byRef[object.Ref()] = object; object.GetNamespace() == "" {
				continue
			}
			require.NoError(t, client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}})))
			sent := object.DeepCopy()
			if object.Ref().GroupKind() == gvk.Gateway {
				tree.Set(sent.Object, []string{"spec", "gatewayClassName"}, "envoy")
			}
			if err := c.Create(ctx, sent); !meta.IsNoMatchError(err) { // cert-manager is not installed.
				require.NoError(t, err, object.Ref())
				defer func() { assert.NoError(t, c.Delete(ctx, sent)) }()
			}
		}
		compared := 0
		for _, finding := range check.Run(bundle, check.Options{}).Findings {
			if reason := predicted.FindStringSubmatch(finding.Why); finding.Rule == "gateway/"+id && assert.NotNil(t, reason, finding.Why) {
				awaitCondition(t, cfg, byRef[finding.At.Ref], `=\w+ `+reason[1]+":")
				compared++
			}
		}
		assert.Positive(t, compared)
		return ctx
	}
}
