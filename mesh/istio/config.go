package istio

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Config is what holds for the whole mesh.
type Config struct {
	// TrustDomain starts every identity. Empty means "cluster.local".
	TrustDomain string
	// TrustDomainAliases are other domains whose identities count as its own.
	TrustDomainAliases []string
	// MutualTLS is the mode of the whole mesh, as the [PeerAuthentication] "default" in Istio's own
	// namespace. Strict is applied after all else. Empty renders none, and pods then take plain text too.
	MutualTLS MutualTLS
	// AccessLog has every proxy log each request. A [Telemetry] can do so for some.
	AccessLog bool
	// Providers are the services that a [Telemetry] or an [AuthorizationPolicy] can name.
	Providers []Provider
}

// A Provider is a service that proxies report to, or ask.
type Provider struct {
	// Name and Kind are required.
	Name string
	Kind ProviderKind
	// Host is such as "collector.otel.svc.cluster.local". It and Port are required.
	Host string
	Port int32
}

// A ProviderKind is what a [Provider] does, and by which protocol.
type ProviderKind string

// The kinds of provider.
const (
	OpenTelemetryTraces ProviderKind = "opentelemetry"
	OpenTelemetryLogs   ProviderKind = "envoyOtelAls"
	ZipkinTraces        ProviderKind = "zipkin"
	HTTPAuthorizer      ProviderKind = "envoyExtAuthzHttp"
	GRPCAuthorizer      ProviderKind = "envoyExtAuthzGrpc"
)

func (c Config) validate(errs *valid.Errors, at *field.Path) {
	errs.OptionalName(at.Child("TrustDomain"), c.TrustDomain)
	for i, alias := range c.TrustDomainAliases {
		errs.Name(at.Child("TrustDomainAliases").Index(i), alias)
	}
	valid.OneOf(errs, at.Child("MutualTLS"), c.MutualTLS, Strict, Permissive, Disabled)
	for i, p := range c.Providers {
		at := at.Child("Providers").Index(i)
		if errs.Label(at.Child("Name"), p.Name); slices.ContainsFunc(c.Providers[:i], func(other Provider) bool { return other.Name == p.Name }) {
			errs.Invalid(at.Child("Name"), p.Name, "an earlier provider has this name; use another")
		}
		valid.RequiredOneOf(errs, at.Child("Kind"), p.Kind, OpenTelemetryTraces, OpenTelemetryLogs, ZipkinTraces, HTTPAuthorizer, GRPCAuthorizer)
		errs.OneHost(at.Child("Host"), p.Host)
		errs.Port(at.Child("Port"), p.Port)
	}
}

func (c Config) set(v fit.Values) {
	v.Optional("meshConfig.trustDomain", c.TrustDomain)
	v.Optional("meshConfig.trustDomainAliases", c.TrustDomainAliases)
	if c.AccessLog {
		v.Set("meshConfig.accessLogFile", "/dev/stdout")
	}
	var providers []fit.Values
	for _, p := range c.Providers {
		providers = append(providers, fit.Values{"name": p.Name, string(p.Kind): fit.Values{"service": p.Host, "port": p.Port}})
	}
	v.Optional("meshConfig.extensionProviders", providers)
}
