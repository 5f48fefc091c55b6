package schema_test

import (
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel/check/schema"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestLimits(t *testing.T) {
	twoOf := func(field, value string) []string {
		object := "{apiVersion: example.com/v1, kind: Pool, metadata: {name: NAME}, spec: " + value + "}"
		return []string{
			`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com}, spec: {group: example.com, names: {kind: Pool},
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: ` + field + `}}}}]}}`,
			strings.Replace(object, "NAME", "a", 1), strings.Replace(object, "NAME", "b", 1),
		}
	}
	const cubic = `{type: array, items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, self.all(c, a + b + c > 0)))"}]}`
	const repeats = `{type: string, pattern: "^(a{1,1000})*$"}`
	doubling := `{type: string, x-kubernetes-validations: [{rule: "[self]` + strings.Repeat(".map(x, x + x)", 24) + `.size() > 0"}]}`
	ones := func(count int) string { return "[" + strings.Repeat("1,", count) + "]" }
	ruletest.Run(t, schema.Rules(), []ruletest.Case{
		{Name: "costly rule, within the limit", Input: twoOf(cubic, ones(10))},
		{Name: "costly rule", Input: twoOf(cubic, ones(100)), Want: []string{"schema/cel .*cost more than .*later objects of this kind are not validated"}},
		{Name: "costly rule on a long list", Input: twoOf(cubic, ones(3000)), Want: []string{"schema/cel .*cost more than"}},
		{Name: "rule that doubles a string", Input: twoOf(doubling, "abc"), Want: []string{"schema/cel .*cost more than"}},
		{Name: "costly pattern, within the limit", Input: twoOf(repeats, strings.Repeat("a", 1000))},
		{Name: "costly pattern", Input: twoOf(repeats, strings.Repeat("a", 100_000)), Want: []string{"invalid-value spec: .*more than 30000000 steps; later objects"}},
		{Name: "huge pattern", Input: twoOf(`{type: string, pattern: "`+strings.Repeat("a{1,1000}b", 200)+`"}`, "a"), Want: []string{"more than 30000000 steps"}},
		{
			Name: "many wrong items", Input: twoOf("{type: array, items: {type: string}}", ones(501)),
			Want: []string{"spec: more than 500 of its items", "spec: more than 500 of its items"},
		},
	})
}
