package deploy_test

import (
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/mesh/mcs"
)

const (
	plainCorefile   = ".:53 {\n  reload # ours\n  kubernetes cluster.local {\n    ttl 30\n  }\n}\n"
	amendedCorefile = ".:53 {\n  reload # ours\n  kubernetes cluster.local clusterset.local {\n    multicluster clusterset.local\n    ttl 30\n  }\n}\n"
	oldDNS, newDNS  = "example.com/coredns:v1.12.1", "example.com/coredns:v1.12.2"
)

// withDNS gives the fixture a CoreDNS that somebody else has installed.
func withDNS(t *testing.T, image string) (*fixture, mcs.CoreDNS) {
	t.Helper()
	f := newFixture(t)
	f.makeNamespace()
	f.create("kubeadm", configMapsPath, configMap("coredns", "Corefile: "+strconv.Quote(plainCorefile)))
	f.create("kubeadm", "/apis/apps/v1/namespaces/NS/deployments", deployment("coredns", "{containers: [{name: coredns, image: '"+image+"'}]}"))
	return f, mcs.CoreDNS{Namespace: f.name}
}

func (f *fixture) setCorefile(text string) {
	f.Helper()
	f.edit("admin", configMapsPath+"/coredns", `{"data": {"Corefile": `+strconv.Quote(text)+`}}`)
}

func (f *fixture) assertDNS(corefile, image string) {
	f.Helper()
	config, err := f.kube.CoreV1().ConfigMaps(f.name).Get(f.Context(), "coredns", metav1.GetOptions{})
	require.NoError(f, err)
	assert.Equal(f, corefile, config.Data["Corefile"])
	assert.Equal(f, image, f.dns().Spec.Template.Spec.Containers[0].Image)
}

func (f *fixture) dns() *appsv1.Deployment {
	f.Helper()
	live, err := f.kube.AppsV1().Deployments(f.name).Get(f.Context(), "coredns", metav1.GetOptions{})
	require.NoError(f, err)
	return live
}

func (f *fixture) rollOutDNS() {
	f.Helper()
	live := f.dns()
	live.Status = appsv1.DeploymentStatus{
		ObservedGeneration: live.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: "True"}, {Type: appsv1.DeploymentProgressing, Status: "True", Reason: "NewReplicaSetAvailable"}},
	}
	_, err := f.kube.AppsV1().Deployments(f.name).UpdateStatus(f.Context(), live, metav1.UpdateOptions{})
	require.NoError(f, err)
}

func (f *fixture) delete(blocks ...corbel.Block) *deploy.Result {
	f.Helper()
	result, err := deploy.Delete(f.Context(), f.config, f.bundle(blocks...), deploy.Options{NoWait: true})
	require.NoError(f, err)
	return result
}

var hasty = deploy.Options{NoWait: true}

func TestAmendmentsAreMadeInOrderAndTakenBack(t *testing.T) {
	f, dns := withDNS(t, oldDNS)
	const zone = "configmap:coredns:clusterset.local"
	assert.Equal(t, []deploy.FieldChange{{Path: "data.Corefile", From: plainCorefile, To: amendedCorefile}},
		f.change(f.plan(deploy.Options{}, dns), "Amendment", zone).Diff)

	writes := apiserver.BesidesLeases(server.WritesDuring(t, func() {
		f.apply(deploy.Options{OnEvent: whenWaiting("Deployment "+f.name+"/coredns", func() {
			f.assertDNS(plainCorefile, newDNS)
			f.rollOutDNS()
		})}, dns)
	}))
	f.assertDNS(amendedCorefile, newDNS)
	first := func(resource string) int {
		at := slices.IndexFunc(writes, func(write string) bool { return strings.Contains(write, resource) })
		require.GreaterOrEqual(t, at, 0, "%s is not in %q", resource, writes)
		return at
	}
	for _, earlier := range []string{"serviceimports.multicluster", "clusterroles", "clusterrolebindings", "deployments"} {
		assert.Less(t, first(earlier), first("configmaps"), earlier)
	}
	assert.Empty(t, apiserver.BesidesLeases(server.WritesDuring(t, func() { assert.False(t, f.apply(deploy.Options{}, dns).Changed()) })))

	writes = apiserver.BesidesLeases(server.WritesDuring(t, func() { assert.Equal(t, deploy.Remove, f.change(f.delete(dns), "Amendment", zone).Action) }))
	f.assertDNS(plainCorefile, oldDNS)
	assert.Greater(t, first("deployments"), first("configmaps"))
	assert.Greater(t, first("clusterrolebindings"), first("configmaps"))
}

func TestAnAmendmentSharesItsFieldWithOthers(t *testing.T) {
	f, dns := withDNS(t, "example.com/coredns:v1.13.0")
	other := f.yaml(configMap("other", ""))
	f.apply(hasty, dns, other)

	// An upgrade of the cluster writes its own Corefile again.
	longer := strings.NewReplacer("ttl 30", "ttl 60")
	f.setCorefile(longer.Replace(plainCorefile))
	status, err := deploy.Status(t.Context(), f.config, f.bundle(dns, other), deploy.Options{})
	require.NoError(t, err)
	assert.True(t, status.Changed())
	f.apply(hasty, dns, other)
	f.assertDNS(longer.Replace(amendedCorefile), "example.com/coredns:v1.13.0")

	f.setCorefile(amendedCorefile + "# later\n")
	assert.False(t, f.apply(hasty, dns, other).Changed())
	f.apply(hasty, other)
	f.assertDNS(amendedCorefile+"# later\n", "example.com/coredns:v1.13.0")
	f.apply(deploy.Options{NoWait: true, Prune: true}, other)
	f.assertDNS(plainCorefile+"# later\n", "example.com/coredns:v1.13.0")
}

func TestWhatWasThereFirstIsNotTakenBack(t *testing.T) {
	f, dns := withDNS(t, newDNS)
	f.setCorefile(amendedCorefile)
	f.apply(hasty, dns)
	f.delete(dns)
	f.assertDNS(amendedCorefile, newDNS)
}

func TestAChangedAmendmentStillLeadsBackToTheOriginal(t *testing.T) {
	f, dns := withDNS(t, oldDNS)
	f.apply(hasty, dns)
	dns.Image = "example.com/other:v1.14.0"
	f.apply(hasty, dns)
	f.assertDNS(amendedCorefile, dns.Image)
	f.delete(dns)
	f.assertDNS(plainCorefile, oldDNS)
}

func TestAFailedUpgradeIsRolledBackAndTheCorefileLeftAlone(t *testing.T) {
	f, dns := withDNS(t, oldDNS)
	f.apply(hasty, mcs.CRDs{Version: "0.5.2"})
	_, err := f.try(deploy.Options{Timeout: 3 * time.Second}, dns)
	require.ErrorIs(t, err, deploy.ErrTimeout)
	require.ErrorContains(t, err, "it was rolled back")
	f.assertDNS(plainCorefile, oldDNS)

	f.setCorefile(amendedCorefile)
	f.delete(dns)
	f.assertDNS(amendedCorefile, oldDNS)
}

func TestAnAmendmentLosesNoWriteOfAnother(t *testing.T) {
	f, dns := withDNS(t, newDNS)
	var once sync.Once
	f.config = through(f.config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPut && strings.HasSuffix(request.URL.Path, "/configmaps/coredns") {
			once.Do(func() { f.setCorefile(plainCorefile + "# meanwhile\n") })
		}
		return next.RoundTrip(request)
	})
	f.apply(hasty, dns)
	f.assertDNS(amendedCorefile+"# meanwhile\n", newDNS)
	f.delete(dns)
	f.assertDNS(plainCorefile+"# meanwhile\n", newDNS)
}

func TestAmendmentsThatCannotWorkAreRefused(t *testing.T) {
	f, dns := withDNS(t, "example.com/coredns:v1.11.4-eksbuild.2")
	require.ErrorContains(t, f.refused(hasty, dns), "name the Image to use")
	dns.Image = newDNS
	require.ErrorContains(t, f.refused(hasty, mcs.CoreDNS{Namespace: f.name, Deployment: "dns", Key: "a"}), "the cluster has no Deployment "+f.name+"/dns")
	require.ErrorContains(t, f.refused(hasty, mcs.CoreDNS{Namespace: f.name, Container: "dns"}), `has no container "dns"`)
	require.ErrorContains(t, f.refused(deploy.Options{IgnoreFindings: true}, dns, f.yaml(configMap("coredns", ""))), "would undo each other")

	f.edit("flux", configMapsPath+"/coredns", `{"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "dns"}}}`)
	require.ErrorIs(t, f.refused(hasty, dns), deploy.ErrNotOurs)
	f.setCorefile(".:53 {\n")
	assert.ErrorContains(t, f.refused(hasty, dns), "Corefile of ConfigMap "+f.name+"/coredns: line 1: this block does not end")
}

func TestAnImportGetsItsServicesAddress(t *testing.T) {
	f := newFixture(t)
	blocks := []corbel.Block{mcs.CRDs{Version: "0.5.2"}, mcs.Import{
		Name: "cart", Namespace: f.name, Ports: []mcs.Port{{Number: 80}},
		Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: netip.MustParseAddr("192.0.2.1")}}}},
	}}
	f.apply(deploy.Options{}, blocks...)
	services, err := f.kube.CoreV1().Services(f.name).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	imported, err := f.kube.Discovery().RESTClient().Get().AbsPath("/apis/multicluster.x-k8s.io/v1alpha1/namespaces", f.name, "serviceimports/cart").DoRaw(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(imported), `"ips":["`+services.Items[0].Spec.ClusterIP+`"]`)
	assert.False(t, f.apply(deploy.Options{}, blocks...).Changed())
}

type amending corbel.Amendment

func (a amending) Render(s *corbel.Scope) error { return s.Amend(corbel.Amendment(a)) }

func TestConfigValuesAreSetChangedAndTakenBack(t *testing.T) {
	const original = "conntrack:\n  min: null\nmode: iptables\n"
	f := newFixture(t)
	f.makeNamespace()
	f.create("kubeadm", configMapsPath, configMap("proxy", "config: "+strconv.Quote(original)))
	reader := corbel.Ref{Group: "apps", Kind: "DaemonSet", Namespace: f.name, Name: "proxy"}
	setting := func(name string) amending {
		return amending{
			Of:           corbel.Ref{Kind: "ConfigMap", Namespace: f.name, Name: "proxy"},
			ConfigValues: &corbel.ConfigValues{Key: "config", Values: corbel.Values{"conntrack": corbel.Values{name: 1048576}}, ReadBy: reader},
		}
	}
	holds := func(result *deploy.Result, text string, pending ...corbel.Ref) {
		config, err := f.kube.CoreV1().ConfigMaps(f.name).Get(f.Context(), "proxy", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, text, config.Data["config"])
		assert.Equal(t, pending, f.change(result, "Amendment", "configmap:proxy:config").PendingRestarts)
	}
	holds(f.plan(deploy.Options{}, setting("min")), original, reader)
	holds(f.apply(hasty, setting("min")), "conntrack:\n  min: 1048576\nmode: iptables\n", reader)
	holds(f.apply(hasty, setting("min")), "conntrack:\n  min: 1048576\nmode: iptables\n")
	holds(f.apply(hasty, setting("other")), "conntrack:\n  min: null\n  other: 1048576\nmode: iptables\n", reader)
	holds(f.delete(setting("other")), original, reader)
}
