package options

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/awsvpc"
	"github.com/corbel-sdk/corbel/cni/calico"
	"github.com/corbel-sdk/corbel/cni/cilium"
)

const vpcValues = "Release kube-system/aws-vpc-cni: "

func installVPC(install awsvpc.Install, more ...corbel.Block) []corbel.Block {
	install.Version = "1.23.0"
	return append(more, install)
}

var ownGroups = awsvpc.SecurityGroupPolicy{
	Name: "db", Namespace: "shop", Pods: corbel.Label("app", "api"), ServiceAccounts: corbel.Label("db", "true"), SecurityGroups: []string{"sg-0123456789abcdef0"},
}

var _ = cover("cni/awsvpc",
	row{
		name: "release",
		blocks: installVPC(awsvpc.Install{
			Name: "cni", Namespace: "network", Source: corbel.Dir("chart"), Registry: "602401143452.dkr.ecr.eu-west-1.amazonaws.com",
			Role: "arn:aws:iam::111122223333:role/cni", Adopt: true, Values: corbel.Values{"branchENICooldown": 30},
		}),
		want: map[string]string{
			"Release network/cni: nodeAgent.image.overrideRepository": "602401143452.dkr.ecr.eu-west-1.amazonaws.com/amazon/aws-network-policy-agent",
			"Release network/cni: serviceAccount.annotations":         "{eks.amazonaws.com/role-arn: 'arn:aws:iam::111122223333:role/cni'}",
			"Release network/cni: originalMatchLabels":                "true",
		},
	},
	row{
		name: "prefixes and warm targets",
		blocks: installVPC(awsvpc.Install{
			Prefixes: true, Warm: awsvpc.Warm{ENIs: new(0), Prefixes: 2, IPs: 5, MinimumIPs: 20}, MaxENIs: 2, MTU: 1500, ExternalSNAT: true,
			IPv6: new(false), NetworkPolicy: awsvpc.Off, PodSecurityGroups: awsvpc.Off,
		}),
		want: map[string]string{
			vpcValues + "env": `{ENABLE_PREFIX_DELEGATION: "true", WARM_ENI_TARGET: "0", WARM_PREFIX_TARGET: "2", WARM_IP_TARGET: "5", MINIMUM_IP_TARGET: "20",
				MAX_ENI: "2", AWS_VPC_ENI_MTU: "1500", AWS_VPC_K8S_CNI_EXTERNALSNAT: "true", ENABLE_IPv6: "false", ENABLE_POD_ENI: "false"}`,
			vpcValues + "enableNetworkPolicy": `"false"`,
		},
	},
	row{
		name: "IPv6 by the cluster's Services", cluster: corbel.Cluster{Network: corbel.Network{Services: ranges("fd00::/108")}}, blocks: installVPC(awsvpc.Install{}),
		want: map[string]string{
			vpcValues + "env":      `{ENABLE_IPv6: "true", ENABLE_IPv4: "false", ENABLE_PREFIX_DELEGATION: "true"}`,
			vpcValues + "init.env": `{ENABLE_IPv6: "true"}`, vpcValues + "nodeAgent": `{enableIpv6: "true"}`,
		},
	},
	row{
		name:   "a subnet brings custom networking",
		blocks: installVPC(awsvpc.Install{}, awsvpc.PodSubnet{Name: "eu-west-1a", Subnet: "subnet-01234567", SecurityGroups: []string{"sg-01234567"}}),
		want: map[string]string{
			vpcValues + "env":            `{AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: topology.kubernetes.io/zone}`,
			"ENIConfig eu-west-1a: spec": "{subnet: subnet-01234567, securityGroups: [sg-01234567]}",
		},
	},
	row{
		name: "subnets by another label", blocks: installVPC(awsvpc.Install{CustomNetworking: new(true), SubnetLabel: "example.com/pods"}),
		want: map[string]string{vpcValues + "env": `{AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: example.com/pods}`},
	},
	row{
		name: "security groups", blocks: installVPC(awsvpc.Install{}, ownGroups),
		want: map[string]string{
			vpcValues + "env": `{ENABLE_POD_ENI: "true"}`, vpcValues + "init.env": `{DISABLE_TCP_EARLY_DEMUX: "true"}`,
			"SecurityGroupPolicy shop/db: spec": `{podSelector: {matchLabels: {app: api}}, serviceAccountSelector: {matchLabels: {db: "true"}},
				securityGroups: {groupIds: [sg-0123456789abcdef0]}}`,
		},
	},
	row{
		name: "modes", blocks: installVPC(awsvpc.Install{PodSecurityGroups: awsvpc.Standard, NetworkPolicy: awsvpc.Strict}),
		want: map[string]string{
			vpcValues + "env":                 `{ENABLE_POD_ENI: "true", POD_SECURITY_GROUP_ENFORCING_MODE: standard, NETWORK_POLICY_ENFORCING_MODE: strict}`,
			vpcValues + "enableNetworkPolicy": `"true"`, vpcValues + "init": "null",
		},
	},
	row{
		name: "a policy switches on its enforcement", blocks: installVPC(awsvpc.Install{}, cni.Isolation{Namespace: "shop"}),
		want: map[string]string{vpcValues + "enableNetworkPolicy": `"true"`},
	},
	row{
		name: "Cilium chains to it, and enforces policy", blocks: installVPC(awsvpc.Install{}, installCilium(cilium.Install{}, cni.Isolation{Namespace: "shop"})...),
		want:   map[string]string{vpcValues + "enableNetworkPolicy": "null"},
		config: map[string]string{"cni-chaining-mode": "aws-cni", "cni-exclusive": "false"},
	},
	row{
		name: "Calico enforces policy on it", cluster: withPods, blocks: installVPC(awsvpc.Install{}, installCalico(calico.Install{}, ownGroups)...),
		want: map[string]string{
			vpcValues + "env":             `{ANNOTATE_POD_IP: "true", ENABLE_POD_ENI: "true", POD_SECURITY_GROUP_ENFORCING_MODE: standard}`,
			calicoValues + "installation": "{cni: {type: AmazonVPC}}",
		},
	},
	row{
		name: "mirror", cluster: corbel.Cluster{Mirror: corbel.Mirror{Registry: "r.example.com", PullSecrets: []string{"pull"}}}, blocks: installVPC(awsvpc.Install{}),
		want: map[string]string{
			vpcValues + "init.image":       "{overrideRepository: r.example.com/602401143452.dkr.ecr.us-west-2.amazonaws.com/amazon-k8s-cni-init}",
			vpcValues + "imagePullSecrets": "[{name: pull}]",
		},
	},
)
