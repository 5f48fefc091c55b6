package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
	inventory "sigs.k8s.io/cluster-inventory-api/pkg/access"
)

const skipVerify = "insecure-skip-tls-verify"

// Config builds the config of the cluster that a profile describes. It runs
// nothing, and the config shares nothing with the profile or the providers.
func (p Providers) Config(profile *v1alpha2.ClusterProfile) (*rest.Config, error) {
	if profile == nil {
		return nil, errors.New("the ClusterProfile is nil")
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	place := "ClusterProfile " + profile.Name
	if profile.Namespace != "" {
		place = fmt.Sprintf("ClusterProfile %s/%s", profile.Namespace, profile.Name)
	}
	var offered []string
	for _, offer := range profile.Status.AccessProviders {
		offered = append(offered, offer.Name)
	}
	if len(offered) == 0 {
		return nil, fmt.Errorf("%s: status.accessProviders is empty; have its cluster manager fill it, since the older credentialProviders is not read", place)
	}
	for _, provider := range p {
		if i := slices.Index(offered, provider.Name); i >= 0 {
			config, err := provider.config(profile.Status.AccessProviders[i])
			if err != nil {
				return nil, fmt.Errorf("%s: access provider %q: %w", place, provider.Name, err)
			}
			silence(config, place)
			return config, nil
		}
	}
	return nil, fmt.Errorf("%s: it offers the access providers %q, and those configured are %q; add one of its own to the provider file", place, offered, p.Names())
}

func (p Provider) config(offer v1alpha2.AccessProvider) (*rest.Config, error) {
	if err := p.checkRoute(offer.Cluster); err != nil {
		return nil, err
	}
	plugin := p.Exec.DeepCopy()
	if err := p.extend(plugin, offer.Cluster.Extensions); err != nil {
		return nil, err
	}
	// client-go cleans "./plugin" to "plugin", and would run the one on PATH.
	if filepath.Base(plugin.Command) != plugin.Command {
		var err error
		if plugin.Command, err = filepath.Abs(plugin.Command); err != nil {
			return nil, fmt.Errorf("find %s: %w", p.Exec.Command, err)
		}
	}
	// Upstream's policies write to the provider that all clusters share, so it gets none.
	config, err := inventory.New([]inventory.Provider{{Name: p.Name, ExecConfig: plugin}}).BuildConfigFromCP(
		&v1alpha2.ClusterProfile{Status: v1alpha2.ClusterProfileStatus{AccessProviders: []v1alpha2.AccessProvider{*offer.DeepCopy()}}})
	if err != nil {
		return nil, err
	}
	config.ExecProvider.InstallHint, config.ExecProvider.PluginPolicy = plugin.InstallHint, plugin.PluginPolicy
	if offer.Cluster.ProxyURL == "" {
		config.Proxy = nil // So that HTTPS_PROXY counts, as it does for a kubeconfig.
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return httpsOnly{next} })
	return config, nil
}

// checkRoute refuses a way to the server on which others could read the token.
// It repeats no URL, since one may hold a password.
func (p Provider) checkRoute(cluster v1alpha2.Cluster) error {
	if server, err := url.Parse(cluster.Server); err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil {
		return errors.New("credentials go only to a server written as https://host[:port]; mend cluster.server")
	}
	if cluster.ProxyURL != "" {
		if proxy, err := url.Parse(cluster.ProxyURL); err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return errors.New("the proxy is no http, https or socks5 URL; mend cluster.proxy-url")
		}
	}
	if cluster.InsecureSkipTLSVerify && !p.allows(skipVerify) {
		return fmt.Errorf("with %s anybody on the way could take the credentials; give certificate-authority-data instead, or %s", skipVerify, toAllow(skipVerify))
	}
	return nil
}

// httpsOnly stops a redirect to plain HTTP, to which client-go would add the token again.
type httpsOnly struct{ next http.RoundTripper }

func (h httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" {
		return h.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, errors.New("credentials are not sent over plain HTTP; make the server answer at its https address")
}

// WrappedRoundTripper lets client-go find the connections underneath.
func (h httpsOnly) WrappedRoundTripper() http.RoundTripper { return h.next }
