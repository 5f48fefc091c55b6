package snapshot

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// mostRecord bounds what one of Helm's records may unpack to.
const mostRecord = 64 << 20

var releaseKind = corbel.Release{}.Ref().GroupKind()

// A revision is one numbered state of a release.
type revision struct {
	corbel.Release
	number int
}

// A record is the little that is wanted of what Helm stores. Helm's own reader would keep the chart and the manifest too.
type record struct {
	Name, Namespace string
	Version         int
	Config          tree.Map
	Chart           struct {
		Metadata struct {
			Name, Version, Home string
			Sources             []string
		}
	}
}

// releaseIn reads the Secret or ConfigMap in which Helm keeps a revision.
func releaseIn(holder *unstructured.Unstructured) (item, error) {
	stored, err := unpack(holder)
	if err != nil || stored.Name == "" { // The cause might quote the record.
		return item{}, fmt.Errorf("%s is not a record that Helm wrote", kube.RefOf(holder))
	}
	values, err := tree.MapFrom(stored.Config)
	if err != nil {
		return item{}, fmt.Errorf("%s: %w", kube.RefOf(holder), err)
	}
	chart := stored.Chart.Metadata
	release := corbel.Release{Name: stored.Name, Namespace: cmp.Or(stored.Namespace, holder.GetNamespace()), Chart: chart.Name, Version: chart.Version, Values: values}
	// Helm does not record where a chart came from. Its project's address tells apart charts of one name as well.
	if project := cmp.Or(append(chart.Sources, chart.Home)...); project != "" {
		release.Source = corbel.URL(redact.URLs(project))
	}
	return item{release: &revision{release, stored.Version}, unknown: unknownAt(release.Ref(), masked, redact.Scrub(values, false)...)}, nil
}

func unpack(holder *unstructured.Unstructured) (stored record, err error) {
	var text io.Reader = strings.NewReader(tree.As[string](holder.Object, "data", "release"))
	if holder.GetKind() == gvk.Secret.Kind {
		text = base64.NewDecoder(base64.StdEncoding, text)
	}
	packed := bufio.NewReader(base64.NewDecoder(base64.StdEncoding, text))
	text = packed
	if start, _ := packed.Peek(1); string(start) != "{" { // Early releases of Helm did not compress.
		if text, err = gzip.NewReader(packed); err != nil {
			return stored, err
		}
	}
	err = json.NewDecoder(io.LimitReader(text, mostRecord)).Decode(&stored)
	return stored, err
}
