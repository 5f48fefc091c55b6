package vcluster

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Sync says what is copied between a tenant and its host. Zero is the chart's choice.
type Sync struct {
	// ToHost switches kinds of the tenant's on or off.
	ToHost map[TenantKind]bool
	// FromHost switches on or off the host's kinds that the tenant can read.
	FromHost map[HostKind]bool
	// CustomResources are namespaced kinds to copy to the host, which must have
	// their CRDs. A key is such as "certificates.cert-manager.io". They need the [Free] plan.
	CustomResources map[string]Patches
	// Namespaces maps the tenant's namespaces, or patterns with one "*", to their own
	// on the host. It needs the [Free] plan and, as no policy or pool follows the
	// pods there, [Open]. It cannot change on a running tenant.
	Namespaces map[string]string
}

// A TenantKind is a kind of object that can be copied to the host.
type TenantKind string

// These are on unless switched off.
const (
	Pods                   TenantKind = "pods"
	Services               TenantKind = "services"
	Endpoints              TenantKind = "endpoints"
	ConfigMaps             TenantKind = "configMaps"
	Secrets                TenantKind = "secrets"
	PersistentVolumeClaims TenantKind = "persistentVolumeClaims"
)

// These are off unless switched on.
const (
	Ingresses            TenantKind = "ingresses"
	ServiceAccounts      TenantKind = "serviceAccounts"
	PodDisruptionBudgets TenantKind = "podDisruptionBudgets"
	// NetworkPolicies add to the host's, so with them a tenant can open its own [Isolation].
	NetworkPolicies TenantKind = "networkPolicies"
)

// A HostKind is a kind of the host's objects that a tenant can be shown.
type HostKind string

// These are off unless switched on.
const (
	Nodes          HostKind = "nodes"
	StorageClasses HostKind = "storageClasses"
	IngressClasses HostKind = "ingressClasses"
)

var customResource = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+){2,}(/v\w+)?$`)

func (s Sync) set(d *draft) {
	at := field.NewPath("Sync")
	for _, kind := range tree.Keys(s.ToHost) {
		valid.RequiredOneOf(&d.Errors, at.Child("ToHost").Key(string(kind)), kind,
			Pods, Services, Endpoints, ConfigMaps, Secrets, PersistentVolumeClaims, Ingresses, ServiceAccounts, PodDisruptionBudgets, NetworkPolicies)
		d.Set(corbel.Path(tree.Join("sync", "toHost", string(kind), "enabled")), s.ToHost[kind])
	}
	for _, kind := range tree.Keys(s.FromHost) {
		valid.RequiredOneOf(&d.Errors, at.Child("FromHost").Key(string(kind)), kind, Nodes, StorageClasses, IngressClasses)
		d.Set(corbel.Path(tree.Join("sync", "fromHost", string(kind), "enabled")), s.FromHost[kind])
	}
	if len(s.CustomResources) > 0 {
		d.needs(Free, at.Child("CustomResources"))
	}
	resources := tree.Map{}
	for _, name := range tree.Keys(s.CustomResources) {
		at := at.Child("CustomResources").Key(name)
		if !customResource.MatchString(name) {
			d.Invalid(at, name, `write the CRD's name, such as "certificates.cert-manager.io"`)
		}
		resource := tree.Map{"enabled": true}
		if patches := s.CustomResources[name].build(d, at); len(patches) > 0 {
			resource["patches"] = patches
		}
		resources[name] = resource
	}
	if len(resources) > 0 {
		d.Set("sync.toHost.customResources", resources)
	}
	s.setNamespaces(d, at.Child("Namespaces"))
}

func (s Sync) setNamespaces(d *draft, at *field.Path) {
	if len(s.Namespaces) == 0 {
		return
	}
	d.needs(Free, at)
	if _, open := d.tenant.isolation().(Open); !open || d.tenant.hasPools() {
		d.Invalid(at, field.OmitValueType{}, "puts pods outside the tenant's namespace, and so outside its policy and its pools; set Isolation to Open{} and leave out Addresses")
	}
	for _, name := range tree.Keys(s.Namespaces) {
		if stars := strings.Count(name, "*"); name == "" || s.Namespaces[name] == "" || stars > 1 || stars != strings.Count(s.Namespaces[name], "*") {
			d.Invalid(at.Key(name), s.Namespaces[name], `map a name to a name, or a pattern with one "*" to another`)
		}
	}
	d.Set("sync.toHost.namespaces.enabled", true)
	d.Set("sync.toHost.namespaces.mappings.byName", s.Namespaces)
}
