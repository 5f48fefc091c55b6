package corbel_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
)

func TestEveryProblemComesAtOnce(t *testing.T) {
	c := corbel.Cluster{
		Kubernetes: "latest", Owner: "A",
		Network: corbel.Network{
			Nodes: []netip.Prefix{{}}, Pods: corbel.MustPrefixes("10.0.0.1/8"), APIServer: "https://api:6443", KubeProxy: "ebpf",
		},
		NodePools: []corbel.NodePool{
			{Name: "a", CPUs: -1, Max: -1, Memory: resource.MustParse("-1Gi")},
			{Name: "a", Labels: map[string]string{"bad key": ""}},
		},
		Mirror:  corbel.Mirror{Registry: "https://r.example.com", Server: "files", PullSecrets: []string{"B"}},
		Patches: []corbel.Patch{{}},
		Blocks: []corbel.Block{
			corbel.Release{Name: "db", Chart: "repo/db", Version: "1.x"},
			corbel.Manifest{Name: "crds", Source: corbel.OCI("oci://example.com")},
			requiring("app", queue{}),
		},
	}
	assert.ElementsMatch(t, []string{
		"Cluster|Name", "Cluster|Kubernetes", "Cluster|Owner",
		"Cluster|Network.Nodes[0]", "Cluster|Network.Pods[0]", "Cluster|Network.APIServer", "Cluster|Network.KubeProxy",
		"Cluster|NodePools[0].CPUs", "Cluster|NodePools[0].Max", "Cluster|NodePools[0].Memory",
		"Cluster|NodePools[1].Name", "Cluster|NodePools[1].Labels[bad key]",
		"Cluster|Mirror.Registry", "Cluster|Mirror.Server", "Cluster|Mirror.PullSecrets[0]", "Cluster|Patches[0]",
		"corbel.Release db|Namespace", "corbel.Release db|Chart", "corbel.Release db|Version", "corbel.Release db|Source",
		"corbel.Manifest crds|Version", "corbel.Manifest crds|Source",
		"app|",
	}, placesOf(t, c))
}

func TestABlocksErrorsAreTakenApart(t *testing.T) {
	fieldErrors := field.ErrorList{field.Required(field.NewPath("Size"), "give one"), field.Required(field.NewPath("Zones").Index(1), "")}
	problems := problemsOf(t, clusterOf(rendering("mine", func(*corbel.Scope) error {
		return errors.Join(fieldErrors.ToAggregate(), fmt.Errorf("open it: %w", fs.ErrNotExist), fieldErrors[0])
	})))
	require.EqualError(t, problems, "mine: Size: Required value: give one\nmine: Zones[1]: Required value\nmine: open it: file does not exist")
	require.ErrorIs(t, problems, fs.ErrNotExist)
	require.ErrorIs(t, problems, fieldErrors[1])
}

func TestOddInputIsAnErrorAndNoPanic(t *testing.T) {
	cyclic := corbel.Values{}
	cyclic["self"] = cyclic
	withSource := func(source corbel.Source) corbel.Release {
		r := release(nil)
		r.Source = source
		return r
	}
	tests := map[string]struct {
		block corbel.Block
		want  string
	}{
		"nil block":            {nil, "Blocks[0]: Required value"},
		"nil pointer":          {(*corbel.Release)(nil), "Blocks[0]: Required value"},
		"empty wrappers":       {&corbel.External{Block: &corbel.WithNeeds{}}, "Blocks[0]: Required value"},
		"nested empty wrapper": {rendering("a", corbel.External{}.Render), "wraps a nil block"},
		"nil need":             {requiring("a", nil), "declares a nil need"},
		"nil pointer need":     {requiring("a", (*queue)(nil)), "declares a nil need"},
		"nil offer":            {providing("a", (*queue)(nil)), "declares a nil need"},
		"nil object":           {corbel.Objects{nil}, "[0]: the object is nil"},
		"nil typed object":     {corbel.Objects{(*corev1.Pod)(nil)}, "the object is nil"},
		"empty bundle object":  {corbel.Objects{corbel.Object{}}, "the object is nil"},
		"empty unstructured":   {corbel.Objects{&unstructured.Unstructured{}}, "has no apiVersion and kind"},
		"no name":              {corbel.Objects{&corev1.Pod{}}, "metadata.name"},
		"slash in name":        {corbel.Objects{configMap("default", "a/b", nil)}, "metadata.name"},
		"bad namespace":        {corbel.Objects{configMap("My Team", "a", nil)}, "metadata.namespace"},
		"bad apiVersion":       {corbel.YAML{Text: "{apiVersion: a/b/c, kind: K, metadata: {name: a}}"}, "malformed"},
		"YAML of text":         {corbel.YAML{Text: "# one\nhello"}, "Text:2: this is not a Kubernetes object"},
		"broken YAML":          {corbel.YAML{Text: "a: [b"}, "not valid YAML"},
		"channel in values":    {release(corbel.Values{"c": make(chan int)}), "only what JSON can hold"},
		"cycle in values":      {release(cyclic), "only what JSON can hold"},
		"NaN derived":          {installing("a", nil, corbel.Derive("x", math.NaN(), meshCause)), "a: x: "},
		"nil pointer source":   {withSource((*corbel.FS)(nil)), "Source: Required value"},
		"empty FS":             {withSource(corbel.FS{}), "Source.FS: Required value"},
		"empty Dir":            {withSource(corbel.Dir("")), "Source: Required value"},
		"OCI with no scheme":   {withSource(corbel.OCI("example.com/charts")), "starts with oci://"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			assert.ErrorContains(t, problemsOf(t, clusterOf(test.block)), test.want)
		})
	}
	t.Run("nil provided", func(t *testing.T) {
		c := clusterOf(requiring("a", &queue{}))
		c.Provided = []corbel.Need{nil, (*queue)(nil)}
		assert.Equal(t, []string{"Cluster|Provided[0]", "Cluster|Provided[1]", "a|"}, placesOf(t, c))
	})
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	const hidden = "hunter2"
	login := release(nil)
	login.Source = corbel.Repository("https://me:" + hidden + "@charts.example.com")
	env := func(value string) corbel.Values {
		return corbel.Values{"env": []any{corbel.Values{"name": "DB_PASSWORD", "value": value}}}
	}
	tests := map[string]corbel.Cluster{
		"two Secrets":     clusterOf(adding("a", secret(hidden)), adding("b", secret(hidden+"!"))),
		"derived data":    clusterOf(adding("a", secret(hidden), corbel.Derive("stringData.pin", hidden+"!", meshCause))),
		"two releases":    clusterOf(installing("a", corbel.Values{"adminPassword": hidden}), installing("b", corbel.Values{"adminPassword": hidden + "!"})),
		"variables":       clusterOf(installing("a", env(hidden)), installing("b", env(hidden+"!"))),
		"source":          clusterOf(login),
		"mirror registry": {Name: "a", Mirror: corbel.Mirror{Registry: "me:" + hidden + "@r.example.com"}},
		"mirror server":   {Name: "a", Mirror: corbel.Mirror{Server: "https://me:" + hidden + "%@r.example.com"}},
		"patch": {
			Name:    "a",
			Blocks:  []corbel.Block{adding("a", secret(hidden), corbel.Derive("stringData.pin", hidden, meshCause))},
			Patches: []corbel.Patch{corbel.Edit("", func(s *corev1.Secret) { s.StringData["pin"] += "!" })},
		},
	}
	for name, c := range tests {
		t.Run(name, func(t *testing.T) { assert.NotContains(t, problemsOf(t, c).Error(), hidden) })
	}
	t.Run("derivations", func(t *testing.T) {
		b := render(t, clusterOf(installing("a", nil, corbel.Derive("auth.token", hidden, meshCause))))
		assert.Equal(t, "(hidden)", b.Derivations[0].Value)
		assert.Equal(t, corbel.Values{"auth": map[string]any{"token": hidden}}, b.Releases[0].Values)
	})
}
