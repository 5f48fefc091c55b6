// Package vcluster says what a release of vCluster's chart runs, from its values.
package vcluster

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A Tenant is one release. Its switches are read with Written, as they are off by
// default in every version.
type Tenant struct {
	chart.Install
	in *rule.Input
}

type tenants []Tenant

// Of returns the input's tenants. It leaves out charts from before 0.20, whose values have another form.
func Of(in *rule.Input) []Tenant {
	return rule.Shared(in, func(in *rule.Input) (found tenants) {
		for _, install := range chart.Of(in, catalog.VCluster) {
			if minor := version.Minor(install.Version); minor == "" || version.AtLeast(minor, "0.20") {
				found = append(found, Tenant{install, in})
			}
		}
		return found
	})
}

// Placed reports whether its name and its namespace are known.
func (t Tenant) Placed() bool { return t.Namespace != "" && !match.IsVariable(t.Namespace+t.Name) }

// PrivateNodes is whether its pods run on machines of its own, and not in the host.
func (t Tenant) PrivateNodes() chart.Value { return t.Written("privateNodes.enabled") }

// EmbeddedDatabase is whether its store is SQLite, as it is if no other is on.
func (t Tenant) EmbeddedDatabase() match.Truth {
	others := []corbel.Path{"etcd.embedded", "etcd.deploy", "etcd.external", "database.external"}
	return match.Some(others, func(store corbel.Path) match.Truth {
		return t.switched("controlPlane.backingStore." + store + ".enabled")
	}).Not()
}

func (t Tenant) switched(key corbel.Path) match.Truth {
	if value := t.Written(key); value.Known {
		return match.If(value.On())
	}
	return match.Maybe(t.AllValues())
}

// AllValues names the fact that is lacking where a Written value is unknown.
func (t Tenant) AllValues() string { return "all the values of " + t.Ref().String() }

// User is the ID that the control plane's container runs as.
func (t Tenant) User() chart.Value {
	const key = "controlPlane.statefulSet.security.containerSecurityContext.runAsUser"
	// 0.37 has no table. Its first candidate kept the default of all before it.
	if minor := version.Minor(t.Version); t.Keys == nil && minor != "" && !version.AtLeast(minor, "0.38") && t.Unset(key) && t.Written(key).Known {
		return t.Written(key).With(int64(0))
	}
	return t.Get(key)
}

// Copies returns the entry of sync.toHost.customResources that is on for a CRD, whose key may end in a version.
func (t Tenant) Copies(crd string) (key corbel.Path, found bool) {
	keys := t.enabledUnder("sync.toHost.customResources")
	if i := slices.IndexFunc(keys, func(e entry) bool { return e.crd == crd }); i >= 0 {
		return keys[i].key, true
	}
	return "", false
}

// Imports reports whether the tenant's routes may attach to a Gateway of the host, and where that is said.
func (t Tenant) Imports(namespace, name string) (rule.Location, bool) {
	mapping := t.Written(corbel.Path(tree.Join("sync", "fromHost", "gateways", "mappings", "byName", namespace+"/"+name)))
	return mapping.At, mapping.Text() != "" && t.Written("sync.fromHost.gateways.enabled").On()
}
