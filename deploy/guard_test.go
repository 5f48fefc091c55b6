package deploy_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/manifest"
)

func TestCheckErrorsAreRefused(t *testing.T) {
	f := newFixture(t)
	tuner := f.yaml(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: tune, namespace: NS}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c, securityContext: {privileged: true}, command: [sysctl, -w, vm.overcommit_memory=0]}]}}}}`)
	kubelet := f.yaml(`{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, protectKernelDefaults: true}`)
	options := noWait

	err := f.refused(options, tuner, kubelet)
	require.ErrorIs(t, err, deploy.ErrFindings)
	require.ErrorContains(t, err, "kernel/protect-kernel-defaults")

	options.IgnoreFindings = true
	assert.True(t, f.apply(options, tuner, kubelet).Changed())
}

func TestAChangeIsCheckedAgainstTheClustersPreviousBundle(t *testing.T) {
	f := newFixture(t)
	withPods := func(pods string) *corbel.Bundle {
		bundle := f.bundle(f.yaml(class))
		bundle.Facts.Network.Pods = corbel.MustPrefixes(pods)
		return bundle
	}
	_, err := deploy.Apply(t.Context(), f.config, withPods("10.64.0.0/14"), noWait)
	require.NoError(t, err)

	_, err = deploy.Apply(t.Context(), f.config, withPods("10.128.0.0/14"), noWait)
	require.ErrorContains(t, err, "change/range-in-use")
	require.ErrorContains(t, f.refused(noWait, f.yaml(class[:len(class)-1]+", reclaimPolicy: Retain}")), "change/immutable-field")

	acknowledged := deploy.Options{Check: check.Options{Silences: []check.Silence{{Rule: "change/range-in-use", Reason: "no pod runs"}}}}
	_, err = deploy.Apply(t.Context(), f.config, withPods("10.128.0.0/14"), acknowledged)
	require.NoError(t, err)
	_, err = deploy.Apply(t.Context(), f.config, withPods("10.128.0.0/14"), noWait)
	assert.NoError(t, err, "it is now the previous bundle")
}

func TestAnotherClusterIsRefused(t *testing.T) {
	f := newFixture(t)
	f.apply(noWait, f.yaml(configMap("settings", "")))
	elsewhere := f.bundle(f.yaml(configMap("other", "")))
	elsewhere.Facts.Name = "staging"

	writes := server.WritesDuring(t, func() {
		_, err := deploy.Apply(t.Context(), f.config, elsewhere, pruning)
		require.ErrorIs(t, err, deploy.ErrWrongCluster)
		_, err = deploy.Delete(t.Context(), f.config, elsewhere, noWait)
		require.ErrorIs(t, err, deploy.ErrWrongCluster)
		_, err = deploy.Apply(t.Context(), f.config, elsewhere, deploy.Options{Owner: "newcomer"})
		require.ErrorIs(t, err, deploy.ErrWrongCluster, "another owner's inventory names the cluster too")
	})
	assert.Empty(t, writes)
}

func TestAFirstApplyComparesTheFacts(t *testing.T) {
	f := newFixture(t)
	f.create("kubelet", "/api/v1/nodes", `{apiVersion: v1, kind: Node, metadata: {name: NS}, status: {addresses: [{type: InternalIP, address: 192.168.1.4}]}}`)
	defer func() { assert.NoError(t, f.kube.CoreV1().Nodes().Delete(t.Context(), f.name, metav1.DeleteOptions{})) }()
	bundle := f.bundle(f.yaml(configMap("settings", "")))
	bundle.Facts.Kubernetes = "1.21"
	bundle.Facts.Network = corbel.Network{Services: corbel.MustPrefixes("172.20.0.0/16"), Nodes: corbel.MustPrefixes("10.20.0.0/20")}

	_, err := deploy.Apply(t.Context(), f.config, bundle, noWait)
	require.ErrorIs(t, err, deploy.ErrWrongCluster)
	for _, difference := range []string{"not 1.21", "10.96.0.1", "192.168.1.4"} {
		require.ErrorContains(t, err, difference)
	}
	_, err = deploy.Apply(t.Context(), f.config, bundle, deploy.Options{IgnoreFacts: true})
	assert.NoError(t, err)
}

func TestWhatFluxOrArgoOwnsNeedsAHandover(t *testing.T) {
	for owner, marks := range map[string][2]string{
		"Flux Kustomization apps":  {"kustomize-controller", "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}"},
		"Argo CD Application shop": {"argocd-controller", "annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:NS/settings'}"},
	} {
		for name, block := range map[string]func(*fixture) corbel.Block{
			"object":  func(f *fixture) corbel.Block { return f.yaml(configMap("settings", "value: ours")) },
			"release": func(f *fixture) corbel.Block { return f.chart(configs("settings", "ours")) },
		} {
			t.Run(owner+"/"+name, func(t *testing.T) {
				f := newFixture(t)
				f.makeNamespace()
				f.create(marks[0], configMapsPath, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, "+marks[1]+"}, data: {value: theirs}}")

				err := f.refused(deploy.Options{Adopt: f.ref("Release", "app"), ForceConflicts: true}, block(f))
				require.ErrorIs(t, err, deploy.ErrNotOurs)
				require.ErrorContains(t, err, owner)

				f.apply(deploy.Options{Handover: true}, block(f))
				assert.Equal(t, "ours", f.configMaps()["settings"])
				assert.False(t, f.apply(noWait, block(f)).Changed(), "its marks are gone")
			})
		}
	}
}

func TestAHelmReleaseIsAdoptedOnRequest(t *testing.T) {
	f := newFixture(t)
	var helm action.Configuration
	require.NoError(t, helm.Init(&genericclioptions.ConfigFlags{KubeConfig: &server.Kubeconfig, Namespace: &f.name, CacheDir: new(t.TempDir())}, f.name, "secret", t.Logf))
	chart, err := loader.Load("testdata/app")
	require.NoError(t, err)
	install := action.NewInstall(&helm)
	install.ReleaseName, install.Namespace, install.CreateNamespace = "app", f.name, true
	_, err = install.Run(chart, map[string]any{"configs": map[string]any{"settings": "by hand"}})
	require.NoError(t, err)

	ours := f.chart(configs("settings", "ours"))
	require.ErrorIs(t, f.refused(noWait, ours), deploy.ErrNotOurs)
	f.apply(deploy.Options{Adopt: f.ref("Release", "app")}, ours)
	assert.Equal(t, "ours", f.configMaps()["settings"])
	assert.False(t, f.apply(noWait, ours).Changed())

	adopted, err := action.NewGet(&helm).Run("app")
	require.NoError(t, err)
	assert.Equal(t, 2, adopted.Version, "Helm still sees it, with its history")
}

func TestAdoptingTakesOverFromClientSideApply(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	f.create("kubectl-client-side-apply", configMapsPath, configMap("settings", "value: theirs, dropped: x"))
	f.apply(deploy.Options{Adopt: f.ref("ConfigMap", "settings")}, f.yaml(configMap("settings", "value: ours")))
	live, err := f.kube.CoreV1().ConfigMaps(f.name).Get(t.Context(), "settings", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"value": "ours"}, live.Data)
}

// team returns the config of an identity with only these rights, in the fixture's namespace.
func (f *fixture) team(rules string) *rest.Config {
	f.Helper()
	const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/NS/"
	f.makeNamespace()
	f.create("admin", rbac+"roles", "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: team}, rules: ["+rules+"]}")
	f.create("admin", rbac+"rolebindings", `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: team},
  roleRef: {kind: Role, name: team}, subjects: [{kind: User, name: NS}]}`)
	config := rest.CopyConfig(f.config)
	config.Impersonate.UserName = f.name
	require.Eventually(f, func() bool { // The authorizer learns of the binding a moment later.
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(f.name).List(f.Context(), metav1.ListOptions{})
		return err == nil
	}, patience, 20*time.Millisecond)
	return config
}

const stateRights = `{apiGroups: ["", coordination.k8s.io], resources: [secrets, leases], verbs: [get, list, create, update, delete]}`

func TestATeamAppliesWithRightsInOneNamespace(t *testing.T) {
	f := newFixture(t)
	client := deploy.Client{Config: f.team(stateRights + `, {apiGroups: [""], resources: [configmaps], verbs: ["*"]}`), Logger: slog.New(slog.DiscardHandler)}
	render := func(blocks ...corbel.Block) *corbel.Bundle {
		bundle, err := corbel.Cluster{Name: "test", Namespace: f.name, Network: corbel.Network{Nodes: corbel.MustPrefixes("10.20.0.0/20")}, Blocks: blocks}.Render()
		require.NoError(t, err)
		return bundle
	}
	_, err := client.Apply(t.Context(), render(f.yaml(configMap("a", ""), configMap("b", "")), f.chart(configs("c", ""))), deploy.Options{})
	require.NoError(t, err)
	_, err = client.Apply(t.Context(), render(f.yaml(configMap("a", ""))), deploy.Options{Prune: true})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": ""}, f.configMaps())

	_, err = client.Apply(t.Context(), f.bundle(f.yaml(class)), deploy.Options{Namespace: f.name})
	require.ErrorContains(t, err, "outside namespace "+f.name)
}

func TestMissingRightsAreNamed(t *testing.T) {
	f := newFixture(t)
	config := f.team(stateRights + `, {apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	bundle, err := manifest.Reader{Stdin: strings.NewReader("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")}.Read("-")
	require.NoError(t, err)

	_, err = deploy.Apply(t.Context(), config, bundle, deploy.Options{Namespace: f.name})
	require.ErrorContains(t, err, `cannot patch resource "configmaps"`)
	assert.True(t, apierrors.IsForbidden(err))
	assert.False(t, deploy.Retryable(err))

	status, err := deploy.Status(t.Context(), config, bundle, deploy.Options{Namespace: f.name})
	require.NoError(t, err, "status needs only to read")
	assert.Equal(t, deploy.Create, f.change(status, "ConfigMap", "settings").Action)
}

func TestWhatCannotBeKnownIsNotGuessed(t *testing.T) {
	f := newFixture(t)
	bundle, err := manifest.Reader{Stdin: strings.NewReader(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app, namespace: shop},
      spec: {chart: {spec: {chart: app, version: 1.0.0}}, valuesFrom: [{kind: Secret, name: private}]}}`)}.Read("-")
	require.NoError(t, err)
	_, err = deploy.Apply(t.Context(), f.config, bundle, noWait)
	require.ErrorContains(t, err, "Secret private")

	require.ErrorContains(t, f.refused(noWait, f.yaml(widget)), "does not serve "+f.name+".example.com/v1 Widget")
}
