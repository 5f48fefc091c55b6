package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/manifest"
)

// Remember stores the parts of a bundle that a change to it is judged by: its
// facts, its releases of known charts, and its objects' immutable fields, its claims'
// sizes, and the objects that hold addresses.
func (i *Inventory) Remember(b *corbel.Bundle) error {
	b, err := plain.Bundle(b)
	if err != nil {
		return err
	}
	kept := &corbel.Bundle{Facts: b.Facts, Unknown: b.Unknown, Releases: known(b.Releases), Existing: corbel.Existing{Releases: known(b.Existing.Releases)}}
	for _, object := range b.Objects {
		fields := immutable.Fields[object.Ref().GroupKind()]
		if slices.Contains(addressKinds, object.Ref().GroupKind().String()) {
			fields = []immutable.Field{{Path: "spec"}}
		}
		if object.Ref().GroupKind() == volume.ClaimKind {
			fields = append(slices.Clone(fields), immutable.Field{Path: "spec.resources.requests.storage"})
		}
		if fields != nil {
			kept.Objects = append(kept.Objects, project(object, fields))
		}
	}
	var text strings.Builder
	err = manifest.Write(&text, kept)
	i.Previous = text.String()
	return err
}

var addressKinds = []string{
	"CiliumPodIPPool.cilium.io", "CiliumLoadBalancerIPPool.cilium.io",
	"IPPool.projectcalico.org", "IPPool.crd.projectcalico.org", "Installation.operator.tigera.io",
}

func known(releases []corbel.Release) []corbel.Release {
	var kept []corbel.Release
	for _, release := range releases {
		if _, inMemory := release.Source.(corbel.FS); inMemory {
			release.Source = corbel.Dir(release.Source.String())
		}
		if release.Origin = (corbel.Origin{}); catalog.Identify(release) != "" {
			kept = append(kept, release)
		}
	}
	return kept
}

func project(object corbel.Object, fields []immutable.Field) corbel.Object {
	paths := [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}
	for _, field := range fields {
		paths = append(paths, tree.Split(field.Path))
	}
	if object.Ref().GroupKind() == gvk.Secret && (object.GetName() == immutable.CASecret || object.GetName() == immutable.LinkerdIssuer) {
		for _, certificates := range []string{immutable.RootsKey, "ca-cert.pem", "cert-chain.pem", "ca.crt", "tls.crt", "crt.pem"} {
			paths = append(paths, []string{"data", certificates}, []string{"stringData", certificates})
		}
	}
	content := tree.Map{}
	for _, steps := range paths {
		if value, found := tree.Get(object.Object, steps...); found {
			tree.Set(content, steps, value)
		}
	}
	return corbel.Object{Unstructured: &unstructured.Unstructured{Object: content}}
}

// Recall returns what Remember stored, or nil.
func (i *Inventory) Recall() (*corbel.Bundle, error) {
	if i.Previous == "" {
		return nil, nil //nolint:nilnil // A first apply has no previous bundle.
	}
	return manifest.Reader{Stdin: strings.NewReader(i.Previous)}.Read("-")
}
