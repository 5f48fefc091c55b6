package deploy

import (
	"context"
	"encoding/base64"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// conceal keeps a deferred value out of what is shown. A short one, such as a
// port, is masked only in what is said of its own item.
func (r *run) conceal(it *item, value any) {
	tree.Walk([]any{value}, func(_ []string, leaf any) {
		switch leaf.(type) {
		case tree.Map, []any, nil, bool:
			return
		}
		text := tree.Format(leaf)
		if len(text) >= shortestSecret {
			r.learn(text, strings.Trim(strconv.Quote(text), `"`), base64.StdEncoding.EncodeToString([]byte(text)))
		} else if !slices.Contains(it.brief, text) {
			it.brief = append(it.brief, text)
		}
	})
}

func (it *item) hide(text string) string {
	for _, value := range it.brief {
		text = regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(value)+`($|\W)`).ReplaceAllString(text, "${1}"+redact.Mask+"${2}")
	}
	return text
}

// hideInError masks an item's error. That of a value that is absent holds none.
func (r *run) hideInError(it *item, err error) error {
	if err != nil && len(it.brief) > 0 && it.unfilled == nil {
		err = reworded{it.hide(err.Error()), []error{err}}
	}
	return r.secrets().hideInError(err)
}

// deferredPaths returns the fields that are deferred.
func (it *item) deferredPaths() []corbel.Path {
	var paths []corbel.Path
	for _, s := range it.slots {
		paths = append(paths, corbel.Path(tree.Join(s.steps...)))
	}
	return paths
}

// veil masks the deferred fields in an item's change, given what the cluster had
// before it. The old values are not known as such, so they go by their place.
func (it *item) veil(before tree.Map) {
	replaced := false
	for _, path := range slices.Concat(it.deferredPaths(), it.onceDeferred) {
		steps := tree.Split(path)
		old, _ := tree.Get(before, steps...)
		if next, _ := tree.Get(it.fields(), steps...); !reflect.DeepEqual(old, next) {
			replaced = true
			// An item of a list may have moved.
			if at := slices.IndexFunc(steps, func(step string) bool { return strings.Trim(step, "0123456789") == "" }); at >= 0 {
				steps = steps[:at]
			}
		}
		for i, field := range it.change.Diff {
			if overlap(steps, tree.Split(field.Path)) {
				it.change.Diff[i] = field.masked()
			}
		}
	}
	// A chart may put a value anywhere, in any form.
	for _, part := range it.change.Parts {
		for i, field := range part.Diff {
			if shown := tree.Format([]any{field.From, field.To}); replaced || it.hide(shown) != shown {
				part.Diff[i] = field.masked()
			}
		}
	}
}

func (f FieldChange) masked() FieldChange {
	if f.From != nil {
		f.From = redact.Mask
	}
	if f.To != nil {
		f.To = redact.Mask
	}
	return f
}

// discreet masks the messages of a log, as Helm's may quote an object.
type discreet struct {
	slog.Handler
	hide func(string) string
}

func (d discreet) Handle(ctx context.Context, record slog.Record) error {
	record.Message = d.hide(record.Message)
	return d.Handler.Handle(ctx, record)
}
