package yamldoc

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// common is YAML that the scanner must not decline, or reading would be slow.
var common = []string{
	"---\n# note\na: 1 # note\nb:\n- c: d\n  e: [1, 'f', {g: h}]\n-\n  - -1\ni:\n\nj: ~\n",
	"a: one\n  two\n\n  - three\nb:\n  http://c:80/#d\n",
	"a: 'it''s\n  so\n\n  '\n\"b\": \"\\u00e9\\n\\\n  \\ c\"\n",
	"a: |\n\n  b\n   \tc\n\n  # d\n\ne: >-\n  f\n  g\n\n   h\n  i\nj: |+ # note\n  k\n\n",
	"{\n  \"é\": [\"ü\", 1.5, null],\n  \"b\":{}, c: [],\n}\n",
	"- a: |2-\n\n     b\n    c\n- >1\n  d\n e\n",
	"--- {\"a\": 1}\n",
	"- yes\n- 0x1F\n- 100m\n- 2001-01-01\n- --flag=a,b\n- 1_0\n",
}

func TestScannerTakesCommonYAML(t *testing.T) {
	for _, text := range common {
		_, ok := (&converter{file: &file{}, place: inPlace}).scan(part{text: text})
		assert.True(t, ok, "%q", text)
	}
}

// requireAsLibrary compares values, places and faults.
func requireAsLibrary(t *testing.T, text string) {
	t.Helper()
	shared := &file{name: "f"}
	want, wantErr := (&converter{file: shared, place: inPlace}).decode(asYAML(text))
	got, err := (&converter{file: shared, place: inPlace}).parse(text)
	if fmt.Sprint(wantErr) != fmt.Sprint(err) || len(want)+len(got) > 0 && !reflect.DeepEqual(want, got) {
		require.Equal(t, wantErr, err, "%q", text)
		require.Equal(t, want, got, "%q", text)
	}
}

func TestEditedYAMLReadsAsInTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The seed makes it repeatable.
	pieces := []string{
		"", "", " ", "  ", "\n", "\n", "\n  ", "\t", "- ", "-", ": ", ":", "a", "k: ", "#", " #", "'", `"`, `\`, ",", "[", "]", "{", "}",
		"|", ">", "+", "?", "&a ", "*a", "!", "<<", "---", "\n---\n", "...", "%", "é", "1", ".", "\u2028", "\ufeff",
	}
	for range 50_000 {
		text := common[random.IntN(len(common))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(at+random.IntN(3)*random.IntN(3), len(text)):]
		}
		requireAsLibrary(t, strings.ToValidUTF8(text, ""))
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range common {
		f.Add(seed)
		f.Add(seed + "---\na: &a b\nc: *a\n")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text, err := clean([]byte(text)); err == nil {
			requireAsLibrary(t, text)
		}
	})
}
