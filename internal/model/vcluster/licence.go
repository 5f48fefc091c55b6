package vcluster

import (
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Plans are in rising order, and each includes those before it.
var Plans = []string{OpenSource, free, dev, prod, scale}

// OpenSource is the plan of a tenant with no licence.
const OpenSource, free, dev, prod, scale = "open-source", "free", "dev", "prod", "scale"

// PlanKey is where a release may state its plan, which no value of the chart holds.
const PlanKey corbel.Path = "controlPlane.statefulSet.annotations[corbel.dev/vcluster-plan]"

// A Feature is something that takes a licence.
type Feature struct {
	Name, Plan string
	key        corbel.Path
}

// features have the plans that vCluster's documentation gave them in August 2026.
var features = []Feature{
	{"embedded etcd", free, "controlPlane.backingStore.etcd.embedded.enabled"},
	{"embedded CoreDNS", free, "controlPlane.coredns.embedded"},
	{"namespace sync", free, "sync.toHost.namespaces.enabled"},
	{"resolveDNS", free, "networking.resolveDNS"},
	{"private nodes", free, "privateNodes.enabled"},
	{"the sync of resource claims", free, "sync.toHost.resourceClaims.enabled"},
	{"the sync of resource claim templates", free, "sync.toHost.resourceClaimTemplates.enabled"},
	{"the sync of device classes", free, "sync.fromHost.deviceClasses.enabled"},
	{"automatic sleep", dev, "sleep.auto"},
	{"the cert-manager integration", dev, "integrations.certManager.enabled"},
	{"the External Secrets integration", dev, "integrations.externalSecrets.enabled"},
	{"an external database", prod, "controlPlane.backingStore.database.external.enabled"},
	{"the Istio integration", prod, "integrations.istio.enabled"},
	{"scheduled snapshots", prod, "snapshots.auto"},
	{"a database connector", scale, "controlPlane.backingStore.database.external.connector"},
	{"hybrid scheduling", scale, "sync.toHost.pods.hybridScheduling.enabled"},
	{"central admission", scale, "policies.centralAdmission.validatingWebhooks"},
	{"central admission", scale, "policies.centralAdmission.mutatingWebhooks"},
	{"the KubeVirt integration", scale, "integrations.kubeVirt.enabled"},
	{"kube-vip", scale, "controlPlane.advanced.kubeVip.enabled"},
}

// A Use is a feature that is known to be on.
type Use struct {
	Feature
	chart.Value
}

// Licensed returns the features in use that take a licence.
func (t Tenant) Licensed() (uses []Use) {
	all := slices.Clone(features)
	for _, way := range []corbel.Path{"sync.toHost", "sync.fromHost"} {
		if resources := t.enabledUnder(way + ".customResources"); len(resources) > 0 {
			all = append(all, Feature{"the sync of custom resources", free, resources[0].key + ".enabled"})
		}
		for _, kind := range tree.Keys(tree.As[tree.Map](t.Written(way).Value)) {
			if key := child(way, kind); t.Get(key + ".enabled").On() {
				all = append(all, Feature{"a sync patch", free, key + ".patches"})
			}
		}
	}
	for _, feature := range all {
		if value := t.Written(feature.key); value.Known && !value.Off() && !value.Is("[]") && !value.Is("{}") {
			uses = append(uses, Use{feature, value})
		}
	}
	if image := t.Image(); strings.HasSuffix(image.Text(), "-fips") {
		uses = append(uses, Use{Feature{Name: "the FIPS image", Plan: scale}, image})
	}
	return uses
}

// Image is the repository of the control plane's image.
func (t Tenant) Image() chart.Value { return t.Written("controlPlane.statefulSet.image.repository") }

// An entry is one of a map of custom resources.
type entry struct {
	crd string
	key corbel.Path
}

func (t Tenant) enabledUnder(parent corbel.Path) (entries []entry) {
	for _, name := range tree.Keys(tree.As[tree.Map](t.Written(parent).Value)) {
		if key := child(parent, name); t.Written(key + ".enabled").On() {
			crd, _, _ := strings.Cut(name, "/")
			entries = append(entries, entry{crd, key})
		}
	}
	return entries
}

func child(parent corbel.Path, name string) corbel.Path {
	return corbel.Path(tree.Join(tree.Child(tree.Split(parent), name)...))
}
