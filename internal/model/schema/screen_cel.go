package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// What costs more than these is left to the validator. They are far below the
// API server's limits, since the cost of a rule whose types are not checked is only roughly known.
const (
	screenCost       = 20_000
	screenObjectCost = 100_000
	screenBytes      = 8 << 10
)

var baseEnv = sync.OnceValue(func() *cel.Env {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
})

// rules are those of one node, as one program. It is compiled when a value first
// reaches it, and without checking its types, which is most of a compilation.
type rules struct {
	program func() cel.Program
	schema  common.Schema
	// held has the cost of each value that met them, by its JSON. Objects have many parts in common.
	held sync.Map
}

func rulesOf(s *structural.Structural) *rules {
	return &rules{schema: remembering(&model.Structural{Structural: s}), program: sync.OnceValue(func() cel.Program {
		terms := []string{"true"}
		for _, rule := range s.XValidations {
			if rule.OptionalOldSelf != nil && *rule.OptionalOldSelf {
				return nil
			}
			if !usesOldSelf(rule.Rule) {
				terms = append(terms, "("+rule.Rule+"\n)")
			}
		}
		parsed, issues := baseEnv().Parse(strings.Join(terms, " && "))
		if issues.Err() != nil {
			return nil
		}
		program, _ := baseEnv().Program(parsed, cel.CostLimit(screenCost), cel.CostTracking(&bySize{})) // The validator says what is wrong.
		return program
	})}
}

func usesOldSelf(rule string) bool {
	if !strings.Contains(rule, "oldSelf") {
		return false
	}
	parsed, issues := baseEnv().Parse(rule)
	return issues.Err() == nil && len(ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), func(e ast.NavigableExpr) bool {
		return e.Kind() == ast.IdentKind && e.AsIdent() == "oldSelf"
	})) > 0
}

// meetsRules reports whether an object is sure to meet its CEL rules.
func (n *node) meetsRules(content tree.Map) bool {
	var spent uint64
	return n.holds(content, true, &spent)
}

func (n *node) holds(value any, isResource bool, spent *uint64) bool {
	if n == nil || !n.hasRules || value == nil {
		return true
	}
	if slices.ContainsFunc(n.allOf, func(branch *node) bool { return branch.hasRules }) {
		return false
	}
	if n.rules != nil {
		cost, held := n.rules.hold(value, isResource || n.XEmbeddedResource)
		if *spent += cost; !held || *spent > screenObjectCost {
			return false
		}
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !n.items.holds(item, false, spent) })
	case tree.Map:
		for name, child := range value {
			if !n.field(name).holds(child, false, spent) {
				return false
			}
		}
	}
	return true
}

func (r *rules) hold(value any, isResource bool) (cost uint64, held bool) {
	key, err := tree.JSON(value)
	if err != nil || len(key) > screenBytes || r.program() == nil {
		return 0, false
	}
	if known, found := r.held.Load(string(key)); found {
		return known.(uint64), true //nolint:forcetypeassert // Nothing else is stored.
	}
	schema := r.schema
	if isResource {
		schema = schema.WithTypeAndObjectMeta()
	}
	result, details, err := r.program().Eval(self{common.UnstructuredToVal(value, schema)})
	if err != nil || result != types.True || details.ActualCost() == nil {
		return 0, false
	}
	r.held.Store(string(key), *details.ActualCost())
	return *details.ActualCost(), true
}

// bySize charges each call for all that it is given. With types unchecked, the library would charge 1 for joining any two strings.
type bySize struct{ patterns sync.Map }

func (b *bySize) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	cost := 1
	for _, arg := range args {
		switch arg := arg.(type) {
		case types.String:
			cost += len(arg) / 10
		case traits.Sizer:
			size, _ := arg.Size().(types.Int)
			cost += int(size)
		}
	}
	if len(args) > 1 && (function == "matches" || function == "find" || function == "findAll") {
		text, _ := args[0].(types.String)
		pattern, _ := args[1].(types.String)
		size, known := b.patterns.Load(pattern)
		if !known {
			size, _ = b.patterns.LoadOrStore(pattern, patternSize(string(pattern)))
		}
		cost += len(text) * size.(int) / 40 //nolint:forcetypeassert // Nothing else is stored.
	}
	return new(uint64(cost))
}

type self struct{ value any }

func (s self) ResolveName(name string) (any, bool) { return s.value, name == "self" }
func (self) Parent() interpreter.Activation        { return nil }

// A remembered schema keeps its children. The library's own copies them all each time that a rule reads a field.
type remembered struct {
	common.Schema
	properties func() map[string]common.Schema
	items      func() common.Schema
}

func remembering(s common.Schema) common.Schema {
	if s == nil {
		return nil
	}
	return &remembered{
		Schema: s,
		items:  sync.OnceValue(func() common.Schema { return remembering(s.Items()) }),
		properties: sync.OnceValue(func() map[string]common.Schema {
			properties := s.Properties()
			for name, property := range properties {
				properties[name] = remembering(property)
			}
			return properties
		}),
	}
}

func (r *remembered) Properties() map[string]common.Schema { return r.properties() }
func (r *remembered) Items() common.Schema                 { return r.items() }
