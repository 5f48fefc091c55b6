package snapshot

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// bundleOf takes documents for what a server has listed.
func bundleOf(t *testing.T, documents ...string) *corbel.Bundle {
	t.Helper()
	var r reader
	for _, text := range documents {
		parsed, err := yamldoc.Parse("test", []byte(text))
		require.NoError(t, err)
		object := &unstructured.Unstructured{Object: tree.As[tree.Map](parsed[0].Value)}
		if object.GetLabels()["owner"] != "helm" {
			r.kept = append(r.kept, trimmed(object))
			continue
		}
		it, err := releaseIn(object)
		require.NoError(t, err)
		r.kept = append(r.kept, it)
	}
	b := r.bundle()
	addFacts(b, true)
	return b
}

func recordOf(number int, values string) string {
	text := fmt.Sprintf(`{"name": "cilium", "namespace": "kube-system", "version": %d, "config": %s, "chart": {"metadata": {"name": "cilium", "version": "1.20.5"}}}`, number, values)
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {labels: {owner: helm}}, data: {release: %q}}", base64.StdEncoding.EncodeToString([]byte(text)))
}

func applicationOf(server, helm string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: cilium, namespace: argocd},
  spec: {destination: {server: %q, namespace: kube-system}, source: {chart: cilium, targetRevision: 1.20.5, helm: %s}}}`, server, helm)
}

func TestAReleaseIsThereOnce(t *testing.T) {
	const here = "https://kubernetes.default.svc"
	const flux = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: cni, namespace: flux-system}, spec: {releaseName: cilium, targetNamespace: kube-system, values: {MTU: 9}%s}}"
	for name, test := range map[string]struct {
		documents []string
		carrier   string
		mtu       int64
	}{
		"two revisions":          {[]string{recordOf(10, `{"MTU": 2}`), recordOf(9, `{"MTU": 1}`)}, "", 2},
		"Flux":                   {[]string{recordOf(1, `{"MTU": 1}`), fmt.Sprintf(flux, "")}, "HelmRelease", 1},
		"Flux, to another":       {[]string{recordOf(1, `{"MTU": 1}`), fmt.Sprintf(flux, ", kubeConfig: {secretRef: {name: a}}")}, "", 1},
		"Argo CD":                {[]string{applicationOf(here, `{values: "MTU: 3"}`)}, "Application", 3},
		"Argo CD, with both":     {[]string{applicationOf(here, `{values: "MTU: 3", valuesObject: {MTU: 4}}`)}, "Application", 4},
		"Argo CD, before a sync": {[]string{recordOf(1, `{"MTU": 1}`), applicationOf(here, `{values: "MTU: 3"}`)}, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			releases := bundleOf(t, test.documents...).Existing.Releases
			require.Len(t, releases, 1)
			assert.Equal(t, test.carrier, releases[0].Origin.Carrier.Kind)
			assert.Equal(t, test.mtu, releases[0].Values["MTU"])
		})
	}
	assert.Empty(t, bundleOf(t, applicationOf("https://other.example.com", "{}")).Existing.Releases)
}

func TestWhatArgoCDSetsOutOfSightIsUnknown(t *testing.T) {
	b := bundleOf(t, applicationOf("https://kubernetes.default.svc", `{valueFiles: [a.yaml], parameters: [{name: cni.exclusive}, {name: "devices[0]"}]}`))
	in, release := rule.NewInput(b, rule.Context{}), b.Existing.Releases[0].Ref()
	assert.True(t, in.Unknown(release, "cni.exclusive") && in.Unknown(release, "devices") && in.Partial(release, "MTU"))
	assert.False(t, in.Unknown(release, "MTU"))
}

func TestARecordThatIsNotHelms(t *testing.T) {
	_, err := releaseIn(&unstructured.Unstructured{Object: tree.Map{"apiVersion": "v1", "kind": "Secret", "metadata": tree.Map{"name": "a"}, "data": tree.Map{"release": "aHVudGVy"}}})
	assert.EqualError(t, err, "Secret a is not a record that Helm wrote")
}

func TestFacts(t *testing.T) {
	const (
		kubeadm = `{apiVersion: v1, kind: ConfigMap, metadata: {name: kubeadm-config, namespace: kube-system},
  data: {ClusterConfiguration: "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, networking: {podSubnet: 10.8.0.0/16}}"}}`
		config = `{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-proxy, namespace: kube-system}, data: {config.conf: "mode: nftables"}}`
		proxy  = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kube-proxy, namespace: kube-system}, status: {desiredNumberScheduled: %d}}"
	)
	facts := func(documents ...string) *cluster.Facts {
		return cluster.Of(rule.NewInput(bundleOf(t, documents...), rule.Context{}))
	}
	all := facts(kubeadm, config, fmt.Sprintf(proxy, 2))
	assert.Equal(t, corbel.KubeProxyNFTables, all.KubeProxy)
	assert.Equal(t, corbel.Kubeadm, all.Distribution)
	assert.Equal(t, "10.8.0.0/16", all.Pods[0].Prefix.String())
	assert.Equal(t, corbel.NoKubeProxy, facts(kubeadm, config).KubeProxy)
	assert.Empty(t, facts(config).KubeProxy)
	assert.Empty(t, facts(kubeadm, config, fmt.Sprintf(proxy, 0)).KubeProxy)
}

func TestAHiddenValueIsNotAnEmptyOne(t *testing.T) {
	const policy = "{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy, metadata: {name: a, namespace: shop}, spec: {basicAuth: {users: {name: users}}}}"
	for key, faults := range map[string]int{".htpasswd": 0, "auth": 1} {
		b := bundleOf(t, policy, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: users, namespace: shop}, data: {%s: YTp7U0hBfWI=}}", key))
		assert.Len(t, check.Run(b, check.Options{Live: &check.Live{}}).Findings, faults, key)
	}
}
