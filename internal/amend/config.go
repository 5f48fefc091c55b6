package amend

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A config is a YAML file that is edited in place, so that its comments and its order stay.
type config struct {
	root yaml.Node
	// values are as they were read.
	values tree.Map
}

func parseConfig(text string) (*config, error) {
	documents, err := yamldoc.Parse("", []byte(text))
	if err != nil {
		return nil, err
	}
	c := &config{}
	if len(documents) == 1 {
		c.values, _ = documents[0].Value.(tree.Map)
	}
	if c.values == nil {
		return nil, errors.New("it is not one YAML document of fields; name the key that holds the configuration")
	}
	if err := yaml.Unmarshal([]byte(text), &c.root); err != nil {
		return nil, err
	}
	if sharesNodes(&c.root) {
		return nil, errors.New("it has anchors, so one change could be several; write it out in full")
	}
	return c, nil
}

func sharesNodes(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, sharesNodes)
}

func (c *config) has(steps []string, value any) bool {
	current, found := tree.Get(c.values, steps...)
	return found && tree.Format([]any{current}) == tree.Format([]any{value})
}

// put sets a field, or with nil removes it.
func put(parent *yaml.Node, steps []string, value *yaml.Node) {
	if parent.Kind != yaml.MappingNode {
		*parent = yaml.Node{Kind: yaml.MappingNode}
	}
	at := 0
	for at < len(parent.Content) && parent.Content[at].Value != steps[0] {
		at += 2
	}
	if at == len(parent.Content) {
		parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: steps[0]}, &yaml.Node{})
	}
	switch current := parent.Content[at+1]; {
	case len(steps) > 1:
		put(current, steps[1:], value)
	case value == nil:
		parent.Content = slices.Delete(parent.Content, at, at+2)
	default:
		value.LineComment, parent.Content[at+1] = current.LineComment, value
	}
}

func (c *config) set(steps []string, value any) error {
	node := &yaml.Node{}
	if err := node.Encode(value); err != nil {
		return err
	}
	put(c.root.Content[0], steps, node)
	return nil
}

func (c *config) text() (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&c.root), encoder.Close())
	return text.String(), err
}

// rewrite calls edit for each field of values, and returns the same text if none reports a change.
func rewrite(text string, values any, edit func(c *config, steps []string, value any) (bool, error)) (string, error) {
	c, errText := parseConfig(text)
	fields, errValues := tree.MapFrom(values)
	if err := errors.Join(errText, errValues); err != nil {
		return text, err
	}
	var errs []error
	changed := false
	tree.EachField(fields, func(steps []string, value any) {
		did, err := edit(c, steps, value)
		changed, errs = changed || did, append(errs, err)
	})
	if err := errors.Join(errs...); err != nil || !changed {
		return text, err
	}
	return c.text()
}

func setValues(text string, values any) (string, error) {
	return rewrite(text, values, func(c *config, steps []string, value any) (bool, error) {
		if c.has(steps, value) {
			return false, nil
		}
		return true, c.set(steps, value)
	})
}

// restoreValues leaves a field that somebody has changed since.
func restoreValues(text, original string, values any) (string, error) {
	before, err := parseConfig(original)
	if err != nil {
		return text, err
	}
	if ours, err := setValues(original, values); err == nil && ours == text {
		return original, nil
	}
	return rewrite(text, values, func(c *config, steps []string, value any) (bool, error) {
		was, had := tree.Get(before.values, steps...)
		switch {
		case !c.has(steps, value) || before.has(steps, value):
			return false, nil
		case had:
			return true, c.set(steps, was)
		}
		put(c.root.Content[0], steps, nil)
		return true, nil
	})
}
