// Command corbel checks, renders and applies Kubernetes YAML and corbel bundles.
package main

import (
	"github.com/corbel-sdk/corbel/cli"
	_ "github.com/corbel-sdk/corbel/cmd/corbel/internal/heap" // A program that uses cli keeps its own settings.
)

func main() { cli.Main() }
