package access

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// silence gives a config a plugin of its own, which cannot prompt.
func silence(config *rest.Config, owner string) {
	if config.ExecProvider == nil {
		return
	}
	plugin := config.ExecProvider.DeepCopy()
	plugin.InteractiveMode, plugin.StdinUnavailable = clientcmdapi.NeverExecInteractiveMode, true
	// client-go keeps one token, lock and set of connections for all plugins that
	// are configured alike. Naming the owner here keeps each cluster's apart.
	plugin.StdinUnavailableMessage = fmt.Sprintf("nobody can answer for %s at %s", owner, config.Host)
	config.ExecProvider = plugin
}

// signIn runs a config's plugin, whose answer client-go keeps for the clients to
// come. Left to the first request, a plugin that hangs would outlast any context.
func signIn(ctx context.Context, config *rest.Config) error {
	if err := ctx.Err(); err != nil || config.ExecProvider == nil {
		return err
	}
	command := config.ExecProvider.Command
	transport, err := config.TransportConfig()
	if err != nil {
		return fmt.Errorf("plugin %s: %w", command, err)
	}
	if !transport.HasCertCallback() {
		return nil // Other credentials come before the plugin.
	}
	done := make(chan error, 1)
	go func() {
		_, err := transport.TLS.GetCertHolder.GetCert()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return fmt.Errorf("plugin %s has not answered: %w; run it by hand to see what it waits for", command, ctx.Err())
	case err = <-done:
	}
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), "decoding stdout"):
		// The decoder may quote what it was given.
		return fmt.Errorf("plugin %s printed no ExecCredential of %s; make it print that and nothing else", command, config.ExecProvider.APIVersion)
	case strings.Contains(err.Error(), "failed with exit code"):
		return fmt.Errorf("%w; see what it wrote to standard error", err)
	}
	return fmt.Errorf("plugin %s: %w", command, err)
}
