package files

import (
	"path/filepath"
	"strings"
)

// Within reports whether a path is a folder, or is inside it. Both are as [RealPath] gives them.
func Within(path, dir string) bool {
	rest, has := strings.CutPrefix(path, dir)
	return has && (rest == "" || rest[0] == filepath.Separator || strings.HasSuffix(dir, string(filepath.Separator)))
}
