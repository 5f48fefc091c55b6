package redact_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

//nolint:gosec // These are made up, to be masked.
func TestScrub(t *testing.T) {
	const key = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY-----"
	content := tree.Map{
		"pem": key, "packed": base64.StdEncoding.EncodeToString([]byte(key)), "adminPassword": "a", "mountToken": "false",
		"env":    []any{tree.Map{"name": "API_TOKEN", "value": "b"}, tree.Map{"name": "MODE", "value": "fast"}},
		"secret": "a-name", "selector": tree.Map{"token": "ring"},
		"file": "user: me\npassword: c d\nsecret:\n  name: x\n", "json": `{"token": "e", "n": 1}`,
		"url": "postgres://me:f@db", "header": "Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln",
	}
	assert.Equal(t, []string{"adminPassword", "env[0].value", "packed", "pem"}, redact.Scrub(content, true))
	assert.Equal(t, tree.Map{
		"pem": redact.Mask, "packed": redact.Mask, "adminPassword": redact.Mask, "mountToken": "false",
		"env":    []any{tree.Map{"name": "API_TOKEN", "value": redact.Mask}, tree.Map{"name": "MODE", "value": "fast"}},
		"secret": "a-name", "selector": tree.Map{"token": "ring"},
		"file": "user: me\npassword: (hidden)\nsecret:\n  name: x\n", "json": `{"token": "(hidden)", "n": 1}`,
		"url": "postgres://me:(hidden)@db", "header": "Bearer (hidden)",
	}, content)
	assert.Equal(t, []string{"secret"}, redact.Scrub(tree.Map{"secret": "g"}, false))
}

func TestLines(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\nc":             "a\tb\nc",
		"a\r\x1b\u009b\u202e": `a\r\x1b\u009b\u202e`,
		"a\x9b":               "a\ufffd",
		"a\n  ::error::b":     "a\n  \\x3a:error::b",
		"a ##[group]b":        `a ##\x5bgroup]b`,
		"::/0\n::1 is local":  "::/0\n::1 is local",
	} {
		assert.Equal(t, want, redact.Lines(text))
	}
}
