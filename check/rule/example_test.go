package rule_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
)

// A rule of your own runs beside the built-in ones.
func Example() {
	noNodePorts := rule.Rule{
		ID:       "acme/no-node-ports",
		Severity: rule.Error,
		Doc:      "A Service opens a port on every node.",
		Run: func(p *rule.Pass) {
			for _, service := range rule.List[*corev1.Service](p.Input) {
				if service.Value.Spec.Type == corev1.ServiceTypeNodePort {
					p.Report(rule.Finding{At: rule.At(service.Object, "spec.type"), Message: "the firewall blocks node ports", Fix: "use a Gateway"})
				}
			}
		},
	}
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		corbel.YAML{Text: "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {type: NodePort}}"},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{Rules: []check.Rule{noNodePorts}}).Findings {
		fmt.Printf("%s: %s: %s\n", f.Rule, f.At.Subject(), f.Message)
	}
	// Output: acme/no-node-ports: Service shop/web: spec.type: the firewall blocks node ports
}
