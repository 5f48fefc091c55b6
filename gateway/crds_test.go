package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func realCRDs(t *testing.T, experimental bool) []corbel.Object {
	t.Helper()
	return charttest.Manifest(t, blocktest.Render(t, corbel.Cluster{}, gateway.CRDs{Version: "1.6.3", Experimental: experimental}).Manifests[0])
}

func TestWhatIsBuiltPassesTheRealCRDs(t *testing.T) {
	long := strings.Repeat("a", 252)
	web := gateway.Service("web", 65535)
	wide := gateway.Rule{Matches: make([]gateway.Match, 64), Backends: slices.Repeat([]gateway.Backend{web.Weight(1_000_000)}, 16)}
	fullest := withRules(wide, wide)
	fullest.Name = "fullest"
	b := blocktest.Render(t, offering(), fullest,
		public(
			gateway.HTTP(""),
			gateway.HTTPS("*.example.com", gateway.Secret(long+"1").In("certs"), gateway.Secret(long+"2").In("certs")),
			gateway.HTTP("a.example.com").Named("same").Admit(gateway.SameNamespace{}),
			gateway.HTTP("b.example.com").Named("all").Admit(gateway.AllNamespaces{}),
			gateway.HTTP("c.example.com").Named("labels").Admit(gateway.NamespaceSelector(corbel.Label("team", "a")))),
		withRules(
			gateway.Match{Path: `/v\d+`, PathType: gatewayv1.PathMatchRegularExpression}.To(web.In("backend")),
			gateway.Rule{Backends: []gateway.Backend{web}, Timeout: 100_000*time.Hour - time.Millisecond}))
	for _, experimental := range []bool{false, true} {
		report := check.Run(b, check.Options{CRDs: realCRDs(t, experimental)})
		assert.Empty(t, report.AtLeast(check.Warning))
		assert.Empty(t, report.WithoutSchema)
	}
}

func TestBuilderAndCRDAgreeOnPaths(t *testing.T) {
	paths := []string{"/", "/a/", "/a.b/..c", "/%20", "/~a:b@c", "a", "/a//b", "/a/./b", "/a/..", "/.", "/a%2Fb", "/a#b", "/a?b", "/a b", "/%zz", "/é"}
	var b corbel.Bundle
	var refused []string
	for i, p := range paths {
		name := fmt.Sprint("route-", i)
		if _, err := withRules(gateway.Prefix(p).To(gateway.Service("web", 80))).Object(); err != nil {
			refused = append(refused, name)
		}
		b.Objects = append(b.Objects, corbel.Object{Unstructured: &unstructured.Unstructured{Object: tree.Map{
			"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": tree.Map{"name": name},
			"spec": tree.Map{"rules": []any{tree.Map{"matches": []any{tree.Map{"path": tree.Map{"value": p}}}}}},
		}}})
	}
	var invalid []string
	for _, finding := range check.Run(&b, check.Options{CRDs: realCRDs(t, false)}).AtLeast(check.Error) {
		invalid = append(invalid, finding.At.Name)
	}
	assert.Len(t, refused, 11)
	assert.ElementsMatch(t, slices.Compact(invalid), refused)
}
