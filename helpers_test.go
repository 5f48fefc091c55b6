package corbel_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel"
)

// block is a block made of functions.
type block struct {
	name    string
	declare func(*corbel.Declaration)
	render  func(*corbel.Scope) error
}

func (b block) String() string { return b.name }

func (b block) Declare(d *corbel.Declaration) {
	if b.declare != nil {
		b.declare(d)
	}
}

func (b block) Render(s *corbel.Scope) error {
	if b.render == nil {
		return nil
	}
	return b.render(s)
}

func rendering(name string, render func(*corbel.Scope) error) block {
	return block{name: name, render: render}
}

func adding(name string, object runtime.Object, adaptations ...corbel.Adaptation) block {
	return rendering(name, func(s *corbel.Scope) error { return s.Add(object, adaptations...) })
}

func installing(name string, values corbel.Values, adaptations ...corbel.Adaptation) block {
	return rendering(name, func(s *corbel.Scope) error { return s.AddRelease(release(values), adaptations...) })
}

func release(values corbel.Values) corbel.Release {
	return corbel.Release{
		Name: "db", Namespace: "default", Chart: "postgres", Version: "1.2.3",
		Source: corbel.Repository("https://charts.example.com"), Values: values,
	}
}

func configMap(namespace, name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data}
}

func configMapRef(name string) corbel.Ref {
	return corbel.Ref{Kind: "ConfigMap", Namespace: "default", Name: name}
}

func secret(value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "login"}, StringData: map[string]string{"pin": value}}
}

func clusterOf(blocks ...corbel.Block) corbel.Cluster {
	return corbel.Cluster{Name: "test", Blocks: blocks}
}

func render(t *testing.T, c corbel.Cluster) *corbel.Bundle {
	t.Helper()
	b, err := c.Render()
	require.NoError(t, err)
	return b
}

func problemsOf(t *testing.T, c corbel.Cluster) corbel.Problems {
	t.Helper()
	b, err := c.Render()
	var problems corbel.Problems
	require.ErrorAs(t, err, &problems)
	require.Nil(t, b)
	return problems
}

// placesOf lists each problem's block and field.
func placesOf(t *testing.T, c corbel.Cluster) []string {
	t.Helper()
	var places []string
	for _, p := range problemsOf(t, c) {
		places = append(places, p.Block+"|"+string(p.Field))
	}
	return places
}

func orderOf(b *corbel.Bundle) []string {
	var order []string
	for _, edge := range b.Edges {
		order = append(order, edge.First.Name+" < "+edge.Then.Name)
	}
	return order
}

var meshCause = corbel.Cause{By: "mesh", Why: "it has to"}
