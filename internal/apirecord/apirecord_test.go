package apirecord_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/apirecord"
)

const released = `package p
const Name, Limit = "a", 3
type Mode string
const Fast Mode = "fast"
var ErrGone error
type Choice interface{ choose(secret) }
type secret int
type One struct{ Port int32 ` + "`json:\"port\"`" + ` }
func (One) choose(secret) {}
func (o *One) Open(names ...string) error { return nil }
type Roomy struct{ _ [0]func() }
type Source interface{ Read() int }
type Box[T any] struct{ Value T }
func (b Box[T]) Get() T { return b.Value }
func Make[T Source](from T) *Box[T] { return nil }
type Alias = One
const Half = 0.5
type Number interface{ ~int | ~int64 }
`

func recordOf(t *testing.T, source string) []byte {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "p.go", source, 0)
	require.NoError(t, err)
	p, err := new(types.Config).Check("example.com/p", positions, []*ast.File{file}, nil)
	require.NoError(t, err)
	return apirecord.Write([]*types.Package{p})
}

func TestWhatIsABreak(t *testing.T) {
	for name, c := range map[string]struct{ old, now, want string }{
		"nothing":                       {},
		"a new function":                {"type Alias", "func New() {}\ntype Alias", ""},
		"a list where there is room":    {"struct{ _ [0]func() }", "struct{ Names []string }", ""},
		"another seal":                  {"choose", "pick", ""},
		"a renamed parameter":           {"names ...", "paths ...", ""},
		"a removed variable":            {"var ErrGone error", "", "ErrGone: removed"},
		"another value":                 {`"fast"`, `"quick"`, "Fast: value changed"},
		"another type of field":         {"Port int32", "Port int", "One.Port: changed from int32 to int"},
		"a list where there is no room": {"One struct{", "One struct{ Names []string;", "old is comparable, new is not"},
		"a hidden list":                 {"One struct{", "One struct{ names []string;", "old is comparable, new is not"},
		"another name in JSON":          {`json:"port"`, `json:"number"`, `One.Port: its JSON changed from "port" to "number"`},
		"a further parameter":           {"Open(names", "Open(n int, names", "Open: changed"},
		"a further method to implement": {"Read() int", "Read() int; Close()", "Source.Close: added"},
		"no longer a choice":            {"func (One) choose(secret) {}", "", "One: no longer implements Choice"},
		"a narrower constraint":         {"Make[T Source]", "Make[T interface{ Source; comparable }]", "Make: its constraints changed"},
		"a further type parameter":      {"Make[T Source]", "Make[T Source, U any]", "Make: its constraints changed"},
		"a narrower set of types":       {"~int | ~int64", "~int", "Number: its constraints changed"},
		"another fraction":              {"0.5", "0.25", "Half: value changed"},
		"a first name in JSON":          {"Value T }", "Value T `json:\"value\"` }", "Box.Value: its JSON changed"},
		"a generic method":              {"Get() T", "Take() T", "Get: removed"},
	} {
		t.Run(name, func(t *testing.T) {
			breaks, err := apirecord.Breaks(recordOf(t, released), recordOf(t, strings.ReplaceAll(released, c.old, c.now)), importer.Default())
			require.NoError(t, err)
			assert.Equal(t, c.want == "", breaks == nil, breaks)
			assert.Contains(t, strings.Join(breaks, "\n"), c.want)
		})
	}
	breaks, err := apirecord.Breaks(recordOf(t, released), nil, importer.Default())
	require.NoError(t, err)
	assert.Equal(t, []string{"example.com/p: removed"}, breaks)
}
