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
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1200) // The first collection comes at this percentage of 4 MiB.
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
