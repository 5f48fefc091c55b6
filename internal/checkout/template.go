package checkout

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// A template comes from the input, so what it may do is bounded.
const (
	mostRounds   = 20_000
	mostRendered = 1 << 20
)

var errUnbounded = errors.New("the template does too much")

// harmless are those of Sprig's functions whose result is never much larger than their arguments.
var harmless = sync.OnceValue(func() template.FuncMap {
	all, some := sprig.HermeticTxtFuncMap(), template.FuncMap{}
	for name := range strings.FieldsSeq(`default empty coalesce ternary lower upper title trim trimPrefix trimSuffix trimAll trunc contains hasPrefix
		hasSuffix splitList int hasKey get dig first last has base dir`) {
		some[name] = all[name]
	}
	return some
})

// A dialect is an engine's way of writing Go's templates.
type dialect struct {
	left, right string
	// strict fails on a parameter that is not there, which may be one that only a server knows.
	strict bool
}

// render fails on whatever it does not know, and the caller then takes the text for unknown.
func (d dialect) render(text string, data tree.Map) (string, error) {
	left, right := regexp.QuoteMeta(d.left), regexp.QuoteMeta(d.right)
	if regexp.MustCompile(left + `-?\s*(define|block|template)\b`).MatchString(text) {
		return "", errUnbounded
	}
	// Each round of a loop is counted, by an action that writes nothing and trims as its neighbour did.
	text = regexp.MustCompile(`(?s)(`+left+`-?\s*range\b.*?)(\s-)?`+right).ReplaceAllString(text, "${1}"+d.right+d.left+"round${2}"+d.right)
	var out budget
	parsed := template.New("").Delims(d.left, d.right).Funcs(harmless()).Funcs(out.functions(data))
	if d.strict {
		parsed = parsed.Option("missingkey=error")
	}
	parsed, err := parsed.Parse(text)
	if err == nil {
		err = parsed.Execute(&out, data)
	}
	return out.text.String(), err
}

// A budget takes a template's output, and counts what its functions make.
type budget struct {
	text         strings.Builder
	rounds, made int
}

func (b *budget) Write(data []byte) (int, error) {
	if err := b.spend(len(data)); err != nil {
		return 0, err
	}
	return b.text.Write(data)
}

func (b *budget) spend(size int) error {
	if b.made += size; size < 0 || size > mostRendered || b.made > mostRendered {
		return errUnbounded
	}
	return nil
}

var wideFormat = regexp.MustCompile(`%[^a-zA-Z%]*(\d{3}|\*|\[)`)

func (b *budget) functions(data tree.Map) template.FuncMap {
	counted := func(text string) (string, error) { return text, b.spend(len(text)) }
	indent := func(width int, text string) (string, error) {
		if err := errors.Join(b.spend(width), b.spend(width*strings.Count(text, "\n"))); err != nil {
			return "", err
		}
		margin := strings.Repeat(" ", width)
		return counted(margin + strings.ReplaceAll(text, "\n", "\n"+margin))
	}
	refuse := func(...any) (string, error) { return "", errUnbounded }
	return template.FuncMap{
		"inputs": func() tree.Map { return data },
		"round": func() (string, error) {
			if b.rounds++; b.rounds > mostRounds {
				return "", errUnbounded
			}
			return "", nil
		},
		"printf": func(format string, args ...any) (string, error) {
			if wideFormat.MatchString(format) {
				return "", errUnbounded
			}
			return counted(fmt.Sprintf(format, args...))
		},
		"replace": func(from, to, text string) (string, error) {
			if err := b.spend(len(text) + strings.Count(text, from)*len(to)); err != nil {
				return "", err
			}
			return strings.ReplaceAll(text, from, to), nil
		},
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n"), errors.Join(err, b.spend(len(text)))
		},
		"quote":  func(value any) (string, error) { return counted(fmt.Sprintf("%q", fmt.Sprint(value))) },
		"indent": indent,
		"nindent": func(width int, text string) (string, error) {
			indented, err := indent(width, text)
			return "\n" + indented, err
		},
		"print": refuse, "println": refuse, "html": refuse, "js": refuse, "urlquery": refuse,
	}
}
