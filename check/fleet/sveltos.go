package fleet

import (
	"fmt"
	"strings"
	"text/template/parse"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const sveltosLib = "lib.projectsveltos.io"

// eventFields are what a template may read of an event: whether it is there for one object or
// for all, and whether it needs the objects to have been collected.
var eventFields = map[string]struct{ single, collected bool }{
	"Resource": {true, true}, "MatchingResource": {true, false}, "CloudEvent": {true, false},
	"Resources": {false, true}, "MatchingResources": {false, false}, "CloudEvents": {false, false},
}

var sveltosTemplate = rule.Rule{
	ID:       "fleet/sveltos-template",
	Severity: rule.Error,
	Doc: `An EventTrigger's template reads what Sveltos will not give it.

A ConfigMap or Secret sees the event only with the annotation projectsveltos.io/instantiate. .Resource needs oneForEvent, and .Resources needs it off. Both need collectResources on the EventSource.`,
	Run: func(p *rule.Pass) {
		for _, trigger := range p.Objects(schema.GroupKind{Group: sveltosLib, Kind: "EventTrigger"}) {
			for i, chart := range tree.As[[]any](trigger.Object, "spec", "helmCharts") {
				tree.EachField(tree.As[tree.Map](chart), func(steps []string, value any) {
					at := rule.At(trigger, corbel.Path(fmt.Sprintf("spec.helmCharts[%d].%s", i, tree.Join(steps...))))
					checkEventTemplate(p, trigger, at, eventReads(tree.As[string](value)))
				})
			}
			for _, ref := range tree.As[[]any](trigger.Object, "spec", "policyRefs") {
				if policy, found := p.Object(corbel.Ref{
					Kind: tree.As[string](ref, "kind"), Namespace: tree.As[string](ref, "namespace"), Name: tree.As[string](ref, "name"),
				}); found {
					checkEventPolicy(p, trigger, policy)
				}
			}
		}
	},
}

func checkEventPolicy(p *rule.Pass, trigger, policy corbel.Object) {
	data := dataOf(policy)
	for _, key := range tree.Keys(data) {
		reads := eventReads(data[key])
		if _, annotated := policy.GetAnnotations()[gitops.SveltosInstantiate]; !annotated && len(reads) > 0 {
			p.Report(rule.Finding{
				At: rule.At(policy, "metadata.annotations"), Message: fmt.Sprintf("%s reads .%s, and is not marked as an event's template", key, tree.Keys(reads)[0]),
				Why: "Sveltos passes it on with the event not filled in", Fix: "add the annotation " + gitops.SveltosInstantiate + ": ok",
				Related: []rule.Related{rule.At(trigger, "spec.policyRefs").Note("this uses it")},
			})
		}
		checkEventTemplate(p, trigger, rule.At(policy, corbel.Path(tree.Join("data", key))), reads)
	}
}

func checkEventTemplate(p *rule.Pass, trigger corbel.Object, template rule.Location, reads map[string]bool) {
	source, hasSource := p.Object(corbel.Ref{Group: sveltosLib, Kind: "EventSource", Name: specText(trigger, "eventSourceName")})
	for _, name := range tree.Keys(reads) {
		field, guarded := eventFields[name], reads[name]
		finding := rule.Finding{Why: "the template fails or is empty, and nothing is deployed", Related: []rule.Related{template.Note("this reads ." + name)}}
		if field.single != tree.As[bool](trigger.Object, "spec", "oneForEvent") {
			finding.At, finding.Message = rule.At(trigger, "spec.oneForEvent"), fmt.Sprintf(".%s is there only when oneForEvent is %t", name, field.single)
			finding.Fix = fmt.Sprintf("set oneForEvent to %t", field.single)
			p.Report(finding)
		}
		if field.collected && !guarded && hasSource && !tree.As[bool](source.Object, "spec", "collectResources") {
			finding.At, finding.Message = rule.At(source, "spec.collectResources"), fmt.Sprintf("%s reads .%s, and its source collects nothing", trigger.Ref(), name)
			finding.Fix = "set collectResources to true, or read .Matching" + name + ", which has only names"
			p.Report(finding)
		}
	}
}

// eventReads returns the fields of an event that a template reads, and whether it tests that each is there.
func eventReads(text string) map[string]bool {
	reads := map[string]bool{}
	parser := parse.New("template")
	parser.Mode = parse.SkipFuncCheck
	if !strings.Contains(text, "{{") {
		return nil
	}
	parsed, err := parser.Parse(text, "", "", map[string]*parse.Tree{})
	if err != nil || parsed.Root == nil {
		return nil
	}
	note := func(names []string, tested bool) {
		if _, ofEvent := eventFields[names[0]]; ofEvent {
			reads[names[0]] = reads[names[0]] || tested && len(names) == 1
		}
	}
	// Inside range and with, the dot is something else.
	var visit func(node parse.Node, atTop, tested bool)
	branch := func(b parse.BranchNode, atTop, bodyAtTop, tests bool) {
		visit(b.Pipe, atTop, tests)
		visit(b.List, bodyAtTop, false)
		visit(b.ElseList, atTop, false)
	}
	visit = func(node parse.Node, atTop, tested bool) {
		switch node := node.(type) {
		case *parse.ListNode:
			for i := 0; node != nil && i < len(node.Nodes); i++ {
				visit(node.Nodes[i], atTop, false)
			}
		case *parse.ActionNode:
			visit(node.Pipe, atTop, false)
		case *parse.PipeNode:
			for _, command := range node.Cmds {
				for _, argument := range command.Args {
					visit(argument, atTop, tested)
				}
			}
		case *parse.ChainNode:
			visit(node.Node, atTop, false)
		case *parse.IfNode:
			branch(node.BranchNode, atTop, atTop, true)
		case *parse.WithNode:
			branch(node.BranchNode, atTop, false, true)
		case *parse.RangeNode:
			branch(node.BranchNode, atTop, false, false)
		case *parse.FieldNode:
			if atTop {
				note(node.Ident, tested)
			}
		case *parse.VariableNode:
			if node.Ident[0] == "$" && len(node.Ident) > 1 {
				note(node.Ident[1:], tested)
			}
		}
	}
	visit(parsed.Root, true, false)
	return reads
}
