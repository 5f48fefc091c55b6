package deploy_test

import (
	"encoding/base64"
	"errors"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
)

// member is a cluster with a token of its own, and a kubeconfig for its peer.
func (f *fixture) member(name, peer, token string, extra ...string) deploy.Target {
	f.Helper()
	into := f.field("Secret", "remote", "stringData[peer.yaml]")
	bundle, err := corbel.Cluster{Name: name, Owner: f.name, Blocks: []corbel.Block{
		f.yaml(append(extra,
			`{apiVersion: v1, kind: Service, metadata: {name: api, namespace: NS}, spec: {ports: [{port: 6443}]}}`,
			`{apiVersion: v1, kind: Secret, metadata: {name: reader, namespace: NS}, stringData: {token: `+token+`, ca.crt: "authority of `+name+`"}}`,
			`{apiVersion: v1, kind: Secret, metadata: {name: remote, namespace: NS}, stringData: {peer.yaml:
			  "{clusters: [{name: peer, cluster: {server: 'https://$ADDRESS:$PORT', certificate-authority-data: $CA}}], users: [{name: peer, user: {token: $TOKEN}}]}"}}`)...),
		deferring{
			{Into: into, Cluster: peer, Placeholder: "$TOKEN", From: f.field("Secret", "reader", "data.token"), Decode: true},
			{Into: into, Cluster: peer, Placeholder: "$CA", From: f.field("Secret", "reader", "data[ca.crt]")},
			{Into: into, Cluster: peer, Placeholder: "$ADDRESS", From: f.field("Service", "api", "spec.clusterIP")},
			{Into: into, Cluster: peer, Placeholder: "$PORT", From: f.field("Service", "api", "spec.ports[0].port")},
		},
	}}.Render()
	require.NoError(f, err)
	return deploy.Target{Config: f.config, Bundle: bundle, Options: deploy.Options{Timeout: patience}}
}

func (f *fixture) assertKnows(peer *fixture, name, token string) {
	f.Helper()
	secret, err := f.kube.CoreV1().Secrets(f.name).Get(f.Context(), "remote", metav1.GetOptions{})
	require.NoError(f, err)
	config, err := clientcmd.Load(secret.Data["peer.yaml"])
	require.NoError(f, err)
	service, err := peer.kube.CoreV1().Services(f.name).Get(f.Context(), "api", metav1.GetOptions{})
	require.NoError(f, err)
	assert.Equal(f, (&url.URL{Scheme: "https", Host: service.Spec.ClusterIP + ":6443"}).String(), config.Clusters["peer"].Server)
	assert.Equal(f, "authority of "+name, string(config.Clusters["peer"].CertificateAuthorityData))
	assert.Equal(f, token, config.AuthInfos["peer"].Token)
}

func TestApplyAll(t *testing.T) {
	other := apiserver.New(t)
	pair := func(t *testing.T) (here, east *fixture) {
		t.Helper()
		here = newFixture(t)
		return here, &fixture{t, here.name, other.Config, kubernetes.NewForConfigOrDie(other.Config)}
	}

	t.Run("clusters that read from each other converge at once", func(t *testing.T) {
		here, east := pair(t)
		var results map[string]*deploy.Result
		apply := func(suffix string, noWait bool) {
			a, b := here.member("test", "east", "token-here"+suffix), east.member("east", "test", "token-east"+suffix)
			a.Options.NoWait, b.Options.NoWait = noWait, noWait
			var err error
			results, err = deploy.ApplyAll(t.Context(), a, b)
			require.NoError(t, err)
			here.assertKnows(east, "east", "token-east"+suffix)
			east.assertKnows(here, "test", "token-here"+suffix)
			assert.NotRegexp(t, "token-|"+base64.StdEncoding.EncodeToString([]byte("token-")), shown(t, results))
		}
		apply("", true)
		assert.Equal(t, deploy.Create, east.change(results["east"], "Secret", "remote").Action)
		assert.Empty(t, apiserver.BesidesLeases(other.WritesDuring(t, func() {
			assert.Empty(t, apiserver.BesidesLeases(server.WritesDuring(t, func() { apply("", false) })))
		})))
		apply("-rotated", false)

		alone := here.member("test", "east", "token-here-rotated")
		alone.Options.Peers = map[string]*rest.Config{"east": other.Config}
		assert.Empty(t, other.WritesDuring(t, func() {
			result, err := deploy.Apply(t.Context(), alone.Config, alone.Bundle, alone.Options)
			require.NoError(t, err)
			assert.False(t, result.Changed())
		}))
		alone.Options.Peers["east"] = server.Config
		_, err := deploy.Apply(t.Context(), alone.Config, alone.Bundle, alone.Options)
		require.ErrorIs(t, err, deploy.ErrWrongCluster)
		assert.ErrorContains(t, err, `is of cluster "test"; choose another context for east`)
	})

	t.Run("a failing cluster is named and not waited for", func(t *testing.T) {
		here, east := pair(t)
		results, err := deploy.ApplyAll(t.Context(), here.member("test", "east", "token-here"),
			east.member("east", "test", "token-east", "{apiVersion: v1, kind: ConfigMap, metadata: {name: typo, namespace: NS}, date: {}}"))
		require.ErrorContains(t, err, "cluster east: the check found errors")
		require.ErrorContains(t, err, "in cluster east, but the object does not exist, and the apply there has failed")
		require.NotErrorIs(t, err, deploy.ErrTimeout)
		first, _ := errors.AsType[*deploy.ClusterError](err)
		assert.Equal(t, "test", first.Cluster)
		assert.Equal(t, deploy.Create, here.change(results["test"], "Secret", "reader").Action)
		assert.Empty(t, results["east"].Changes)
	})

	t.Run("each check sees the other bundles", func(t *testing.T) {
		here, east := pair(t)
		a, b := here.member("test", "east", "token-here"), east.member("east", "test", "token-east")
		var seen []string
		a.Options.Check.Rules = []check.Rule{{ID: "test/peers", Run: func(p *check.Pass) {
			for _, peer := range p.Peers() {
				seen = append(seen, peer.Facts().Name)
			}
		}}}
		_, err := deploy.ApplyAll(t.Context(), a, b)
		require.NoError(t, err)
		assert.Equal(t, []string{"east"}, seen)

		_, err = deploy.ApplyAll(t.Context(), a, a)
		require.ErrorContains(t, err, "target 1: an earlier one is for cluster test too")
		_, err = deploy.ApplyAll(t.Context(), deploy.Target{})
		assert.ErrorIs(t, err, deploy.ErrInput)
	})

	t.Run("a peer that is down delays only its own values", func(t *testing.T) {
		here, _ := pair(t)
		other.Kill()
		target := here.member("test", "east", "token-here")
		result, err := deploy.Apply(t.Context(), target.Config, target.Bundle, deploy.Options{NoWait: true, Peers: map[string]*rest.Config{"east": other.Config}})
		require.ErrorContains(t, err, "in cluster east, but it cannot be read")
		assert.True(t, deploy.Retryable(err))
		assert.Equal(t, deploy.Create, here.change(result, "Secret", "reader").Action)
	})
}
