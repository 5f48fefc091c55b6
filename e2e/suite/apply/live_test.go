//go:build e2e

package apply_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel/cli"
)

// liveCheck reads the cluster back, with all that kubeadm, the kubelets and the controllers have added.
func liveCheck() features.Feature {
	return features.New("check --live").
		Assess("a working cluster has no error or warning", func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
			t.Helper()
			var output strings.Builder
			status := cli.App{Stdout: &output, Stderr: &output}.Run(ctx, "check", "--live", "--kubeconfig", cfg.KubeconfigFile(), "--fail-on", "warning",
				"--ignore", "kernel/eviction-partial: kind lists only the disk signals")
			t.Log(output.String())
			assert.Zero(t, status)
			assert.NotContains(t, output.String(), "Could not read")
			assert.NotContains(t, output.String(), " 0 releases")
			return ctx
		}).
		Feature()
}
