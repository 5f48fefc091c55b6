package linkerd_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
)

// The keys and forms are those that Linkerd's policy controller parses.
func TestTrafficAnnotations(t *testing.T) {
	got, err := linkerd.Traffic{
		Retry: &linkerd.Retry{
			HTTP: []linkerd.Status{linkerd.ServerErrors, "429", "408-409"}, GRPC: []linkerd.Code{linkerd.Unavailable, linkerd.DeadlineExceeded}, Attempts: 3, Timeout: 250 * time.Millisecond,
		},
		Timeouts: linkerd.Timeouts{Request: 90 * time.Second, Response: time.Second, Idle: time.Hour},
		Breaker:  &linkerd.Breaker{Failures: 4, MinPause: 2 * time.Second, MaxPause: 30 * time.Second},
	}.Annotations()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"retry.linkerd.io/http": "5xx,429,408-409", "retry.linkerd.io/grpc": "unavailable,deadline-exceeded", "retry.linkerd.io/limit": "3", "retry.linkerd.io/timeout": "250ms",
		"timeout.linkerd.io/request": "90s", "timeout.linkerd.io/response": "1s", "timeout.linkerd.io/idle": "3600s",

		"balancer.linkerd.io/failure-accrual":                          "consecutive",
		"balancer.linkerd.io/failure-accrual-consecutive-max-failures": "4",
		"balancer.linkerd.io/failure-accrual-consecutive-min-penalty":  "2s",
		"balancer.linkerd.io/failure-accrual-consecutive-max-penalty":  "30s",
	}, got)
}

var patched = corbel.YAML{Text: `
{apiVersion: gateway.networking.k8s.io/v1, kind: GRPCRoute, metadata: {name: a, namespace: default, annotations: {a: b}}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a, namespace: default, annotations: {a: b}}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default, annotations: {a: b}}}`}

func TestPatches(t *testing.T) {
	traffic := linkerd.Traffic{Timeouts: linkerd.Timeouts{Request: time.Second}}
	b := blocktest.Render(t, corbel.Cluster{Patches: []corbel.Patch{
		traffic.OnService("default/a"), traffic.OnHTTPRoute("default/a"), traffic.OnGRPCRoute("default/a"),
		linkerd.PodToPod.OnService("default/a"), linkerd.Federated.OnService("default/a"),
	}}, patched)
	for _, object := range b.Objects {
		assert.Equal(t, map[string]string{"a": "b", "timeout.linkerd.io/request": "1s"}, object.GetAnnotations(), object.GetKind())
	}
	assert.Equal(t, map[string]string{"mirror.linkerd.io/exported": "remote-discovery", "mirror.linkerd.io/federated": "member"}, b.Objects[2].GetLabels())
}

func TestMistakesInAnnotations(t *testing.T) {
	failure := func(patch corbel.Patch) error {
		_, err := corbel.Cluster{Name: "a", Blocks: []corbel.Block{patched}, Patches: []corbel.Patch{patch}}.Render()
		return err
	}
	err := failure(linkerd.Traffic{
		Retry:    &linkerd.Retry{HTTP: []linkerd.Status{"504-500", "600"}, GRPC: []linkerd.Code{"aborted"}, Attempts: 70000, Timeout: time.Minute},
		Timeouts: linkerd.Timeouts{Request: time.Second, Idle: time.Microsecond},
		Breaker:  &linkerd.Breaker{Failures: -1, MinPause: time.Hour},
	}.OnHTTPRoute("default/a"))
	for _, field := range []string{"Retry.HTTP[0]", "Retry.HTTP[1]", "Retry.GRPC[0]", "Retry.Attempts", "Retry.Timeout", "Timeouts.Idle", "Breaker", "Breaker.Failures", "Breaker.MinPause"} {
		require.ErrorContains(t, err, field+": ")
	}
	_, err = linkerd.Traffic{Retry: &linkerd.Retry{}}.Annotations()
	require.ErrorContains(t, err, "Retry.HTTP: Required")
	err = failure(linkerd.Traffic{Retry: &linkerd.Retry{HTTP: []linkerd.Status{"503"}}}.OnGRPCRoute("default/a"))
	require.ErrorContains(t, err, "Retry.GRPC: Required")
	_, err = linkerd.Proxy{Opaque: []int32{0}}.Annotations()
	require.ErrorContains(t, err, "Opaque[0]: ")
	err = failure(linkerd.Export("").OnService("default/a"))
	require.ErrorContains(t, err, "Export: ")
}
