package amend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/amend"
)

func TestMinimumImage(t *testing.T) {
	for _, c := range []struct{ running, named, want, refusal string }{
		{running: "registry.k8s.io/coredns/coredns:v1.12.1", want: "registry.k8s.io/coredns/coredns:v1.12.2"},
		{running: "mirror:5000/coredns:1.9.4", want: "mirror:5000/coredns:1.12.2"},
		{running: "coredns:v1.12.2", want: "coredns:v1.12.2"},
		{running: "coredns:v1.13.1-eksbuild.1", named: "other:1.12.3", want: "coredns:v1.13.1-eksbuild.1"},
		{running: "coredns:v1.13.0@sha256:0a", want: "coredns:v1.13.0@sha256:0a"},
		{running: "coredns:latest", named: "other:1", want: "other:1"},
		{running: "coredns:v1.11.4-eksbuild.2", refusal: "is too old"},
		{running: "coredns:v1.11.4@sha256:0a", refusal: "is too old"},
		{running: "coredns@sha256:0a", refusal: "no version that can be told"},
		{running: "mirror:1.2.3/coredns", refusal: "no version that can be told"},
	} {
		a := corbel.Amendment{MinimumImage: &corbel.MinimumImage{Version: "1.12.2", Image: c.named}}
		got, err := amend.Do(a, c.running)
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal, c.running)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
		undone, _ := amend.Undo(a, got, c.running)
		assert.Equal(t, c.running, undone)
		undone, _ = amend.Undo(a, "coredns:v2.0.0", c.running)
		assert.Equal(t, "coredns:v2.0.0", undone, "a later upgrade stays")
	}
}
