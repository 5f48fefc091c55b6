// Command corbel-eks-auth is a credential plugin for EKS. It needs only the
// cluster's endpoint, which a ClusterProfile has, and no aws command.
package main

import (
	"os"

	"github.com/corbel-sdk/corbel/internal/eksauth"
	"github.com/corbel-sdk/corbel/internal/execplugin"
)

func main() {
	os.Exit(execplugin.Run("corbel-eks-auth", &eksauth.Plugin{}, os.Args[1:], os.Stdout, os.Stderr))
}
