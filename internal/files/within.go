package files

import "path/filepath"

// Within reports whether a path is a folder, or is inside it.
func Within(path, dir string) bool {
	inside, err := filepath.Rel(RealPath(dir), RealPath(path))
	return err == nil && filepath.IsLocal(inside)
}
