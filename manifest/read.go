package manifest

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
)

// Read reads files and folders as one bundle. The path "-" is standard input.
// A folder that holds several clusters is an error: see [Reader.ReadClusters].
//
// One broken file hides nothing else: with the error, which names every fault
// by file and line, comes the bundle of all that could be read. Do not apply
// such a bundle.
func Read(paths ...string) (*corbel.Bundle, error) { return Reader{}.Read(paths...) }

// A Reader is [Read] with options.
type Reader struct {
	// Stdin is what the path "-" reads. Nil means os.Stdin.
	Stdin io.Reader
	// PassedOver, if set, is told of each file or folder that adds nothing: a values
	// file, a chart's source, a file that the kustomization beside it leaves out.
	PassedOver func(path string)
	// Exclude are files and folders that are read only if something else leads to them.
	Exclude []string
}

// A Cluster is one of those that a repository holds.
type Cluster struct {
	// Name comes from its folder, its destination or its bundle. It is empty if there is only one.
	Name   string
	Bundle *corbel.Bundle
}

// Read is like the function [Read].
func (r Reader) Read(paths ...string) (*corbel.Bundle, error) {
	clusters, err := r.ReadClusters(paths...)
	if len(clusters) == 1 {
		return clusters[0].Bundle, err
	}
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cluster.Name
	}
	return &corbel.Bundle{}, checkout.Distinct(err,
		fmt.Errorf("%s holds several clusters: %s; name the folder of one, or choose with --cluster", strings.Join(paths, ", "), strings.Join(names, ", ")))
}

// ReadClusters is [Read] for a repository that may hold several clusters. It returns at least one.
//
// Folders are different clusters if they state the same object, if they are in one named clusters,
// environments, envs or overlays, or if they are named for environments. What is outside those is
// in each, unless Flux or Argo CD were followed to what each gets: it is then a cluster named
// "(rest)". A hub's objects and those that it sends elsewhere are set apart too.
func (r Reader) ReadClusters(paths ...string) ([]Cluster, error) {
	read, err := checkout.Read(paths, r.Exclude, cmp.Or[io.Reader](r.Stdin, os.Stdin))
	errs := []error{err}
	var clusters []Cluster
	for _, cluster := range read.Clusters {
		a := assemble(read, cluster.Items)
		clusters, errs = append(clusters, a.byTarget(cluster.Name)...), append(errs, a.errs...)
	}
	if r.PassedOver != nil {
		for _, path := range read.PassedOver {
			r.PassedOver(path)
		}
	}
	return clusters, checkout.Distinct(errs...)
}
