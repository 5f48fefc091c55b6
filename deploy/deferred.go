package deploy

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A slot is one field of an item that is filled in at apply time.
type slot struct {
	steps []string
	// stated is what the bundle has there.
	stated any
	// encoded is set for a Secret's stringData, which has been folded into its data.
	encoded bool
	// textual fields take a number as text.
	textual bool
	values  []corbel.Deferred
}

// fields returns the object, or the release's values.
func (it *item) fields() tree.Map {
	if it.Release != nil {
		return it.spec.Values
	}
	return it.want().Object
}

// liveFields returns what the cluster has of the same.
func (it *item) liveFields() tree.Map {
	switch {
	case it.history.Installed():
		return it.history.Values()
	case it.isObject() && it.have() != nil:
		return it.have().Object
	}
	return nil
}

// bind gives each deferred value to the item that it goes into.
func bind(items []*item, values []corbel.Deferred) error {
	var errs []error
	for _, value := range values {
		of := value.Into.Of
		at := slices.IndexFunc(items, func(it *item) bool {
			return it.Ref.GroupKind() == of.GroupKind() && (it.Ref == of || slices.Contains(it.Groups, of))
		})
		if at < 0 {
			errs = append(errs, failure(of, errors.New("a value is deferred into it, but the bundle does not install it; correct Into")))
		} else {
			errs = append(errs, failure(of, items[at].bind(value)))
		}
	}
	return badInput(joinFailures(errs))
}

func (it *item) bind(value corbel.Deferred) error {
	steps := tree.Split(value.Into.Path)
	switch from := value.From; {
	case len(steps) == 0 || it.amendment != nil:
		return errors.New("a deferred value names no field of it; set Into.Path")
	case it.Release == nil && slices.ContainsFunc([]corbel.Path{"apiVersion", "kind", "metadata.name", "metadata.namespace"},
		func(naming corbel.Path) bool { return tree.Within(naming, value.Into.Path) }):
		return fmt.Errorf("%s says which object it is, so it cannot be deferred; set it", value.Into.Path)
	case from.Of.Kind == "" || from.Of.Name == "" || from.Path == "" || isRelease(from.Of):
		return fmt.Errorf("%s is deferred to no field of an object; give From a kind, a name and a path", value.Into.Path)
	}
	s := &slot{steps: steps}
	if it.Release == nil {
		if s.encoded = it.Ref.GroupKind() == gvk.Secret && steps[0] == "stringData"; s.encoded {
			steps[0] = "data"
		}
		s.textual = steps[0] == "metadata" || steps[0] == "data" && it.Ref.Group == ""
	}
	for _, other := range it.slots {
		if slices.Equal(other.steps, steps) && other.encoded == s.encoded {
			return other.add(value)
		}
		if overlap(other.steps, steps) {
			return fmt.Errorf("%s and %s are both deferred, and overlap; keep one", other.values[0].Into.Path, value.Into.Path)
		}
	}
	trial, err := tree.MapFrom(it.fields())
	if err != nil {
		return err
	}
	s.stated, _ = tree.Get(trial, steps...)
	if !tree.Set(trial, steps, "") || s.encoded && len(steps) != 2 {
		return fmt.Errorf("it has no place for %s, which is deferred; correct Into.Path", value.Into.Path)
	}
	if text, isText := s.stated.(string); isText && s.encoded {
		plain, _ := base64.StdEncoding.DecodeString(text) // normalize has encoded it.
		s.stated = string(plain)
	} else if isText {
		s.textual = true
	}
	it.slots = append(it.slots, s)
	return s.add(value)
}

func (s *slot) add(value corbel.Deferred) error {
	for _, other := range s.values {
		if other == value { // Two blocks may render the same object.
			return nil
		}
		if other.Placeholder == value.Placeholder || other.Placeholder == "" || value.Placeholder == "" {
			return fmt.Errorf("%s is deferred both to %s and to %s; give each a placeholder of its own", value.Into.Path, other.From, value.From)
		}
	}
	if !strings.Contains(tree.As[string](s.stated), value.Placeholder) {
		return fmt.Errorf("the text of %s lacks the placeholder %q; add it, or correct the deferred value", value.Into.Path, value.Placeholder)
	}
	s.values = append(s.values, value)
	// A placeholder may be the start of a longer one.
	slices.SortStableFunc(s.values, func(a, b corbel.Deferred) int { return cmp.Compare(len(b.Placeholder), len(a.Placeholder)) })
	return nil
}

func overlap(a, b []string) bool {
	shared := min(len(a), len(b))
	return slices.Equal(a[:shared], b[:shared])
}

// inert text means nothing to YAML, JSON or a shell, quoted or not. It covers
// tokens, base64, names, addresses and URLs without a query.
var inert = regexp.MustCompile(`^[\w./+=:-]*[[:alnum:]](?:[\w./+=:-]*[\w./+=-])?$`)

// compose returns what goes in the field, given what has been read for each of its values.
func (s *slot) compose(read []any) (any, error) {
	whole := read[0]
	if s.values[0].Placeholder != "" {
		var pairs []string
		for i, value := range s.values {
			if !inert.MatchString(tree.Format(read[i])) {
				return nil, fmt.Errorf("%s cannot stand for %q in %s, as it could change the text around it; a placeholder takes only ._-+/=:, letters and digits",
					sourceOf(value), value.Placeholder, value.Into.Path)
			}
			pairs = append(pairs, value.Placeholder, tree.Format(read[i]))
		}
		whole = strings.NewReplacer(pairs...).Replace(tree.As[string](s.stated))
	}
	switch text, isText := whole.(string); {
	case s.encoded:
		return base64.StdEncoding.EncodeToString([]byte(tree.Format(whole))), nil
	case isText && !utf8.ValidString(text):
		return nil, fmt.Errorf("%s is not text once it is decoded, and %s holds only text; leave Decode off", sourceOf(s.values[0]), s.values[0].Into.Path)
	case s.textual:
		return tree.Format(whole), nil
	}
	return whole, nil
}

func sourceOf(value corbel.Deferred) string {
	where := "this cluster"
	if value.Cluster != "" {
		where = "cluster " + value.Cluster
	}
	return fmt.Sprintf("%s of %s in %s", value.From.Path, value.From.Of, where)
}

// fill puts a value in each slot for which it is not nil, and reports whether that
// changes anything. It works on a copy, since other steps may be reading the original.
func (it *item) fill(values []any) (changed bool, err error) {
	filled, err := tree.MapFrom(it.fields())
	if err != nil {
		return false, err
	}
	for i, s := range it.slots {
		if old, _ := tree.Get(filled, s.steps...); values[i] != nil && !reflect.DeepEqual(old, values[i]) {
			changed = tree.Set(filled, s.steps, values[i])
		}
	}
	if changed && it.Release != nil {
		it.spec.Values = filled
	} else if changed {
		it.Objects = []*object{{Object: filled}}
	}
	return changed, nil
}
