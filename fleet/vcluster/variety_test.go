//go:build upstream || vcluster

package vcluster_test

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

// variety has every key that the block writes.
func variety(source corbel.Source) []corbel.Block {
	scale, stored := vcluster.Licence{Plan: vcluster.Scale, Secret: "key"}, vcluster.Closed{ControlPlaneEgress: database}
	volume := vcluster.Volume{Class: "fast", Size: resource.MustParse("10Gi"), Delete: true}
	var blocks []corbel.Block
	for _, one := range []vcluster.Tenant{
		{
			Name: "exposed", Kubernetes: "1.35.2", Store: vcluster.EmbeddedDatabase{Volume: volume}, PodSecurity: corbel.RestrictedPods,
			Resources:  corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}, Limits: corev1.ResourceList{"memory": resource.MustParse("8Gi")}},
			Addresses:  vcluster.Addresses{Pods: cilium.Addresses{Ranges: corbel.MustPrefixes("10.20.0.0/20")}, LoadBalancers: corbel.MustPrefixes("10.10.20.64/28")},
			Endpoint:   vcluster.Endpoint{ServiceType: "LoadBalancer", Annotations: map[string]string{"a": "b"}, Names: []string{"10.10.20.64"}},
			Kubeconfig: vcluster.Kubeconfig{Server: "https://a.example.com", Context: "a", Copies: []vcluster.KubeconfigCopy{{Secret: "flux", Context: "b"}}},
			Isolation:  vcluster.Closed{Clients: []cni.Peer{cni.Anywhere{}}, Internet: true},
			GatewayAPI: &vcluster.GatewayAPI{Gateways: true, TLSRoutes: true, BackendTLSPolicies: true, Imports: []vcluster.ImportedGateway{
				{Gateway: gateway.Parent{Namespace: "edge", Name: "public"}, Into: "shared", Hosts: []string{"*.a.example.com"}},
			}},
		},
		{Name: "deployed", Store: vcluster.DeployedEtcd{Volume: volume}, Isolation: vcluster.ChartPolicy{Internet: true}, Values: corbel.Values{
			"controlPlane": tree.Map{"statefulSet": tree.Map{"pods": tree.Map{"labels": tree.Map{"team": "a"}}}},
			"policies":     tree.Map{"networkPolicy": tree.Map{"workload": tree.Map{"ingress": []any{tree.Map{"ports": []any{tree.Map{"port": 80}}}}}}},
		}},
		{Name: "embedded", Licence: scale, Store: vcluster.EmbeddedEtcd{Volume: volume}, Isolation: vcluster.ChartPolicy{}, Sync: vcluster.Sync{
			ToHost: map[vcluster.TenantKind]bool{
				vcluster.Pods: true, vcluster.Services: true, vcluster.Endpoints: false, vcluster.ConfigMaps: true, vcluster.Secrets: true, vcluster.PersistentVolumeClaims: false,
				vcluster.Ingresses: true, vcluster.ServiceAccounts: true, vcluster.PodDisruptionBudgets: true, vcluster.NetworkPolicies: true,
			},
			FromHost: map[vcluster.HostKind]bool{vcluster.Nodes: true, vcluster.StorageClasses: true, vcluster.IngressClasses: true},
			CustomResources: map[string]vcluster.Patches{"certificates.cert-manager.io": {
				"spec.secretName": vcluster.Reference{APIVersion: "v1", Kind: "Secret"}, "spec.a": vcluster.LabelSelector{}, "spec.b": vcluster.Expression{ToHost: "value", FromHost: "value"},
			}},
		}},
		{Name: "external", Store: vcluster.ExternalEtcd{Endpoint: "etcd.db:2379", Secret: "etcd"}, Isolation: stored},
		{Name: "postgres", Licence: scale, Store: vcluster.ExternalDatabase{DataSource: "postgres://a@db.db:5432/a", PasswordSecret: "db"}, Isolation: stored},
		{
			Name: "connected", Licence: scale, Store: vcluster.ExternalDatabase{Connector: "db", Replicas: 1}, Isolation: vcluster.Open{},
			Sync: vcluster.Sync{Namespaces: map[string]string{"team-*": "connected-*"}},
		},
	} {
		one.Version, one.Source = chartVersion, source
		blocks = append(blocks, one)
	}
	return blocks
}

// bare has Cilium and Gateway API from elsewhere, so that its bundle holds only the tenants.
var bare = corbel.Cluster{Provided: []corbel.Need{need.CiliumPolicy{}, need.GatewayAPI{}, need.GatewayClass{Name: "cilium"}}}
