package options

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/need"
)

const (
	tenantAt       = "Release a/a: "
	tenantPlaneAt  = tenantAt + "controlPlane.statefulSet."
	tenantStoreAt  = tenantAt + "controlPlane.backingStore."
	tenantPlanAt   = tenantPlaneAt + "annotations[corbel.dev/vcluster-plan]"
	tenantToHostAt = tenantAt + "sync.toHost."
)

func ofTenant(name string, t vcluster.Tenant, want pairs, provided ...corbel.Need) row {
	t.Name, t.Version = "a", "0.36.1"
	return row{name: name, cluster: corbel.Cluster{Provided: provided}, blocks: []corbel.Block{t}, want: want}
}

var (
	tenantVolume   = vcluster.Volume{Class: "fast", Size: resource.MustParse("10Gi"), Delete: true}
	tenantDatabase = []cni.Rule{{Peers: []cni.Peer{cni.Namespace("db")}, Ports: []cni.Port{cni.TCP(5432)}}}
)

var _ = cover("fleet/vcluster",
	ofTenant("defaults", vcluster.Tenant{}, pairs{
		tenantStoreAt + "database.embedded.enabled": "true", tenantAt + "policies.podSecurityStandard": "baseline", tenantPlanAt: "open-source",
		"NetworkPolicy a/a-workloads: spec.podSelector": "{matchExpressions: [{key: release, operator: NotIn, values: [a]}]}",
	}),
	ofTenant("control plane", vcluster.Tenant{
		Namespace: "b", Source: corbel.Dir("chart"), Kubernetes: "1.35.2", PodSecurity: corbel.RestrictedPods, Licence: vcluster.Licence{Plan: vcluster.OpenSource},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("500m")}, Limits: corev1.ResourceList{"memory": resource.MustParse("8Gi")}},
		Store:     vcluster.EmbeddedDatabase{Volume: tenantVolume}, Values: corbel.Values{"telemetry": map[string]any{"enabled": false}},
	}, pairs{
		"Release b/a: controlPlane.distro.k8s.image.tag": "v1.35.2", "Release b/a: policies.podSecurityStandard": "restricted", "Release b/a: telemetry.enabled": "false",
		"Release b/a: controlPlane.statefulSet.resources":               "{requests: {cpu: 500m}, limits: {memory: 8Gi}}",
		"Release b/a: controlPlane.statefulSet.persistence.volumeClaim": "{storageClass: fast, size: 10Gi, retentionPolicy: Delete}",
	}),
	ofTenant("deployed etcd", vcluster.Tenant{Store: vcluster.DeployedEtcd{Replicas: 5, Volume: tenantVolume}, PodSecurity: corbel.BaselinePods}, pairs{
		tenantStoreAt + "etcd.deploy.statefulSet.highAvailability.replicas": "5", tenantStoreAt + "etcd.deploy.statefulSet.persistence.volumeClaim.size": "10Gi",
		tenantPlaneAt + "highAvailability.replicas": "5", tenantAt + "controlPlane.advanced.podDisruptionBudget": "{enabled: true, maxUnavailable: 1}",
	}),
	ofTenant("embedded etcd", vcluster.Tenant{
		Store: vcluster.EmbeddedEtcd{Replicas: 1, Volume: tenantVolume}, Licence: vcluster.Licence{Plan: vcluster.Free, Secret: "key", Platform: "loft"},
	}, pairs{
		tenantStoreAt + "etcd.embedded.enabled": "true", tenantAt + "controlPlane.advanced": "null", tenantAt + "platform.apiKey.secretName": "key",
		"NetworkPolicy a/a-control-plane: spec.egress[3]": `{ports: [{port: 10443, protocol: TCP}],
			to: [{podSelector: {matchLabels: {app: loft}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: loft}}}]}`,
	}),
	ofTenant("external etcd", vcluster.Tenant{
		Store: vcluster.ExternalEtcd{Replicas: 2, Endpoint: "etcd.db:2379", Secret: "etcd"}, Isolation: vcluster.Closed{ControlPlaneEgress: tenantDatabase},
	}, pairs{
		tenantStoreAt + "etcd.external.endpoint": "'etcd.db:2379'", tenantPlaneAt + "persistence.addVolumes[0].secret.secretName": "etcd",
		"NetworkPolicy a/a-control-plane: spec.egress[3].ports[0].port": "5432",
	}),
	ofTenant("PostgreSQL", vcluster.Tenant{
		Store: vcluster.ExternalDatabase{Replicas: 2, DataSource: "postgres://a@db:5432/a", PasswordSecret: "db"}, Licence: vcluster.Licence{Plan: vcluster.Prod}, Isolation: vcluster.Open{},
	}, pairs{
		tenantStoreAt + "database.external": "{enabled: true, dataSource: 'postgres://a@db:5432/a'}",
		tenantPlaneAt + "env":               "[{name: PGPASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]",
	}),
	ofTenant("connector", vcluster.Tenant{
		Store: vcluster.ExternalDatabase{Connector: "db"}, Licence: vcluster.Licence{Plan: vcluster.Scale}, Isolation: vcluster.ChartPolicy{Internet: true}, PodSecurity: corbel.PrivilegedPods,
	}, pairs{
		tenantStoreAt + "database.external": "{enabled: true, connector: db}",
		tenantAt + "policies":               "{podSecurityStandard: privileged, networkPolicy: {enabled: true, workload: {publicEgress: {enabled: true}}}}",
	}),
	ofTenant("exposed", vcluster.Tenant{
		Endpoint: vcluster.Endpoint{ServiceType: "LoadBalancer", Annotations: map[string]string{"a": "b"}, Names: []string{"192.0.2.1"}},
		Kubeconfig: vcluster.Kubeconfig{Server: "https://a.example.com", Context: "a", Copies: []vcluster.KubeconfigCopy{
			{Secret: "flux"}, {Secret: "vpn", Server: "https://a.internal:8443", Context: "b"},
		}},
		Isolation: vcluster.Closed{Clients: []cni.Peer{cni.Anywhere{}}},
	}, pairs{
		tenantAt + "controlPlane.service": "{annotations: {a: b}, spec: {type: LoadBalancer}}", tenantAt + "controlPlane.proxy.extraSANs": "[192.0.2.1, a.example.com, a.internal]",
		tenantAt + "exportKubeConfig": `{server: 'https://a.example.com', context: a,
			additionalSecrets: [{name: flux, server: 'https://a.a'}, {name: vpn, server: 'https://a.internal:8443', context: b}]}`,
		"NetworkPolicy a/a-control-plane: spec.ingress[2]": "{ports: [{port: 8443, protocol: TCP}]}",
	}, need.LoadBalancer{}),
	ofTenant("openings", vcluster.Tenant{Isolation: vcluster.Closed{
		Internet: true, Ingress: tenantDatabase, Egress: tenantDatabase, Resolvers: []cni.Peer{cni.CIDR{Range: corbel.MustPrefixes("192.0.2.53/32")[0]}},
	}}, pairs{
		"NetworkPolicy a/a-workloads: spec.ingress[1].ports[0].port": "5432", "NetworkPolicy a/a-workloads: spec.egress[2].ports[0].port": "5432",
		"NetworkPolicy a/a-workloads: spec.egress[3].to[0].ipBlock": "{cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}",
		"NetworkPolicy a/a-dns: spec.egress[1].to[1]":               "{ipBlock: {cidr: 192.0.2.53/32}}",
	}),
	ofTenant("pools", vcluster.Tenant{
		Addresses: vcluster.Addresses{
			Pods: cilium.Addresses{Ranges: corbel.MustPrefixes("10.20.0.0/20"), IPv4Block: 27}, LoadBalancers: corbel.MustPrefixes("10.10.20.64/28"), Routed: true, Unmasqueraded: true,
		},
	}, pairs{
		"CiliumPodIPPool a: spec.ipv4": "{cidrs: [10.20.0.0/20], maskSize: 27}", "Namespace a: metadata.annotations": "{ipam.cilium.io/ip-pool: a}",
		"CiliumLoadBalancerIPPool a: spec.blocks":               "[{cidr: 10.10.20.64/28}]",
		"CiliumNetworkPolicy a/a-control-plane: spec.egress[2]": "{toEntities: [kube-apiserver]}",
	}, need.CiliumPolicy{}),
	ofTenant("kinds", vcluster.Tenant{Sync: vcluster.Sync{
		ToHost: map[vcluster.TenantKind]bool{
			vcluster.Pods: true, vcluster.Services: true, vcluster.Endpoints: false, vcluster.ConfigMaps: true, vcluster.Secrets: true, vcluster.PersistentVolumeClaims: false,
			vcluster.Ingresses: true, vcluster.ServiceAccounts: true, vcluster.PodDisruptionBudgets: true, vcluster.NetworkPolicies: true,
		},
		FromHost: map[vcluster.HostKind]bool{vcluster.Nodes: true, vcluster.StorageClasses: false, vcluster.IngressClasses: true},
	}}, pairs{
		tenantToHostAt + "endpoints.enabled": "false", tenantToHostAt + "ingresses.enabled": "true",
		tenantAt + "sync.fromHost": "{nodes: {enabled: true}, storageClasses: {enabled: false}, ingressClasses: {enabled: true}}",
	}),
	ofTenant("custom resources", vcluster.Tenant{Licence: vcluster.Licence{Plan: vcluster.Dev}, Isolation: vcluster.Open{}, Sync: vcluster.Sync{
		Namespaces: map[string]string{"team-*": "a-*"},
		CustomResources: map[string]vcluster.Patches{"a.b.io": nil, "c.b.io": {
			"spec.a": vcluster.Reference{APIVersion: "v1", Kind: "Service"}, "spec.b": vcluster.Expression{ToHost: "value+1", FromHost: "value-1"}, "spec.c": vcluster.LabelSelector{},
		}},
	}}, pairs{
		tenantToHostAt + "namespaces": "{enabled: true, mappings: {byName: {'team-*': 'a-*'}}}",
		tenantToHostAt + "customResources": `{a.b.io: {enabled: true}, c.b.io: {enabled: true, patches: [{path: spec.a, reference: {apiVersion: v1, kind: Service}},
			{path: spec.b, expression: value+1, reverseExpression: value-1}, {path: spec.c, labels: {}}]}}`,
	}),
	ofTenant("Gateway API", vcluster.Tenant{GatewayAPI: &vcluster.GatewayAPI{
		Gateways: true, TLSRoutes: true, BackendTLSPolicies: true,
		Imports: []vcluster.ImportedGateway{{Gateway: gateway.Parent{Namespace: "edge", Name: "public"}, Into: "shared", Hosts: []string{"a.example.com"}}},
	}}, pairs{
		tenantToHostAt + "gatewayApi":                     "{httpRoutes: {enabled: true}, gateways: {enabled: true}, tlsRoutes: {enabled: true}, backendTLSPolicies: {enabled: true}}",
		tenantAt + "sync.fromHost.gatewayClasses.enabled": "true", tenantAt + "sync.fromHost.gateways.mappings.byName": "{edge/public: shared/public}",
		tenantAt + "sync.fromHost.gateways.allowedRoutes.overrides[0].allowedHostnames": "[a.example.com]", "Manifest gateway-api: Version": "1.6.3",
	}, need.GatewayClass{Name: "own"}),
)
