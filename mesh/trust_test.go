package mesh_test

import (
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestRootsBesideAnUnseenSecretMayAllChange(t *testing.T) {
	believing := func(issuer mesh.Issuer) *corbel.Bundle {
		root, err := mesh.NewRoot("root", 0)
		require.NoError(t, err)
		trust := mesh.Trust{Roots: []*x509.Certificate{root.Certificate()}, Issuer: issuer}
		return blocktest.Render(t, corbel.Cluster{}, istio.Sidecars{Version: "1.31.0", Trust: trust})
	}
	refusals := func(issuer mesh.Issuer) []check.Finding {
		return check.Run(believing(issuer), check.Options{Previous: believing(issuer)}).AtLeast(check.Error)
	}
	assert.Empty(t, refusals(mesh.ExistingSecret{}), "the Secret has a root of its own")
	assert.Len(t, refusals(mesh.CertManager{ClusterIssuer: "ca"}), 1)
}
