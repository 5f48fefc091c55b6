package fleet_test

import (
	"fmt"
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func running(kind, namespace, name string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {template: {spec: {containers: [{name: a}]}}}}", kind, name, namespace)
}

func TestNamespaceTypo(t *testing.T) {
	beside := func(busy, other string) []string {
		return []string{running("Deployment", busy, "a"), "{apiVersion: v1, kind: Namespace, metadata: {name: '" + other + "'}}"}
	}
	ruletest.Run(t, tenantRule("namespace-typo"), []ruletest.Case{
		{Name: "a missing letter", Input: beside("payments", "paymnts"), Want: []string{`metadata.name: .*did you mean "payments"`}},
		{Name: "the next of a series", Input: beside("team-a", "team-b")},
		{Name: "a number", Input: beside("shop", "shop2")},
		{Name: "both run something", Input: append(beside("payments", "paymnts"), running("Deployment", "paymnts", "a"))},
		{Name: "a prefix", Input: beside("app-prod", "app-nprod")},
		{Name: "a plural", Input: beside("test", "tests")},
		{
			Name: "an engine fills it",
			Input: append(beside("payments", "paymnts"), `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, namespace: argocd},
 spec: {destination: {namespace: paymnts}, source: {repoURL: "https://example.com/other.git", path: a}}}`),
		},
		{
			Name: "Istio's own", Want: []string{`did you mean "istio-system"`},
			Input: []string{running("Deployment", "istio-system", "istiod"), "{apiVersion: security.istio.io/v1, kind: PeerAuthentication, metadata: {name: default, namespace: istio}}"},
		},
	})
}

func TestVClusterSharedNamespace(t *testing.T) {
	ruletest.Run(t, tenantRule("vcluster-shared-namespace"), []ruletest.Case{
		{Name: "the host's", Input: []string{tenantWith("red", ""), running("StatefulSet", "red", "db")}, Want: []string{"shares its namespace with StatefulSet red/db"}},
		{Name: "its helper", Input: []string{tenantWith("red", ""), running("Deployment", "red", "red-backup")}},
		{Name: "private nodes", Input: []string{tenantWith("red", "privateNodes: {enabled: true}"), running("StatefulSet", "red", "db")}},
	})
}
