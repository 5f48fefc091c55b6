package vcluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/need"
)

// GatewayAPI copies the tenant's HTTPRoutes to the host, with their references
// renamed. It needs no licence, and Gateway API 1.5 on the host. GRPCRoute,
// TCPRoute and UDPRoute go only as [Sync.CustomResources].
type GatewayAPI struct {
	// Gateways lets the tenant make its own, of the host's classes. It or Imports is required.
	Gateways bool
	// Imports are Gateways of the host that the tenant's routes may attach to.
	Imports []ImportedGateway
	// TLSRoutes and BackendTLSPolicies copy those kinds too.
	TLSRoutes, BackendTLSPolicies bool
}

// An ImportedGateway is one of the host's, which the tenant can read. If it is a
// block of the same cluster, its listeners admit the tenant's namespace, and
// [Closed] lets its proxies in where it can tell which pods they are.
type ImportedGateway struct {
	// Gateway, with its namespace, is required. A name that is nearly that of one of the cluster's
	// Gateways is taken for a slip, unless a block has it too, as inside corbel.External.
	Gateway gateway.Parent
	// Into is its namespace in the tenant. Empty means the same as on the host.
	Into string
	// Hosts are the names that the tenant's routes may claim, such as
	// "*.team.example.com". Empty means any. No two tenants may claim one host of a
	// Gateway, so each lists its own on one that they share.
	Hosts []string
}

func (g *GatewayAPI) set(d *draft) {
	if g == nil {
		return
	}
	const key corbel.Path = "sync.toHost.gatewayApi"
	at := field.NewPath("GatewayAPI")
	if minor := version.Minor(d.tenant.Version); minor != "" && !version.AtLeast(minor, "0.35") {
		d.Invalid(at, field.OmitValueType{}, "came in vCluster 0.35; raise Version, or use Sync.CustomResources")
	}
	if !g.Gateways && len(g.Imports) == 0 {
		d.Required(at.Child("Gateways"), "its routes have nothing to attach to; set this, or list Imports")
	}
	d.Set(key+".httpRoutes.enabled", true)
	d.Optional(key+".gateways.enabled", g.Gateways)
	d.Optional(key+".tlsRoutes.enabled", g.TLSRoutes)
	d.Optional(key+".backendTLSPolicies.enabled", g.BackendTLSPolicies)
	d.Optional("sync.fromHost.gatewayClasses.enabled", g.Gateways)
	if len(g.Imports) > 0 {
		g.setImports(d, at.Child("Imports"))
	}
}

func (g *GatewayAPI) setImports(d *draft, at *field.Path) {
	const key corbel.Path = "sync.fromHost.gateways"
	// The host's listeners choose among the host's namespaces, which mean nothing in the tenant.
	everyNamespace := tree.Map{"from": "All"}
	byName, targets := map[string]string{}, map[string]bool{}
	var overrides []tree.Map
	for i, imported := range g.Imports {
		at, into := at.Index(i), cmp.Or(imported.Into, imported.Gateway.Namespace)
		d.Label(at.Child("Gateway", "Namespace"), imported.Gateway.Namespace)
		d.Name(at.Child("Gateway", "Name"), imported.Gateway.Name)
		if p := imported.Gateway; cmp.Or(p.Kind, gateway.KindGateway) != gateway.KindGateway || p.Listener != "" || p.Port != 0 {
			d.Invalid(at.Child("Gateway"), p.Name, "vCluster imports only a whole Gateway; remove Kind, Listener and Port")
		}
		d.OptionalLabel(at.Child("Into"), imported.Into)
		source, target := imported.source(), into+"/"+imported.Gateway.Name
		switch {
		case slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", d.tenant.namespace()}, into):
			d.Invalid(at.Child("Into"), into, "vCluster reserves that namespace; name another")
		case byName[source] != "":
			d.Invalid(at.Child("Gateway"), imported.Gateway.Name, "is imported twice; remove one")
		case targets[target]:
			d.Invalid(at.Child("Into"), into, "has a Gateway of that name already; name another namespace")
		}
		byName[source], targets[target] = target, true
		for j, host := range imported.Hosts {
			d.Host(at.Child("Hosts").Index(j), host)
		}
		if len(imported.Hosts) > 0 {
			overrides = append(overrides, tree.Map{
				"hostNamespace": imported.Gateway.Namespace, "name": imported.Gateway.Name, "allowedHostnames": imported.Hosts, "virtualNamespacePolicy": everyNamespace,
			})
		}
	}
	d.Set(key+".enabled", true)
	d.Set(key+".mappings.byName", byName)
	d.Set(key+".allowedRoutes.defaultVirtualNamespacePolicy", everyNamespace)
	d.Optional(key+".allowedRoutes.overrides", overrides)
}

func (g *GatewayAPI) declare(d *corbel.Declaration, t Tenant) {
	if g == nil {
		return
	}
	d.RequireOr(need.GatewayAPI{Version: "1.5"}, gateway.CRDs{Version: "1.6.3"})
	if g.Gateways {
		d.Require(need.GatewayClass{})
	}
	// These stand for the routes that the control plane will make.
	for _, imported := range g.Imports {
		d.Want(claim{imported})
		parents := []gateway.Parent{imported.Gateway}
		gateway.HTTPRoute{Name: t.Name, Namespace: t.namespace(), Parents: parents, Hosts: imported.Hosts}.Declare(d)
		if g.TLSRoutes {
			gateway.TLSRoute{Name: t.Name, Namespace: t.namespace(), Parents: parents, Hosts: imported.Hosts}.Declare(d)
		}
	}
}
