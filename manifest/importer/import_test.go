package importer_test

import (
	"fmt"
	"go/format"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

func TestAPlatformGetsTypedBlocks(t *testing.T) {
	in := read(t, "testdata/platform")
	before := stored(t, in)
	program, out := imported(t, in, importer.Options{Name: "prod"})
	assertSame(t, in, out, program)
	assert.Equal(t, before, stored(t, in), "the input changed")

	var types []string
	for _, block := range program.Cluster.Blocks {
		types = append(types, fmt.Sprintf("%T", block))
	}
	assert.Subset(t, types, []string{
		"cilium.Install", "istio.Ambient", "traefik.Install", "ebs.Install", "corbel.Release", "cilium.LoadBalancerPool", "cilium.L2Announcement",
		"gateway.Gateway", "gateway.HTTPRoute", "gateway.GRPCRoute", "gateway.TLSRoute", "gateway.TCPRoute", "gateway.UDPRoute",
		"cni.NetworkPolicy", "ebs.Class", "storage.Class", "storage.Claim",
	})
	formatted, err := format.Source(program.Source)
	require.NoError(t, err)
	assert.Equal(t, string(formatted), string(program.Source))
	golden.Match(t, "testdata/platform.golden", string(program.Source))
	golden.Match(t, "testdata/platform-notes.golden", notesOf(program))
}

func TestAwkwardTextStaysText(t *testing.T) {
	in := read(t, "testdata/awkward")
	program, out := imported(t, in, importer.Options{})
	assertSame(t, in, out, program)
	assert.Len(t, out.Releases, 1)
	assert.NotRegexp(t, `[\x00-\x08\x0b-\x1f\x{feff}\x{202e}\x{2028}]`, string(program.Source))
}

func TestTextThatRenderWouldMendIsReported(t *testing.T) {
	in := parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: latin}}")
	in.Objects[0].Object["data"] = map[string]any{"word": "caf\xe9"}
	program, _ := imported(t, in, importer.Options{})
	assert.True(t, utf8.Valid(program.Source))
	assert.Contains(t, notesOf(program), "data.word does not render as the input has it")
}

func TestSecretsStayOutUnlessAsked(t *testing.T) {
	in := read(t, "testdata/flux")
	program, out := imported(t, in, importer.Options{})
	assert.NotContains(t, fmt.Sprintf("%s %#v", program.Source, program.Notes), "hunter")
	assert.Empty(t, out.Releases, "a release that lacks a value would be installed without it")
	assert.Len(t, out.Existing.Releases, 3)
	golden.Match(t, "testdata/flux-notes.golden", notesOf(program))

	program, out = imported(t, in, importer.Options{WithSecrets: true})
	for _, secret := range []string{"hunter-1", "hunter-2", "hunter-3"} {
		assert.Contains(t, string(program.Source), secret)
	}
	assert.Len(t, out.Releases, 2)
}

func TestOrderIsCarriedOverWithoutACycle(t *testing.T) {
	in := read(t, "testdata/ordered")
	program, out := imported(t, in, importer.Options{})
	assertSame(t, in, out, program)
	driver := corbel.Release{Namespace: "kube-system", Name: "csi-driver-nfs"}.Ref()
	for _, name := range []string{"api", "web"} {
		assert.Contains(t, out.Edges, corbel.Edge{First: driver, Then: corbel.Ref{Kind: "ServiceAccount", Namespace: "default", Name: name}, Why: "dependsOn"})
	}
	for _, edge := range out.Edges {
		assert.NotEqual(t, driver, edge.Then)
	}
	assert.Contains(t, notesOf(program), "csi-driver-nfs: it no longer waits for Kustomization flux-system/classes")
	assert.Contains(t, notesOf(program), "ConfigMap default/web: data.host is unknown")
	assert.Contains(t, string(program.Source), "web.${DOMAIN}")
	assert.Contains(t, string(program.Source), "nfs.Class{")
}

func TestTheProgramInstallsWhatAnApplicationSetDid(t *testing.T) {
	_, out := imported(t, read(t, "testdata/generated"), importer.Options{})
	var kinds []string
	for _, object := range out.Objects {
		kinds = append(kinds, object.GetKind())
	}
	assert.Equal(t, []string{"Rollout"}, kinds)
}

func TestWhatKubectlAddsIsDropped(t *testing.T) {
	program, _ := imported(t, parse(t, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default, uid: f00d, resourceVersion: "7", creationTimestamp: "2026-01-01T00:00:00Z"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}`), importer.Options{})
	assert.Len(t, program.Cluster.Blocks, 1)
	assert.Equal(t, 1, program.Typed)
}

func TestMistakes(t *testing.T) {
	_, err := importer.Import(nil, importer.Options{})
	require.ErrorContains(t, err, "manifest.Read")
	_, err = importer.Import(&corbel.Bundle{}, importer.Options{Name: "No Good"})
	require.ErrorContains(t, err, "Name")
	_, err = importer.Import(&corbel.Bundle{}, importer.Options{GatewayClass: "envoy"})
	require.ErrorContains(t, err, "IngressToGateway")
}

func TestTheRarerKindsAreTypedToo(t *testing.T) {
	in := read(t, "testdata/rarer")
	program, out := imported(t, in, importer.Options{})
	assertSame(t, in, out, program)
	assert.Zero(t, program.Raw, notesOf(program))
	assert.NotContains(t, string(program.Source), "role-arn")
	assert.NotContains(t, string(program.Source), "REGISTRY_ONLY")
}
