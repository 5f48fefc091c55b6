package corbel_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
)

func TestExternalBlockInstallsNothing(t *testing.T) {
	everything := rendering("all", func(s *corbel.Scope) error {
		assert.True(t, s.External())
		assert.Zero(t, s.Mirror())
		ref := configMapRef("c")
		s.Order(ref, release(nil).Ref(), "")
		s.Retain(ref, "")
		s.Restrict(ref)
		s.Defer(corbel.Deferred{Into: corbel.FieldRef{Of: ref}})
		return errors.Join(
			s.Add(configMap("tools", "c", nil), corbel.Default("data.k", "v", meshCause)),
			s.AddRelease(release(corbel.Values{"a": 1}), corbel.Derive("a", 1, meshCause), corbel.Default("b", 2, meshCause)),
			crds("", "1.0.0").Render(s), nodeFile("", 0, "").Render(s))
	})
	c := clusterOf(corbel.External{Block: everything, ManagedBy: "Flux"})
	c.Mirror.Registry = "r.example.com"
	b := render(t, c)

	require.Len(t, b.Existing.Objects, 1)
	require.Len(t, b.Existing.Releases, 1)
	assert.NotContains(t, b.Existing.Objects[0].Object, "data")
	assert.Equal(t, corbel.Values{"a": int64(1)}, b.Existing.Releases[0].Values)
	assert.Equal(t, &corbel.Bundle{
		Facts: corbel.Facts{Name: "test"}, Owner: "platform", Mirror: c.Mirror, Existing: b.Existing,
		Unknown: []corbel.Unknown{
			{FieldRef: corbel.FieldRef{Of: b.Existing.Objects[0].Ref(), Path: "data.k"}, Why: "set by Flux"},
			{FieldRef: corbel.FieldRef{Of: release(nil).Ref()}, UnlessSet: true, Why: "set by Flux"},
		},
	}, b)
}

func TestExternalBlockReportsWhatItsOwnerMustSet(t *testing.T) {
	db := installing("db", nil, corbel.Derive("a", 1, meshCause), corbel.Computed("b", 2, meshCause), corbel.Computed("c", 3, corbel.Cause{By: "Cluster.Network"}))
	c := clusterOf(corbel.External{Block: db, ManagedBy: "Flux"})
	assert.Equal(t, []string{"db|a", "db|b"}, placesOf(t, c))
	assert.ErrorContains(t, problemsOf(t, c), "mesh needs 1 here (it has to), and this block is external; have Flux set it")
}

func TestExternalBlockMeetsNeedsAndHasItsOwnMet(t *testing.T) {
	broker := corbel.WithNeeds{Block: fallingBack("broker", api{1}, apiAt(1)), Provides: []corbel.Need{queue{}}}
	b := render(t, clusterOf(corbel.External{Block: broker}, requiring("app", queue{})))
	assert.Empty(t, b.Edges)
	assert.Empty(t, b.Objects)
}

func TestExternalInsideABlockEndsWithIt(t *testing.T) {
	b := render(t, clusterOf(rendering("both", func(s *corbel.Scope) error {
		return errors.Join(corbel.External{Block: release(nil)}.Render(s), s.Add(configMap("default", "c", nil)))
	})))
	assert.Len(t, b.Existing.Releases, 1)
	assert.Len(t, b.Objects, 1)
}
