package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
)

// A choice is a flag that takes one of a few words. The first is the default.
type choice struct {
	value   string
	allowed []string
}

func choiceOf(allowed ...string) *choice { return &choice{allowed[0], allowed} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// refs is a repeatable flag of objects, written Kind/name or Kind/namespace/name.
type refs []corbel.Ref

func (r *refs) String() string { return "" }
func (r *refs) Type() string   { return "KIND/[NAMESPACE/]NAME" }

func (r *refs) Set(text string) error {
	if !strings.Contains(text, " ") {
		text = strings.Replace(text, "/", " ", 1)
	}
	var ref corbel.Ref
	if err := ref.UnmarshalText([]byte(text)); err != nil || ref.Name == "" || ref.Kind == strings.ToLower(ref.Kind) {
		return errors.New("write it as the plan does, like Namespace/shop or Gateway/edge/public")
	}
	*r = append(*r, ref)
	return nil
}
