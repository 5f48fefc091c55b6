// Package format versions everything that corbel stores: bundles, lock files,
// inventories and address plans.
package format

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/corbel-sdk/corbel/internal/tree"
)

const (
	// Group holds corbel's own kinds, and prefixes its labels and annotations.
	Group = "corbel.dev"
	// APIVersion is the version of the formats that this release writes.
	APIVersion = Group + "/v1"
	// LockFile is the name of a vendor folder's index.
	LockFile = "corbel.lock"
	// BundleFile is what render writes in a folder.
	BundleFile = "bundle.yaml"
	// NodesFolder is where it puts the bundle's files for nodes.
	NodesFolder = "nodes"
	// ExportFile lists the files that an export has written in its folder.
	ExportFile = ".corbel-export"
	// ClusterLabel holds a cluster's name, for selectors.
	ClusterLabel = Group + "/cluster"
)

// A Header starts every stored document.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// New returns the header of a document that is written now.
func New(kind string) Header { return Header{APIVersion: APIVersion, Kind: kind} }

// A FieldError is a fault in one field of a document.
type FieldError struct {
	Path string
	Err  error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Decode reads a stored document. It refuses another version, and any field
// that it does not know: to pass over one would lose it.
func Decode(document any, kind string, into any) error {
	version := tree.As[string](document, "apiVersion")
	if !strings.HasPrefix(version, Group+"/") {
		return &FieldError{"apiVersion", fmt.Errorf("this is not corbel's %s, whose apiVersion is %s; check the file's name", kind, APIVersion)}
	}
	if version != APIVersion {
		return &FieldError{"apiVersion", fmt.Errorf("format %q is not %s, which this release reads; upgrade corbel", version, APIVersion)}
	}
	if have := tree.As[string](document, "kind"); have != kind {
		return &FieldError{"kind", fmt.Errorf("the kind is %q, not %s; check the file's name", have, kind)}
	}
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	var field kjson.FieldError
	if err == nil && len(unknown) > 0 && errors.As(unknown[0], &field) {
		return &FieldError{field.FieldPath(), fmt.Errorf("%w in a %s; correct it, or upgrade corbel", field, kind)}
	}
	if err != nil {
		return fmt.Errorf("not a valid %s: %w", kind, err)
	}
	return nil
}

// NodeFilePath is where a node's file goes in a folder. It has "_all" for every node, which no pool can be named.
func NodeFilePath(pool, file string) string {
	return path.Join(NodesFolder, cmp.Or(pool, "_all"), file)
}

// ChartVersion is the annotation that says which version of a chart a
// HelmChartConfig is for, as the distribution chooses it out of sight.
const ChartVersion = Group + "/chart-version"
