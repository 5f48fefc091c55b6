package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/manifest"
)

func nodeFilePath(out string, f corbel.NodeFile) string {
	return filepath.Join(out, format.NodeFilePath(f.Pool, f.Path))
}

// writeNodeFiles comes before the bundle is replaced, since the old one says which files are stale.
func (s *session) writeNodeFiles(out string, files []corbel.NodeFile) error {
	for _, f := range files {
		if err := atomicfile.Write(nodeFilePath(out, f), []byte(f.Content), cmp.Or(f.Mode, 0o644)); err != nil {
			return err
		}
		s.progress.line("wrote " + safe(nodeFilePath(out, f)))
	}
	earlier, _ := manifest.Read(filepath.Join(out, format.BundleFile)) // With none, nothing is stale.
	for _, old := range earlier.NodeFiles {
		if old.Validate() != nil || slices.ContainsFunc(files, func(f corbel.NodeFile) bool { return f.Ref() == old.Ref() }) {
			continue
		}
		path := nodeFilePath(out, old)
		switch content, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case string(content) != old.Content:
			s.progress.line("kept " + safe(path) + ", which the bundle no longer has, as it has been edited")
		default:
			if err := os.Remove(path); err != nil {
				return err
			}
			s.progress.line("removed " + safe(path))
		}
	}
	return nil
}
