package gosource_test

import (
	"fmt"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/gosource"
)

func ExamplePrinter_Value() {
	var p gosource.Printer
	fmt.Println(p.Value(map[string]any{"port": new(int32(80)), "ratio": math.Inf(-1), "none": nil}))
	// Output: map[string]any{"none": nil, "port": new(int32(80)), "ratio": math.Inf(-1)}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "a`b\n`\n", "cr\r\nlf\n\n", "\xff\n\xc3\n", "\ufeff\n\x00\n", `"\`, "*/\n//go:build x\n", "+build x", strings.Repeat("long +build ", 30)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, err := types.Eval(token.NewFileSet(), nil, token.NoPos, gosource.Quote(text))
		require.NoError(t, err)
		assert.Equal(t, text, constant.StringVal(quoted.Value))

		comment, name := gosource.Comment(text), gosource.Names{}.New(text, "Blocks")
		file, err := parser.ParseFile(token.NewFileSet(), "", comment+"package p\nvar "+name+" int", 0)
		require.NoError(t, err)
		assert.Len(t, file.Decls, 1)
		assert.False(t, token.IsExported(name))
		assert.NotRegexp(t, `(?m)^//(\S| \+build)`, comment)
	})
}

func TestNamesAreNeverTakenTwice(t *testing.T) {
	names := gosource.Names{"gateway": true}
	var got []string
	for _, text := range []string{"kube-system", "kube.system", "kube_system", "gateway", "func", "len", "init", "1st"} {
		got = append(got, names.New(text, "Blocks"))
	}
	assert.Equal(t, []string{"kubeSystem", "kubeSystemBlocks", "kubeSystemBlocks2", "gatewayBlocks", "funcBlocks", "lenBlocks", "initBlocks", "blocks1st"}, got)
}

func TestWhatCannotBeWrittenIsAnError(t *testing.T) {
	for _, value := range []any{netip.MustParseAddr("192.0.2.1"), func() {}} {
		var p gosource.Printer
		p.Value(value)
		assert.ErrorContains(t, p.Err(), "cannot be written as Go")
	}
}
