// Command corbel-secret-reader is a credential plugin that reads a cluster's
// token, or the user of its kubeconfig, from a Secret on the hub.
package main

import (
	"os"

	"github.com/corbel-sdk/corbel/internal/execplugin"
	"github.com/corbel-sdk/corbel/internal/secretreader"
)

func main() {
	os.Exit(execplugin.Run("corbel-secret-reader", &secretreader.Plugin{}, os.Args[1:], os.Stdout, os.Stderr))
}
