package yamldoc

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// leadingKeys say what a map is, so they come before its other keys.
var leadingKeys = []string{"apiVersion", "kind", "metadata", "name", "namespace", "owner", "facts", "first", "of", "path", "value", "into", "from"}

// Encode writes trees as YAML documents. The same trees always give the same
// bytes, and both YAML 1.1 and 1.2 read them back unchanged.
func Encode(w io.Writer, documents ...tree.Map) error { return encodeTrees(w, documents) }

// EncodeAny is [Encode] for trees that need not be maps. Each must be made of a tree's own types.
func EncodeAny(w io.Writer, documents []any) error { return encodeTrees(w, documents) }

func encodeTrees[Tree any](w io.Writer, documents []Tree) error {
	if len(documents) == 0 {
		return nil
	}
	nodes := make([]*yaml.Node, len(documents))
	for i, document := range documents {
		nodes[i] = nodeOf(document)
	}
	return encode(w, nodes...)
}

// Untemplated returns a tree as YAML that holds no "{{", so that it reads the
// same however often it is run through Go's templates.
func Untemplated(document tree.Map) (string, error) {
	var quote func(*yaml.Node)
	quote = func(node *yaml.Node) {
		if strings.Contains(node.Value, "{{") {
			node.Style = yaml.DoubleQuotedStyle
		}
		for _, child := range node.Content {
			quote(child)
		}
	}
	root := nodeOf(document)
	quote(root)
	var text strings.Builder
	err := encode(&text, root)
	return strings.ReplaceAll(text.String(), "{{", `\x7B\x7B`), err
}

func encode(w io.Writer, nodes ...*yaml.Node) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	for _, node := range nodes {
		if err := encoder.Encode(node); err != nil {
			return err
		}
	}
	return encoder.Close()
}

func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case tree.Map:
		keys := tree.Keys(value)
		slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range keys {
			node.Content = append(node.Content, textNode(key), nodeOf(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	case string:
		return textNode(value)
	case float64:
		number := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(number, ".") {
			number += ".0"
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: number}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: tree.Format(value)}
}

func rank(key string) int {
	if i := slices.Index(leadingKeys, key); i >= 0 {
		return i
	}
	return len(leadingKeys)
}

// oldSpecials mean something other than text in YAML 1.1: a number in base 60,
// the merge key and the value key.
var oldSpecials = regexp.MustCompile(`^([-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|<<|=)$`)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	_, oldBoolean := oldBooleans[text]
	// The encoder's block style does not keep leading space or unusual breaks.
	fragile := strings.TrimLeftFunc(text, unicode.IsSpace) != text || strings.ContainsAny(text, "\u0085\u2028\u2029\ufeff")
	if oldBoolean || fragile || oldSpecials.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
