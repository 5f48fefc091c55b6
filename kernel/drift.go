package kernel

import (
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/corbel-sdk/corbel/internal/counters"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Drift is a setting that a node does not have.
type Drift struct {
	Setting
	// Found is the node's value. It is "not loaded" for a module, and empty if there is nothing to read.
	Found string `json:"found,omitempty"`
}

var chosen = regexp.MustCompile(`\[(\w+)\]`)

func drift(root fs.FS, expected []Setting) (drifts []Drift) {
	read := func(name string) string {
		text, _ := counters.Text(root, name)
		return sysctl.Tidy(text)
	}
	for _, s := range expected {
		found, holds := "", true
		switch s.Place {
		case NodeSysctl:
			found = read("proc/sys/" + sysctl.Path(s.Name))
			holds = found == sysctl.Of(s.Name).Printed(s.Value)
		case Sysfs:
			found = read("sys/" + s.Name)
			if choice := chosen.FindStringSubmatch(found); choice != nil {
				found = choice[1]
			}
			holds = found == s.Value
		case Module:
			if holds = hasModule(root, strings.ReplaceAll(s.Name, "-", "_")); exists(root, "proc/modules") {
				found = "not loaded"
			}
		case KubeProxy:
			found, holds = ofKubeProxy(s, read)
		}
		if !holds {
			drifts = append(drifts, Drift{s, found})
		}
	}
	return drifts
}

// hasModule also finds one that is built in, if it has a parameter or the kernel's list is there.
func hasModule(root fs.FS, name string) bool {
	loaded, _ := counters.Text(root, "proc/modules")
	release, _ := counters.Text(root, "proc/sys/kernel/osrelease")
	builtIn, _ := counters.Text(root, "lib/modules/"+release+"/modules.builtin")
	return strings.Contains("\n"+loaded, "\n"+name+" ") || exists(root, "sys/module/"+name) ||
		strings.Contains(strings.ReplaceAll(builtIn, "-", "_"), "/"+name+".ko")
}

// ofKubeProxy judges those of its settings that end up in a sysctl.
func ofKubeProxy(s Setting, read func(string) string) (found string, holds bool) {
	for _, name := range tree.Keys(sysctl.OfKubeProxy) {
		if s.Name != "conntrack."+sysctl.OfKubeProxy[name] {
			continue
		}
		found = read("proc/sys/" + sysctl.Path(name))
		if name == sysctl.Conntrack {
			return found, sysctl.Number(found) >= sysctl.Number(s.Value)
		}
		timeout, _ := time.ParseDuration(s.Value)
		return found, timeout == 0 || sysctl.Number(found) == int64(timeout.Seconds())
	}
	return "", true
}
