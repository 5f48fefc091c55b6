package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/sveltostest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestEachSpokeGetsItsFoldersAndItsVersions(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, hub()))
	profiles := sveltostest.Profiles(t, blocktest.Render(t, hub()))
	assert.Len(t, profiles, 6)

	var paths []string
	versions, owners := map[string]string{}, map[string]int{}
	for _, profile := range profiles {
		made := ruletest.Read(t, profile)
		assert.Empty(t, check.Run(made, check.Options{}).AtLeast(check.Warning))
		for _, object := range append(made.Objects, made.Existing.Objects...) {
			if owners[object.Ref().String()]++; object.GetKind() == "Kustomization" {
				paths = append(paths, tree.As[string](object.Object, "spec", "path"))
			}
		}
		for _, release := range made.Releases {
			versions[release.Origin.Carrier.Name+" as "+release.Name] = release.Version
		}
	}
	assert.ElementsMatch(t, []string{
		"./clusters/production/tenants", "./clusters/production/infra-controllers", "./clusters/production/apps",
		"./clusters/staging/tenants", "./clusters/staging/infra-controllers", "./clusters/staging/apps",
	}, paths)
	assert.Equal(t, map[string]string{
		"cert-manager-production as cert-manager": "v1.18.6", "kyverno-production as kyverno": "3.6.3",
		"cert-manager-staging as cert-manager": "v1.19.4", "kyverno-staging as kyverno": "3.7.1",
	}, versions)
	for object, count := range owners {
		assert.Equal(t, 1, count, "two profiles would contend for %s", object)
	}
}
