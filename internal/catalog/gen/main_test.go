package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestTablesAreWhatThePinnedChartsGive(t *testing.T) {
	tables, err := generate(t.Context(), "")
	require.NoError(t, err)
	assert.Len(t, tables, 7)
	for name, want := range tables {
		have, err := os.ReadFile(filepath.Join("..", "tables", name))
		require.NoError(t, err)
		assert.Equal(t, want, string(have), "%s is stale; run go generate ./internal/catalog", name)
	}
}

func TestKeysComeFromValuesSchemaAndTemplates(t *testing.T) {
	keys, err := keysOf(map[string][]byte{
		"values.yaml":            []byte("{mode: a, labels: {}, probe: {port: 1}}"),
		"values.schema.json":     []byte(`{"properties":{"mode":{"type":"string","enum":["a","b"]},"size":{"anyOf":[{"type":"integer"},{"type":"null"}]}}}`),
		"charts/db/Chart.yaml":   nil,
		"templates/service.yaml": []byte(`{{ with .Values.tls }}{{ .port }}{{ end }}{{ if hasKey .Values.probe "path" }}{{ toYaml .Values.extra }}{{ end }}`),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"db", "extra", "global", "labels", "mode", "probe", "size", "tls"}, tree.Keys(keys.Children))
	assert.Equal(t, &catalog.Key{Path: "mode", Types: []string{"string"}, Enum: []any{"a", "b"}, Default: "a", HasDefault: true}, keys.Find("mode"))
	assert.Equal(t, []string{"integer", "null"}, keys.Find("size").Types)
	for key, open := range map[string]bool{"db": true, "extra": true, "labels": true, "probe": false, "probe.path": false, "tls": false, "tls.port": true} {
		assert.Equal(t, open, keys.Find(key).Open, key)
	}
}

func TestKeysComeFromTheSchemasDefinitions(t *testing.T) {
	keys, err := keysOf(map[string][]byte{
		"values.yaml": []byte("{}"),
		"values.schema.json": []byte(`{"properties": {"sync": {"$ref": "#/$defs/Sync"}}, "$defs": {"Sync": {"type": "object", "additionalProperties": false,
			"properties": {"on": {"type": "boolean"}, "byName": {"type": "object"}, "inner": {"$ref": "#/$defs/Sync"}}}}}`),
		"templates/config.yaml": []byte(`{{ toYaml .Values.sync }}`),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"boolean"}, keys.Find("sync.on").Types)
	for key, open := range map[string]bool{"sync": false, "sync.on": false, "sync.byName": true, "sync.inner": true} {
		assert.Equal(t, open, keys.Find(key).Open, key)
	}
}
