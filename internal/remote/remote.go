// Package remote gives one cluster's controllers a way to read another.
package remote

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Cluster is the one to be read.
type Cluster struct {
	Name string
	// APIServer is a host:port. Empty means that of its own Service "kubernetes".
	APIServer string
	// Token is a ServiceAccount's token Secret there.
	Token corbel.Ref
}

// AddKubeconfig adds a Secret with a kubeconfig under a key. Apply fills its gaps from the other cluster.
func AddKubeconfig(s *corbel.Scope, secret *corev1.Secret, key string, other Cluster) error {
	into := corbel.FieldRef{Of: corbel.Ref{Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name}, Path: corbel.Path(tree.Join("stringData", key))}
	gap := func(placeholder string, of corbel.Ref, path corbel.Path, decode bool) string {
		s.Defer(corbel.Deferred{Into: into, Placeholder: placeholder, From: corbel.FieldRef{Of: of, Path: path}, Cluster: other.Name, Decode: decode})
		return placeholder
	}
	server := other.APIServer
	if endpoints := (corbel.Ref{Group: "discovery.k8s.io", Kind: "EndpointSlice", Namespace: "default", Name: "kubernetes"}); server == "" {
		server = gap("PEER_ADDRESS", endpoints, "endpoints[0].addresses[0]", false) + ":" + gap("PEER_PORT", endpoints, "ports[0].port", false)
	}
	named := func(key string, value tree.Map) []any { return []any{tree.Map{"name": other.Name, key: value}} }
	var kubeconfig strings.Builder
	err := yamldoc.Encode(&kubeconfig, tree.Map{
		"apiVersion": "v1", "kind": "Config", "current-context": other.Name,
		"clusters": named("cluster", tree.Map{"server": "https://" + server, "certificate-authority-data": gap("PEER_CA", other.Token, "data[ca.crt]", false)}),
		"users":    named("user", tree.Map{"token": gap("PEER_TOKEN", other.Token, "data.token", true)}),
		"contexts": named("context", tree.Map{"cluster": other.Name, "user": other.Name}),
	})
	secret.StringData = map[string]string{key: kubeconfig.String()}
	return cmp.Or(err, s.Add(secret))
}
