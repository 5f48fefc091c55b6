package eksauth

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"github.com/corbel-sdk/corbel/internal/atomicfile"
)

// A cache is the file of one region's cluster names, by host. It only saves
// calls, so one that cannot be read or written is no error.
type cache string

func cacheOf(dir, region string) cache {
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(user, "corbel", "eks")
	}
	return cache(filepath.Join(dir, region+".json"))
}

func (c cache) read() map[string]string {
	var names map[string]string
	if data, err := os.ReadFile(string(c)); err != nil || json.Unmarshal(data, &names) != nil || names == nil {
		return map[string]string{}
	}
	return names
}

// update keeps the other entries, which may be of other accounts.
func (c cache) update(stale string, found map[string]string) {
	names := c.read()
	delete(names, stale)
	maps.Copy(names, found)
	if data, err := json.Marshal(names); err == nil && c != "" {
		_ = atomicfile.Write(string(c), data, 0o600)
	}
}
