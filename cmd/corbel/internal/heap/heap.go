// Package heap puts off the command's first garbage collection until the heap has about 48 MiB.
// Most runs end before then, and nearly all that they allocate at first is still in use.
//
// It is a package that imports little so that it starts before the libraries, which allocate too.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent := debug.SetGCPercent(1200) // The first collection comes at this percentage of 4 MiB.
	// On busy cores the cleanup runs late, and the heap must not grow thirteenfold meanwhile.
	limit := debug.SetMemoryLimit(80 << 20)
	runtime.AddCleanup(new(*int), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
