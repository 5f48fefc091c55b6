package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// layers are the places that a release's values come from, weakest first.
type layers struct {
	carrier yamldoc.Document
	stack   []layer
	unknown []corbel.Unknown
}

type layer struct {
	values tree.Map
	doc    yamldoc.Document
	// single is set for a layer such as --set makes, which is all at one place.
	single bool
	// secret layers are located without the text of their lines.
	secret bool
}

// add lays on a map of values, or a string that holds one.
func (l *layers) add(doc yamldoc.Document) error {
	if text, isText := doc.Value.(string); checkout.IsEncrypted(text) {
		l.hideEarlier("SOPS has encrypted its values")
		return nil
	} else if isText {
		var err error
		if doc, err = doc.Embedded(); err != nil {
			l.hide("", false, "its values cannot be read")
			return err
		}
	}
	switch values := doc.Value.(type) {
	case tree.Map:
		if _, encrypted := values["sops"].(tree.Map); encrypted {
			l.hideEarlier("SOPS has encrypted its values")
			break
		}
		l.stack = append(l.stack, layer{values: values, doc: doc})
	case nil:
	default:
		l.hide("", false, "its values cannot be read")
		return doc.Errorf("", "values must be a map of keys, not a %s", tree.TypeOf(values))
	}
	return nil
}

var plainInt = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)

// setKeySteps splits a key written for Helm's --set. It stops at a list or a fault, and
// reports whether it got to the end.
func setKeySteps(key string) (steps []string, whole bool) {
	var step []rune
	escaped := false
	for _, r := range key {
		switch {
		case escaped || !strings.ContainsRune(`\.[=,`, r):
			step, escaped = append(step, r), false
		case r == '\\':
			escaped = true
		case len(step) == 0:
			return steps, false
		case r != '.':
			return append(steps, string(step)), false
		default:
			steps, step = append(steps, string(step)), nil
		}
	}
	if len(step) == 0 {
		return steps, false
	}
	return append(steps, string(step)), !escaped
}

// set lays on one value as Helm's --set does, or with literal, --set-string.
func (l *layers) set(key string, value yamldoc.Document, literal bool) {
	steps, whole := setKeySteps(key)
	typed := value.Value
	text, isText := typed.(string)
	switch {
	case !whole || strings.HasPrefix(text, "{"):
		l.hide(tree.Join(steps...), false, "a parameter sets a list or a part of one")
		return
	case literal || !isText:
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		typed = strings.EqualFold(text, "true")
	case strings.EqualFold(text, "null"):
		typed = nil
	case plainInt.MatchString(text):
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			typed = number
		}
	}
	l.stack = append(l.stack, layer{values: tree.As[tree.Map](tree.Nest(steps, typed)), doc: value, single: true})
}

// hide marks values that come from somewhere that is not read.
func (l *layers) hide(path string, unlessSet bool, why string) {
	l.unknown = append(l.unknown, corbel.Unknown{FieldRef: corbel.FieldRef{Path: corbel.Path(path)}, UnlessSet: unlessSet, Why: why})
}

func (l *layers) fill(release corbel.Release) corbel.Release {
	release.Values, release.Origin.Locator = corbel.Values{}, l
	for _, layer := range l.stack {
		release.Values = tree.Overlay(release.Values, layer.values)
	}
	return release
}

// Locate finds the strongest layer that sets a value, or else its nearest parent.
func (l *layers) Locate(field corbel.Path) corbel.Position {
	steps := tree.Split(field)
	for depth := len(steps); depth >= 0 && field != ""; depth-- {
		for _, layer := range slices.Backward(l.stack) {
			switch _, found := tree.Get(layer.values, steps[:depth]...); {
			case found && !layer.single:
				position := locator{layer.doc}.Locate(field)
				if layer.secret {
					position.Text = ""
				}
				return position
			case found && depth > 0:
				return locator{layer.doc}.Locate("")
			}
		}
	}
	return locator{l.carrier}.Locate("")
}

// addRelease adds the release that an item describes.
func (a *assembly) addRelease(item *checkout.Item, release corbel.Release, values *layers) *part {
	release.Origin.Carrier = item.Ref()
	release = values.fill(release)
	p := &part{release: &release, item: item, target: item.Target, unknown: values.unknown}
	a.parts = append(a.parts, p)
	return p
}

// addValuesFile lays on a file of the repository. One that is not there hides what it may set, unless it is optional.
func (a *assembly) addValuesFile(values *layers, file *files.File, name string, optional bool) {
	switch {
	case file == nil && optional:
	case file == nil:
		values.hideEarlier("it takes values from " + name + ", which is not in the input")
	case file.Err != nil:
		a.errs = append(a.errs, file.Err)
		values.hideEarlier("its values in " + name + " cannot be read")
	default:
		for _, doc := range file.Documents {
			a.errs = append(a.errs, values.add(doc))
		}
	}
}

// addSecret lays on values that can be checked, and must not be copied to where a release's values go.
func (l *layers) addSecret(doc yamldoc.Document, name string) error {
	known := len(l.stack)
	err := l.add(doc)
	for i := known; i < len(l.stack); i++ {
		l.stack[i].secret = true
	}
	l.hide("valuesFrom", false, "it takes values from Secret "+name+", which must stay there")
	return err
}

// hideEarlier is for a layer that cannot be read: it may replace any value so far, and set any other.
func (l *layers) hideEarlier(why string) {
	l.stack = nil
	l.hide("", true, why)
}

// hideUnknown hides the values under a field of an item that are not known.
func (l *layers) hideUnknown(item *checkout.Item, field string) {
	for _, unknown := range item.Unknown {
		if inside, under := strings.CutPrefix(string(unknown.Path), field); under && (inside == "" || inside[0] == '.' || inside[0] == '[') {
			l.hide(strings.TrimPrefix(inside, "."), false, unknown.Why)
		} else if unknown.Path == "" {
			l.hide("", false, unknown.Why)
		}
	}
	if item.Altered {
		l.hide("", true, "its kustomization has a part that cannot be run here")
	}
}

// repositoryAt tells a registry from a Helm repository by its scheme.
func repositoryAt(address string) corbel.Source {
	switch {
	case address == "":
		return nil
	case strings.HasPrefix(address, "http://"), strings.HasPrefix(address, "https://"):
		return corbel.Repository(address)
	}
	return corbel.OCI("oci://" + strings.TrimPrefix(address, "oci://"))
}

// splitChart separates the last element of a chart's path or OCI reference.
func splitChart(reference string) (parent, chart string) {
	reference = strings.TrimSuffix(reference, "/")
	slash := strings.LastIndex(reference, "/")
	return reference[:max(slash, 0)], reference[slash+1:]
}

// narrow keeps the values that a chart hands to one that it wraps.
func (l *layers) narrow(key string) {
	var stack []layer
	for _, outer := range l.stack {
		if global := tree.As[tree.Map](outer.values, "global"); global != nil {
			stack = append(stack, layer{values: tree.Map{"global": global}, doc: outer.doc, single: outer.single})
		}
		if outer.values = tree.As[tree.Map](outer.values, key); !outer.single {
			outer.doc = outer.doc.Under(key)
		}
		stack = append(stack, outer)
	}
	l.stack = stack
	for i, unknown := range l.unknown {
		if steps := tree.Split(unknown.Path); len(steps) > 0 && steps[0] == key {
			l.unknown[i].Path = corbel.Path(tree.Join(steps[1:]...))
		}
	}
}
