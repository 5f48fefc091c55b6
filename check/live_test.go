package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestWhatWasNotReadIsNotAbsent(t *testing.T) {
	const gatewayAPI = "gateway.networking.k8s.io"
	bundle := ruletest.Read(t, `{apiVersion: v1, kind: Service, metadata: {name: other, namespace: shop}, spec: {selector: {a: b}, ports: [{port: 80}], fromANewerServer: 1}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, namespace: shop},
 spec: {parentRefs: [{name: public, namespace: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop},
 spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	const parent, backend, class = "spec.parentRefs[0]", "spec.rules[0].backendRefs[0]", "spec.storageClassName"
	unread := func(kinds ...check.Unread) check.Live { return check.Live{Unread: kinds} }
	for name, test := range map[string]struct {
		live check.Live
		want []string
	}{
		"all of it":            {check.Live{}, []string{parent, backend, class}},
		"no metrics":           {unread(check.Unread{Group: "metrics.k8s.io"}), []string{parent, backend, class}},
		"one namespace":        {check.Live{Namespaces: []string{"shop"}}, []string{backend, class}},
		"no Services":          {unread(check.Unread{Kind: "Service"}), []string{parent, class}},
		"Services only there":  {unread(check.Unread{Kind: "Service", Except: []string{"shop"}}), []string{parent, backend, class}},
		"Gateways only here":   {unread(check.Unread{Group: gatewayAPI, Kind: "Gateway", Except: []string{"shop"}}), []string{backend, class}},
		"a whole group unread": {unread(check.Unread{Group: "storage.k8s.io"}), []string{parent, backend}},
	} {
		t.Run(name, func(t *testing.T) {
			var found []string
			for _, f := range check.Run(bundle, check.Options{Live: &test.live}).AtLeast(check.Warning) {
				assert.Equal(t, check.Error, f.Severity, f.Message)
				found = append(found, withoutName(f.At.Field))
			}
			assert.ElementsMatch(t, test.want, found)
		})
	}
}

func withoutName(field corbel.Path) string { return strings.TrimSuffix(string(field), ".name") }

func TestARunningClusterSpeaksForItself(t *testing.T) {
	const (
		api      = "apiVersion: gateway.networking.k8s.io/v1, kind: "
		class    = "{" + api + "GatewayClass, metadata: {name: eg, uid: a}, spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}, status: {conditions: [{type: Accepted, status: %q}]}}"
		gateway  = "{" + api + "Gateway, metadata: {name: a, namespace: shop, uid: a}, spec: {gatewayClassName: eg, listeners: [{name: a, port: %s}]}}"
		route    = "{" + api + "HTTPRoute, metadata: {name: a, namespace: shop, uid: a}, spec: {parentRefs: [%s], rules: [{backendRefs: [{name: %s, port: 80}]}]}}"
		balanced = "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop, uid: a}, spec: {type: LoadBalancer, selector: {a: b}, ports: [{port: 80}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}"
		crd      = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.example.com, uid: a}}"
		cilium   = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: cilium, namespace: kube-system, uid: a}}"
	)
	accepted, plain := fmt.Sprintf(class, "True"), fmt.Sprintf(gateway, "80, protocol: HTTP")
	toService := fmt.Sprintf(route, `{group: "", kind: Service, name: web}`, "web")
	for name, test := range map[string]struct{ objects, says []string }{
		"controllers and providers show in the status": {[]string{accepted, plain, balanced}, nil},
		"no provider":                  {[]string{accepted, plain}, []string{"nothing gives the Gateway's load balancer an address"}},
		"no controller":                {[]string{fmt.Sprintf(class, "Unknown"), plain, balanced}, []string{"nothing installs the controller for Envoy Gateway"}},
		"no class":                     {[]string{plain, balanced}, []string{"the class eg is not in the input"}},
		"no mesh":                      {[]string{toService, balanced}, []string{"the cluster has no mesh"}},
		"a mesh that Helm did not put": {[]string{toService, balanced, cilium}, nil},
		"the chart has made all that it will": {
			[]string{accepted, balanced, fmt.Sprintf(gateway, "443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}"), fmt.Sprintf(route, "{name: a}", "orders")},
			[]string{"Secret shop/tls is not in the input", "Service shop/orders is not in the input"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			bundle := ruletest.Read(t, append(test.objects, crd)...)
			bundle.Existing.Releases = []corbel.Release{{Name: "shop", Namespace: "shop", Chart: "shop"}}
			var says []string
			for _, f := range check.Run(bundle, check.Options{Live: &check.Live{}}).AtLeast(check.Warning) {
				says = append(says, f.Message)
			}
			assert.ElementsMatch(t, test.says, says)
		})
	}
}
