package options

import (
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/awsvpc"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/aws"
)

const role, certificate = "arn:aws:iam::111122223333:role/a", "arn:aws:acm:eu-west-1:111122223333:certificate/a"

func ofListenerRule(name string, auth aws.Auth, want string) row {
	return row{
		name: name, blocks: []corbel.Block{aws.ListenerRule{Name: "a", Namespace: "shop", Auth: auth, Sticky: time.Hour}},
		want: pairs{"ListenerRuleConfiguration shop/a: spec.actions[0].type": want},
	}
}

var _ = cover("gateway/aws",
	row{
		name: "controllers",
		blocks: []corbel.Block{
			aws.LoadBalancerController{
				Version: "3.5.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), TargetType: aws.Nodes, Values: corbel.Values{"replicaCount": 1},
				Cluster: "prod", Region: "eu-west-1", VPC: "vpc-0123", Role: role,
			},
			aws.LatticeController{
				Version: "2.1.3", Name: "c", Namespace: "d", Source: corbel.Dir("chart"), AccountID: "111122223333", Network: "net",
				Cluster: "other", Region: "eu-west-1", VPC: "vpc-0123", Role: role, Values: corbel.Values{"webhookEnabled": false},
			},
		},
		want: pairs{"Release b/a: clusterName": "prod", "Release d/c: clusterVpcId": "vpc-0123", "GatewayClass aws-nlb: spec.controllerName": "gateway.k8s.aws/nlb"},
	},
	row{
		name: "an ALB before the VPC CNI", cluster: corbel.Cluster{Blocks: []corbel.Block{awsvpc.Install{Version: "1.23.0"}}},
		blocks: []corbel.Block{
			aws.LoadBalancerController{Version: "3.5.0"}, gateway.Gateway{Name: "public", Namespace: "edge", Class: aws.ALBClass, Listeners: aws.Secure("a.test")},
			aws.LoadBalancer{Name: "a", Namespace: "edge", Public: true, From: corbel.MustPrefixes("192.0.2.0/24"), Certificates: []aws.Certificate{{Protocol: "TLS", Port: 8443, ARN: certificate}}},
			aws.TargetGroup{Service: "web", Namespace: "shop", TargetType: aws.Pods, HealthPath: "/healthz", HealthPort: 15021},
		},
		want: pairs{
			"Release kube-system/aws-load-balancer-controller: defaultTargetType":           "ip",
			"Release kube-system/aws-load-balancer-controller: clusterName":                 "test",
			"Gateway edge/public: spec.listeners[1].name":                                   "http-a.test",
			"LoadBalancerConfiguration edge/a: spec.listenerConfigurations[0].protocolPort": "'TLS:8443'",
		},
	},
	ofListenerRule("Cognito", aws.Cognito{PoolARN: "arn:aws:cognito-idp:eu-west-1:111122223333:userpool/a", ClientID: "a", Domain: "b"}, "authenticate-cognito"),
	ofListenerRule("OIDC", aws.OIDC{Issuer: "https://a.test", Authorize: "https://a.test/a", Token: "https://a.test/t", UserInfo: "https://a.test/u", Secret: "a"}, "authenticate-oidc"), //nolint:gosec // Token is an address.
	ofListenerRule("JWT", aws.JWT{Issuer: "a", Keys: "https://a.test/keys"}, "jwt-validation"),
	row{
		name: "Lattice's policies",
		blocks: []corbel.Block{
			aws.AuthPolicy{Name: "a", Namespace: "shop", Target: onWeb[0], Allow: []aws.Caller{{Principals: []string{role}, Prefixes: []string{"/api"}, Methods: []gatewayv1.HTTPMethod{"GET"}}}},
			aws.TargetPolicy{Service: "web", Namespace: "shop", HTTPS: true, HTTP2: true, HealthPath: "/health"},
			aws.AccessLog{Name: "a", Namespace: "shop", Target: onWeb[0], To: "arn:aws:s3:::logs"},
			aws.Association{Name: "a", Target: edge.Target(), SecurityGroups: []string{"sg-0123"}},
			aws.Association{Name: "b", Namespace: "edge", Target: gateway.Target{Kind: gateway.KindGateway, Name: "other"}},
		},
		want: pairs{"IAMAuthPolicy shop/a: spec.policy": `'{"Statement":[{"Action":"vpc-lattice-svcs:Invoke","Condition":{"StringEquals":{"vpc-lattice-svcs:RequestMethod":["GET"]},` +
			`"StringLike":{"vpc-lattice-svcs:RequestPath":["/api","/api/*"]}},"Effect":"Allow","Principal":{"AWS":["` + role + `"]},"Resource":"*"}],"Version":"2012-10-17"}'`},
	},
)
