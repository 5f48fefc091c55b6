package istio

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const (
	// readerAccount comes with the base chart, and may only read.
	readerAccount = "istio-reader-service-account"
	readerSecret  = readerAccount + "-istio-remote-secret-token"
)

// addReaderToken has Kubernetes make the token by which the other clusters read this one.
func addReaderToken(s *corbel.Scope, c charts) error {
	if c.base != (corbel.Ref{}) {
		s.Order(c.base, corbel.Ref{Kind: "Secret", Namespace: c.namespace, Name: readerSecret}, "Kubernetes deletes a token whose ServiceAccount is not there")
	}
	return s.Add(&corev1.Secret{
		Type:       corev1.SecretTypeServiceAccountToken,
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: readerSecret, Annotations: map[string]string{corev1.ServiceAccountNameKey: readerAccount}},
	})
}

// addRemoteSecret adds a kubeconfig for a peer, with gaps that apply fills from that peer.
func addRemoteSecret(s *corbel.Scope, c charts, peer Peer) error {
	ref := corbel.Ref{Kind: "Secret", Namespace: c.namespace, Name: "istio-remote-secret-" + peer.Name}
	gap := func(placeholder string, of corbel.Ref, path corbel.Path, decode bool) string {
		s.Defer(corbel.Deferred{
			Into: corbel.FieldRef{Of: ref, Path: corbel.Path(tree.Join("stringData", peer.Name))}, Placeholder: placeholder,
			From: corbel.FieldRef{Of: of, Path: path}, Cluster: peer.Name, Decode: decode,
		})
		return placeholder
	}
	token := corbel.Ref{Kind: "Secret", Namespace: c.namespace, Name: readerSecret}
	server := peer.APIServer
	if endpoints := (corbel.Ref{Group: "discovery.k8s.io", Kind: "EndpointSlice", Namespace: "default", Name: "kubernetes"}); server == "" {
		server = gap("PEER_ADDRESS", endpoints, "endpoints[0].addresses[0]", false) + ":" + gap("PEER_PORT", endpoints, "ports[0].port", false)
	}
	named := func(key string, value tree.Map) []any { return []any{tree.Map{"name": peer.Name, key: value}} }
	var kubeconfig strings.Builder
	err := yamldoc.Encode(&kubeconfig, tree.Map{
		"apiVersion": "v1", "kind": "Config", "current-context": peer.Name,
		"clusters": named("cluster", tree.Map{"server": "https://" + server, "certificate-authority-data": gap("PEER_CA", token, "data[ca.crt]", false)}),
		"users":    named("user", tree.Map{"token": gap("PEER_TOKEN", token, "data.token", true)}),
		"contexts": named("context", tree.Map{"cluster": peer.Name, "user": peer.Name}),
	})
	return cmp.Or(err, s.Add(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name,
			Labels: map[string]string{meshkeys.RemoteCluster: "true"}, Annotations: map[string]string{"networking.istio.io/cluster": peer.Name},
		},
		StringData: map[string]string{peer.Name: kubeconfig.String()},
	}))
}
