package vcluster

import (
	"net/netip"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// An Endpoint is the Service in front of the tenant's API server, on port 443.
type Endpoint struct {
	// ServiceType is its type. Empty means ClusterIP.
	ServiceType corev1.ServiceType
	// Annotations are the Service's, as for its load balancer.
	Annotations map[string]string
	// Names are more DNS names and addresses for the server's certificate. It has
	// the Service's own, and those in [Kubeconfig].
	Names []string
}

func (e Endpoint) set(d *draft) {
	at := field.NewPath("Endpoint")
	valid.OneOf(&d.Errors, at.Child("ServiceType"), e.ServiceType, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
	d.Annotations(at.Child("Annotations"), e.Annotations)
	d.Optional("controlPlane.service.spec.type", e.ServiceType)
	d.Optional("controlPlane.service.annotations", e.Annotations)
	for i, name := range e.Names {
		if _, err := netip.ParseAddr(name); err != nil {
			d.Host(at.Child("Names").Index(i), name)
		}
	}
	names := slices.Concat(e.Names, d.tenant.Kubeconfig.hosts())
	slices.Sort(names)
	d.Optional("controlPlane.proxy.extraSANs", slices.Compact(names))
}

// Kubeconfig says what goes into [Tenant.KubeconfigSecret].
type Kubeconfig struct {
	// Server is a URL. Empty means localhost, for a forwarded port.
	Server string
	// Context is the context's name. Empty means vCluster's choice.
	Context string
	// Copies are more Secrets in the tenant's namespace, for clients that reach it another way.
	Copies []KubeconfigCopy
}

// A KubeconfigCopy is a Secret with the kubeconfig under the key "config".
type KubeconfigCopy struct {
	// Secret is its name. It is required.
	Secret string
	// Server is a URL. Empty means the Service, for a controller on the host such as Flux.
	Server string
	// Context is as in [Kubeconfig].
	Context string
}

func (k Kubeconfig) hosts() (hosts []string) {
	for _, c := range append([]KubeconfigCopy{{Server: k.Server}}, k.Copies...) {
		if server, err := url.Parse(c.Server); err == nil && server.Hostname() != "" {
			hosts = append(hosts, server.Hostname())
		}
	}
	return hosts
}

func (k Kubeconfig) set(d *draft) {
	at := field.NewPath("Kubeconfig")
	d.server(at.Child("Server"), k.Server)
	d.Optional("exportKubeConfig.server", k.Server)
	d.Optional("exportKubeConfig.context", k.Context)
	var secrets []map[string]string
	taken := []string{d.tenant.KubeconfigSecret().Name, "vc-config-" + d.tenant.Name, d.tenant.Name + "-certs"}
	for i, c := range k.Copies {
		at := at.Child("Copies").Index(i)
		if d.Name(at.Child("Secret"), c.Secret); slices.Contains(taken, c.Secret) {
			d.Invalid(at.Child("Secret"), c.Secret, "is the name of another of the tenant's Secrets; choose another")
		}
		d.server(at.Child("Server"), c.Server)
		secret := map[string]string{"name": c.Secret, "server": c.Server}
		if c.Server == "" {
			secret["server"] = "https://" + d.tenant.Name + "." + d.tenant.namespace()
		}
		if c.Context != "" {
			secret["context"] = c.Context
		}
		secrets, taken = append(secrets, secret), append(taken, c.Secret)
	}
	d.Optional("exportKubeConfig.additionalSecrets", secrets)
}

func (d *draft) server(at *field.Path, address string) {
	if server, err := url.Parse(address); address != "" && (err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil) {
		d.Invalid(at, field.OmitValueType{}, `write a URL such as "https://team.example.com"`)
	}
}
