// Command gen rebuilds the catalog's tables from real charts.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func main() {
	out := flag.String("out", "tables", "the folder to write to")
	vendor := flag.String("vendor", "", "a vendor folder to read every known chart of; by default, the charts pinned in e2e/tools")
	flag.Parse()

	tables, err := generate(context.Background(), *vendor)
	if err != nil {
		log.Fatal(err)
	}
	for name, table := range tables {
		if err := atomicfile.Write(filepath.Join(*out, name), []byte(table), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the tables by file name.
func generate(ctx context.Context, vendor string) (map[string]string, error) {
	store, releases, err := charts(vendor)
	if err != nil {
		return nil, err
	}
	tables := map[string]string{}
	for _, release := range releases {
		known := catalog.Identify(release)
		if known == "" {
			continue
		}
		chart, err := store.Chart(ctx, release)
		if err != nil {
			return nil, err
		}
		keys, err := keysOf(chart.Files())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", known, err)
		}
		table, err := keys.Table()
		if err != nil {
			return nil, err
		}
		header := fmt.Sprintf("# Generated from chart %s %s by go generate. DO NOT EDIT.\n", release.Chart, release.Version)
		tables[fmt.Sprintf("%s-%s.tsv", known, version.Minor(release.Version))] = header + table
	}
	return tables, nil
}

func charts(vendor string) (artifact.Store, []corbel.Release, error) {
	if vendor != "" {
		return artifact.VendoredCharts(vendor)
	}
	cluster := prod.Cluster()
	cluster.Blocks = append(cluster.Blocks, istio.EgressGateway{Name: "istio-egress", Namespace: "egress", Hosts: []string{"example.com"}}) // for its chart
	bundle, err := cluster.Render()
	if err != nil {
		return nil, nil, err
	}
	return upstream.Store{}, bundle.Releases, nil
}
