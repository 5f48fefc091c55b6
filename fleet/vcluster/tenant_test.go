package vcluster_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

const chartVersion = "0.36.1"

func tenant(name string) vcluster.Tenant { return vcluster.Tenant{Name: name, Version: chartVersion} }

var (
	plainHost  = corbel.Cluster{Provided: []corbel.Need{need.LoadBalancer{}}}
	ciliumHost = corbel.Cluster{
		Network: corbel.Network{Pods: corbel.MustPrefixes("10.42.0.0/16"), APIServer: "api.example.com:6443", KubeProxy: corbel.NoKubeProxy},
		Blocks:  []corbel.Block{cilium.Install{Version: "1.20.5", GatewayAPI: &cilium.GatewayAPI{}}}, Provided: plainHost.Provided,
	}
	database = []cni.Rule{{Peers: []cni.Peer{cni.Namespace("db")}, Ports: []cni.Port{cni.TCP(5432)}}}
)

// The digests are sha256sum's.
func TestLongHostNames(t *testing.T) {
	a := tenant("team-a")
	assert.Equal(t, strings.Repeat("a", 44)+"-x-default-x-team-a", a.HostName("default", strings.Repeat("a", 44)), "63 characters fit")
	assert.Equal(t, strings.Repeat("a", 52)+"-4b97b41623", a.HostName("default", strings.Repeat("a", 60)))
	assert.Equal(t, strings.Repeat("a", 51)+"-fbc9194327", a.HostName("default", strings.Repeat("a", 51)+".bbbbbbbb"), "no label starts with a hyphen")
}

func TestMistakes(t *testing.T) {
	type T = vcluster.Tenant
	scale, stored := vcluster.Licence{Plan: vcluster.Scale}, vcluster.Closed{ControlPlaneEgress: database}
	importing := func(imports ...vcluster.ImportedGateway) *vcluster.GatewayAPI {
		return &vcluster.GatewayAPI{Imports: imports}
	}
	custom := func(patch vcluster.Patch) vcluster.Sync {
		return vcluster.Sync{CustomResources: map[string]vcluster.Patches{"a.b.io": {"spec": patch}}}
	}
	for name, test := range map[string]struct {
		tenant T
		fields string
	}{
		"a name that no Service can have": {T{Name: "1st"}, "Name"},
		"no room for etcd":                {T{Name: strings.Repeat("a", 48), Store: vcluster.DeployedEtcd{}}, "Name"},
		"a minor version":                 {T{Kubernetes: "1.36"}, "Kubernetes"},
		"no such standard":                {T{PodSecurity: "strict"}, "PodSecurity"},
		"no such plan":                    {T{Licence: vcluster.Licence{Plan: "gold"}}, "Licence.Plan"},
		"a key and no plan":               {T{Licence: vcluster.Licence{Secret: "key"}}, "Licence.Plan"},
		"features with no licence":        {T{Store: vcluster.EmbeddedEtcd{}, Sync: custom(vcluster.LabelSelector{})}, "Store Sync.CustomResources"},
		"too low a plan":                  {T{Licence: vcluster.Licence{Plan: vcluster.Prod}, Isolation: stored, Store: vcluster.ExternalDatabase{Connector: "a"}}, "Store.Connector"},
		"an even quorum":                  {T{Store: vcluster.DeployedEtcd{Replicas: 2}}, "Store.Replicas"},
		"a store out of reach":            {T{Store: &vcluster.ExternalEtcd{}}, "Store.Endpoint Store.Secret Isolation.ControlPlaneEgress"},
		"no database":                     {T{Licence: scale, Isolation: stored, Store: vcluster.ExternalDatabase{}}, "Store.DataSource"},
		"a password for MySQL":            {T{Licence: scale, Isolation: stored, Store: vcluster.ExternalDatabase{DataSource: "mysql://a@tcp(db:3306)/a", PasswordSecret: "a"}}, "Store.PasswordSecret"},
		"exposed to nobody":               {T{Endpoint: vcluster.Endpoint{ServiceType: "LoadBalancer"}, Isolation: &vcluster.Closed{}}, "Isolation.Clients"},
		"a URL for a name":                {T{Endpoint: vcluster.Endpoint{Names: []string{"10.0.0.1", "https://a"}}}, "Endpoint.Names[1]"},
		"a name for a URL":                {T{Kubeconfig: vcluster.Kubeconfig{Server: "a.example.com"}}, "Kubeconfig.Server"},
		"a copy over the original":        {T{Kubeconfig: vcluster.Kubeconfig{Copies: []vcluster.KubeconfigCopy{{Secret: "vc-a"}}}}, "Kubeconfig.Copies[0].Secret"},
		"no such kind":                    {T{Sync: vcluster.Sync{ToHost: map[vcluster.TenantKind]bool{"jobs": true}}}, "Sync.ToHost[jobs]"},
		"no patch":                        {T{Licence: scale, Sync: custom(nil)}, "Sync.CustomResources[a.b.io][spec]"},
		"no expression":                   {T{Licence: scale, Sync: custom(vcluster.Expression{})}, "Sync.CustomResources[a.b.io][spec].ToHost"},
		"pods outside the policy":         {T{Licence: scale, Sync: vcluster.Sync{Namespaces: map[string]string{"a": "b"}}}, "Sync.Namespaces"},
		"routes with no Gateway":          {T{GatewayAPI: importing()}, "GatewayAPI.Gateways"},
		"routes in an old chart":          {T{Version: "0.34.1", GatewayAPI: importing(vcluster.ImportedGateway{Gateway: gateway.Parent{Namespace: "edge", Name: "b"}})}, "GatewayAPI"},
		"a reserved namespace":            {T{GatewayAPI: importing(vcluster.ImportedGateway{Gateway: gateway.Parent{Namespace: "kube-system", Name: "b"}})}, "GatewayAPI.Imports[0].Into"},
		"pools with no Cilium":            {T{Addresses: vcluster.Addresses{LoadBalancers: corbel.MustPrefixes("10.20.0.0/20")}}, "Addresses"},
		"a name that the plan lacks":      {T{Addresses: vcluster.Planned(cni.AddressPlan{}, "a")}, "Addresses"},
		"Cilium's peer with no Cilium":    {T{Isolation: vcluster.Closed{Clients: []cni.Peer{cni.Anywhere{}, cilium.Host}}}, "Isolation.Clients[1]"},
		"a rule with no ports":            {T{Isolation: vcluster.Closed{Egress: []cni.Rule{{Peers: []cni.Peer{cni.Anywhere{}}}}}}, "Isolation.Egress[0].Ports"},
	} {
		t.Run(name, func(t *testing.T) {
			test.tenant.Name, test.tenant.Version = cmp.Or(test.tenant.Name, "a"), cmp.Or(test.tenant.Version, chartVersion)
			assert.ElementsMatch(t, strings.Fields(test.fields), blocktest.Fields(t, plainHost, test.tenant))
		})
	}
}

func TestAPasswordIsRefusedAndNotRepeated(t *testing.T) {
	a := tenant("a")
	a.Licence.Plan = vcluster.Prod
	for _, source := range []string{"postgres://a:hunter2@db/a", "mysql://a:hunter2@tcp(db:3306)/a", "postgres://db/a?password=hunter2"} {
		a.Store = vcluster.ExternalDatabase{DataSource: source}
		_, err := a.Release()
		require.ErrorContains(t, err, "holds a password")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAPoolsMistakeNamesTheTenantsField(t *testing.T) {
	a := tenant("a")
	a.Addresses.LoadBalancers = corbel.MustPrefixes("10.0.0.0/24", "10.0.0.0/25")
	assert.Equal(t, []string{"Addresses.LoadBalancers[1]"}, blocktest.Fields(t, ciliumHost, a))
}

func TestTenantsShareNoNamespace(t *testing.T) {
	b := tenant("b")
	b.Namespace = "a"
	assert.Equal(t, []string{"Namespace", "Namespace"}, blocktest.Fields(t, plainHost, tenant("a"), b))
}

func TestTheCheckerJudgesRawValuesByThePlan(t *testing.T) {
	a := tenant("a")
	a.Values = corbel.Values{"sleep": tree.Map{"auto": tree.Map{"afterInactivity": "1h"}}}
	assert.Equal(t, []string{"fleet/vcluster-licence"}, ruletest.Broken(t, plainHost, a))
	a.Licence.Plan = vcluster.Dev
	assert.Empty(t, ruletest.Broken(t, plainHost, a))
}

func TestWhatIsRetainedAndWhatIsDerived(t *testing.T) {
	a := tenant("a")
	a.GatewayAPI = &vcluster.GatewayAPI{Gateways: true}
	b := blocktest.Render(t, ciliumHost, a)
	var retained, widened []string
	for _, r := range b.Retained {
		retained = append(retained, r.Of.String())
	}
	assert.Subset(t, retained, []string{"Release a/a", "CiliumNetworkPolicy a/a-control-plane", "CiliumNetworkPolicy a/a-dns", "CiliumNetworkPolicy a/a-workloads"})
	for _, d := range b.Derivations {
		if d.WidensAccess {
			widened = append(widened, tree.Format(d.Value)+" by "+d.By)
		}
	}
	assert.ElementsMatch(t, []string{"the host's API server by vcluster.Tenant a", "Cilium's Gateways by cilium.Install"}, widened)
}

func TestAnImportedGatewayAdmitsTheTenant(t *testing.T) {
	a := tenant("a")
	a.GatewayAPI = &vcluster.GatewayAPI{Imports: []vcluster.ImportedGateway{{Gateway: gateway.Parent{Namespace: "edge", Name: "public"}, Hosts: []string{"*.a.example.com"}}}}
	public := gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("*.a.example.com"), gateway.HTTP("*.b.example.com").Named("b")}}
	object, err := corbel.Get[*gatewayv1.Gateway](blocktest.Render(t, ciliumHost, a, public), "edge/public")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "edge"}, object.Spec.Listeners[0].AllowedRoutes.Namespaces.Selector.MatchExpressions[0].Values)
	assert.Nil(t, object.Spec.Listeners[1].AllowedRoutes, "that is for other hosts")
}

func TestAnExternalTenantIsOnlyWhatIsStated(t *testing.T) {
	b := blocktest.Render(t, plainHost, corbel.External{Block: tenant("a"), ManagedBy: "Flux"})
	assert.Empty(t, b.Objects)
	assert.Empty(t, b.Releases)
	assert.Empty(t, b.Existing.Objects, "no policy is assumed")
	require.Len(t, b.Existing.Releases, 1)
	assert.Empty(t, b.Existing.Releases[0].Values)

	licensed := tenant("a")
	licensed.Store = vcluster.EmbeddedEtcd{}
	assert.Empty(t, ruletest.Broken(t, plainHost, corbel.External{Block: licensed, ManagedBy: "Flux"}), "its plan is unknown")
}
