package atomicfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/atomicfile"
)

func TestWriteReplacesOrLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "new", "a")
	require.NoError(t, atomicfile.Write(name, []byte("first, longer"), 0o600))
	require.NoError(t, atomicfile.Write(name, []byte("second"), 0o644))
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, "second", string(text))
	info, err := os.Stat(name)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o644), info.Mode())

	require.Error(t, atomicfile.Write(filepath.Dir(name), nil, 0o644), "a folder is in the way")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestCreateNeverReplaces(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "a")
	require.NoError(t, atomicfile.Create(name, []byte("first"), 0o600))
	require.ErrorIs(t, atomicfile.Create(name, []byte("second"), 0o600), fs.ErrExist)
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, "first", string(text))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
