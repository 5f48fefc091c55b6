package yamldoc_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func one(t *testing.T, text string) yamldoc.Document {
	t.Helper()
	documents, err := yamldoc.Parse("f", []byte(text))
	require.NoError(t, err, "%q", text)
	require.Len(t, documents, 1)
	return documents[0]
}

// asKubectl reads YAML with the library that kubectl and Helm use.
func asKubectl(t *testing.T, text string) any {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, "%q", text)
	value, err := tree.From(json.RawMessage(data))
	require.NoError(t, err)
	return value
}

func TestReadsAsKubectlDoes(t *testing.T) {
	for _, value := range []string{
		"yes", "Off", "y", `"yes"`, "!!str on", "true", "~", "", "0644", "0o17", "08", "0x1F", "0b11", "1_000", "1e3", "1.0", "1.20", ".5", "+1", "-0",
		"9223372036854775807", "18446744073709551615", "1:30", "2001-01-01", "2001-01-01T00:00:00Z", "!!binary aGk=", "!!float 1", "=", "|-\n  yes", ">\n  a\n  b",
		"{on: 1, N: 2, 'off': 3}", "{True: a}", "{0x10: a, 1.50: b, 80: c}", "[&a {b: 1}, *a]", "[&a {b: 1, c: 1}, {<<: *a, c: 2}]",
		"[&a {b: 1}, &c {b: 2, d: 2}, {<<: [*a, *c]}]", "[&k key, {*k : 1}]", `{"<<": 1}`,
	} {
		text := "a: " + value + "\n"
		assert.Equal(t, asKubectl(t, text), one(t, text).Value, "%q", text)
	}
}

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEncodingsKeepValuesAndLines(t *testing.T) {
	const text = "a: 1\nb: \"é/😀\"\n"
	for name, encoded := range map[string]string{
		"BOM":               "\ufeff" + text,
		"CRLF":              strings.ReplaceAll(text, "\n", "\r\n") + "\x1a",
		"CR":                strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16LE":          encodeUTF16("\ufeff"+text, binary.LittleEndian),
		"UTF-16BE":          encodeUTF16("\ufeff"+text, binary.BigEndian),
		"UTF-16LE, no mark": encodeUTF16(text, binary.LittleEndian),
		"UTF-16BE, no mark": encodeUTF16(text, binary.BigEndian),
		"JSON":              "{\"a\":1,\n\t\"b\":\t\"\\u00e9\\/\\ud83d\\ude00\"}",
	} {
		t.Run(name, func(t *testing.T) {
			document := one(t, encoded)
			assert.Equal(t, tree.Map{"a": int64(1), "b": "é/😀"}, document.Value)
			assert.Equal(t, 2, document.Locate("b").Line)
		})
	}
}

func TestJSONReadsAsEncodingJSONDoes(t *testing.T) {
	for _, text := range []string{`{"a":"\\/\\ud83d"}`, "{\"a\":\"\x7f \u0085 \u009f \u2028 \ufffe\"}", `{"a":"\ud83d"}`, `[-0, 1E2, "yes"]`} {
		want, err := tree.From(json.RawMessage(text))
		require.NoError(t, err)
		assert.Equal(t, want, one(t, text).Value, "%q", text)
	}
}

func TestStreams(t *testing.T) {
	for _, text := range []string{"{\"a\":1}\n\n{\"a\":2}", "a: 1\n\ufeff---\na: 2\n---\n# nothing\n---\n"} {
		documents, err := yamldoc.Parse("f", []byte(text))
		require.NoError(t, err)
		require.Len(t, documents, 2)
		assert.Equal(t, 3, documents[1].Locate("a").Line)
	}
}

func TestMergedFieldIsPlacedWhereItIsWritten(t *testing.T) {
	document := one(t, "base: &base\n  a: 1\nuse:\n  <<: *base\n  b: 2\n")
	assert.Equal(t, yamldoc.Position{File: "f", Line: 2, Column: 3, Text: "  a: 1"}, document.Locate("use.a"))
	assert.Equal(t, 5, document.Locate("use.b").Line)
}

func TestFaultsAndLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	large := strings.Repeat("x", 1<<16)
	for want, text := range map[string]string{
		"f:2: not valid YAML: indented with a tab":                              "a:\n\tb: 1\n",
		"f:3: not valid YAML: did not find expected ',' or ']'":                 "a: 1\nb: 2\nc: [x}\n",
		"f:1: a key is a map":                                                   "a: {{ .Values.a }}\n",
		"f:2: not valid YAML: did not find expected key; if this is a template": "a: 1\nb: {{ if .A }}x{{ end }}\n",
		`f:2: key "a" is also on line 1`:                                        "a: 1\na: 2\n",
		`f:2: key "true" is also on line 1`:                                     "on: 1\nyes: 2\n",
		"f:1: JSON has no number .inf":                                          "a: .inf",
		"f:1: not a valid !!int":                                                "a: !!int x",
		"<< can only merge maps":                                                "<<: 1",
		"f: not UTF-8":                                                          "a: \x00\x00",
		"nested more than 200":                                                  strings.Repeat("[", 202) + strings.Repeat("]", 202),
		"alias that refers to itself":                                           "a: &a [*a]",
		"more than 200000 values":                                               bomb,
		"more than 32 MiB of text":                                              "a: &a " + large + "\nb: [" + strings.Repeat("*a,", 1025) + "]",
		"32 MiB of text; use fewer":                                             "a: &a " + large + "\nb: [" + strings.Repeat("{*a : 1},", 1025) + "]",
		"f:2: more than 1000000 keys and items":                                 "a:\n  [" + strings.Repeat("1,", yamldoc.MaxValues),
		"f:100001: more than 100000 documents":                                  strings.Repeat("---\n", yamldoc.MaxDocuments+1),
		"more than 100000 documents; split":                                     "{}" + strings.Repeat(" 1", 2*yamldoc.MaxDocuments),
		"f:2: nested more than 200":                                             "a:\n  b: " + strings.Repeat("[", 20_000),
		"f: larger than 32 MiB":                                                 strings.Repeat(" ", yamldoc.MaxBytes+1),
	} {
		_, err := yamldoc.Parse("f", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestLinesAreFoundAmongLongOnes(t *testing.T) {
	var text strings.Builder
	lines := make([]string, 400)
	for i := range lines {
		lines[i] = fmt.Sprintf("k%d: %s", i, strings.Repeat("x", i*i%2500))
		text.WriteString(lines[i] + "\n")
	}
	document := one(t, text.String())
	for i, line := range lines {
		if len(line) > 2048 {
			line = ""
		}
		assert.Equal(t, yamldoc.Position{File: "f", Line: i + 1, Column: 1, Text: line}, document.Locate(fmt.Sprint("k", i)))
	}
}
