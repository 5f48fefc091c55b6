package mesh

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/amend"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/corefile"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

const mcsGroup, mcsZone = "multicluster.x-k8s.io", "clusterset.local"

var (
	mcsExportKind = schema.GroupKind{Group: mcsGroup, Kind: "ServiceExport"}
	mcsImportKind = schema.GroupKind{Group: mcsGroup, Kind: "ServiceImport"}
)

func mcsRules() []rule.Rule { return []rule.Rule{mcsDNS, mcsExport} }

var mcsDNS = rule.Rule{
	ID:       "mesh/mcs-dns",
	Severity: rule.Error,
	Doc: `CoreDNS does not answer for ServiceImports, or is told to and cannot.

Its kubernetes plugin needs the zone and the multicluster option. The option needs CoreDNS 1.12.2, the ServiceImport CRD and the
right to list them; without those, CoreDNS does not start or is never ready, and all DNS stops with its next pod.`,
	Run: func(p *rule.Pass) {
		if mcsCiliumHas(p.Input, "clustermesh.mcsapi.corednsAutoConfigure.enabled") {
			return
		}
		var asks []rule.Location // where CoreDNS is told to answer
		for _, a := range p.Amendments() {
			if a.MultiClusterZone != nil {
				asks = append(asks, rule.AtAmendment(a))
			}
		}
		var silent []corbel.Object
		seen := false
		for _, object := range p.Objects(schema.GroupKind{Kind: "ConfigMap"}) {
			text := tree.As[string](object.Object, "data", "Corefile")
			zones := corefile.Zones(text)
			if seen = seen || text != ""; text != "" && zones == nil {
				silent = append(silent, object)
			}
			for _, zone := range zones {
				asks = append(asks, rule.At(object, "data.Corefile"))
				if support, err := corefile.Supports(text, zone); err == nil && support.Option && !support.Zone {
					p.Report(rule.Finding{
						At: rule.At(object, "data.Corefile"), Message: "the multicluster option lists " + zone + ", which is not a zone of the kubernetes plugin",
						Why: "CoreDNS does not start", Fix: "add " + zone + " to the kubernetes line, after the cluster's own zone",
					})
				}
			}
		}
		users := slices.Concat(p.Objects(mcsImportKind), p.Objects(mcsExportKind))
		switch {
		case len(asks) > 0:
			mcsReportImage(p, asks[0])
			mcsReportAccess(p, asks[0])
		case len(users) == 0 || len(chart.Of(p.Input, catalog.Istiod)) > 0: // Istio's proxies may answer for the zone.
		case !seen:
			p.Lacks("CoreDNS's ConfigMap")
		default:
			mcsReportSilent(p, silent, users[0])
		}
	},
}

func mcsCiliumHas(in *rule.Input, key corbel.Path) bool {
	return slices.ContainsFunc(cilium.Of(in), func(c cilium.Install) bool { return !c.OptIn(key).Off() })
}

// mcsElsewhere spots a Corefile that may hand the zone on, by itself or in a file that it imports.
var mcsElsewhere = regexp.MustCompile(`(?m)^\s*import\s|^[^#\n]*\b(forward|rewrite|template)\b[^#\n]*clusterset`)

func mcsReportSilent(p *rule.Pass, configs []corbel.Object, user corbel.Object) {
	for _, object := range configs {
		text := tree.As[string](object.Object, "data", "Corefile")
		if _, err := corefile.Supports(text, mcsZone); errors.Is(err, corefile.ErrElsewhere) || mcsElsewhere.MatchString(text) {
			continue
		}
		finding := rule.Finding{
			At: rule.At(object, "data.Corefile"), Message: "the kubernetes plugin has no multicluster option", Why: "names in " + mcsZone + " do not resolve",
			Fix:     `add the block mcs.CoreDNS; or add ` + mcsZone + ` to the kubernetes line, and "multicluster ` + mcsZone + `" inside its block`,
			Related: []rule.Related{rule.At(user, "").Note("this uses Multi-Cluster Services")},
		}
		if user.Ref().GroupKind() == mcsExportKind { // Only other clusters may call it.
			finding.Severity = rule.Warning
		}
		p.Report(finding)
	}
}

// mcsServers returns the workloads that mount the Corefile.
func mcsServers(in *rule.Input, ask rule.Location) []*workload.Workload {
	config := ask.Ref
	for _, a := range in.Amendments() {
		if a.Ref() == ask.Ref {
			config = a.Of
		}
	}
	return slices.DeleteFunc(slices.Clone(workload.All(in)), func(w *workload.Workload) bool {
		return w.Object.GetKind() == "Pod" || w.Object.GetKind() == "ReplicaSet" || w.Object.GetNamespace() != config.Namespace ||
			!slices.ContainsFunc(podspec.Inputs(w.Object.Unstructured), func(input podspec.Input) bool { return input.Kind == config.Kind && input.Name == config.Name })
	})
}

func mcsReportImage(p *rule.Pass, ask rule.Location) {
	for _, server := range mcsServers(p.Input, ask) {
		if slices.ContainsFunc(p.Amendments(), func(a corbel.Amendment) bool { return a.MinimumImage != nil && a.Of == server.Object.Ref() }) {
			continue
		}
		for _, container := range podspec.Containers(server.Object.Unstructured) {
			image := tree.As[string](container.Fields, "image")
			if have := amend.ImageVersion(image); have != "" && strings.Contains(image, "coredns:") && !version.AtLeast(have, corefile.Since) {
				p.Report(rule.Finding{
					At:      rule.At(server.Object, corbel.Path(tree.Join(tree.Child(container.Steps, "image")...))),
					Message: fmt.Sprintf("CoreDNS %s has no multicluster option", have), Why: "it does not start", Fix: "use " + corefile.Since + " or later",
					Related: []rule.Related{ask.Note("this sets the option")},
				})
			}
		}
	}
}

// mcsReportAccess judges what is absent, so it needs the whole cluster, or CoreDNS's own role.
func mcsReportAccess(p *rule.Pass, ask rule.Location) {
	const why = "CoreDNS is never ready, as it cannot list the imports"
	_, defined := p.Object(corbel.Ref{Group: gvk.CRD.Group, Kind: gvk.CRD.Kind, Name: "serviceimports." + mcsGroup})
	defined = defined || slices.ContainsFunc(p.Manifests(), func(m corbel.Manifest) bool { return m.Name == "mcs-api" })
	unseen := cluster.Unseen(p.Input)
	switch {
	case !p.Complete() || defined || mcsCiliumHas(p.Input, "clustermesh.mcsapi.enabled"):
	case unseen != "":
		p.Lacks(unseen)
	default:
		p.Report(rule.Finding{At: ask, Message: "the cluster has no ServiceImport CRD", Why: why, Fix: "install it first, as the block mcs.CRDs does"})
	}
	var accounts []corbel.Ref
	for _, server := range mcsServers(p.Input, ask) {
		accounts = append(accounts, server.Account())
	}
	granting := map[string]bool{}
	for _, role := range rule.Decoded[rbacv1.ClusterRole](p.Input, schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}) {
		granting[role.Value.Name] = role.Value.AggregationRule != nil || mcsGrants(role.Value.Rules, "list") && mcsGrants(role.Value.Rules, "watch")
	}
	own, hasOwn := p.Object(corbel.Ref{Group: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:coredns"})
	granted := granting["system:coredns"]
	for _, binding := range rule.Decoded[rbacv1.ClusterRoleBinding](p.Input, schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}) {
		grants, known := granting[binding.Value.RoleRef.Name]
		granted = granted || (grants || !known) && slices.ContainsFunc(binding.Value.Subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.GroupKind && grants && strings.HasPrefix(s.Name, "system:serviceaccounts") || s.Kind == rbacv1.ServiceAccountKind &&
				(accounts == nil && grants || slices.Contains(accounts, corbel.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}))
		})
	}
	if granted || !hasOwn {
		return
	}
	finding := rule.Finding{
		At: rule.At(own, "rules"), Message: "CoreDNS has no right to list and watch ServiceImports", Why: why,
		Fix: "add a rule for serviceimports in group " + mcsGroup, Related: []rule.Related{ask.Note("this has it read them")},
	}
	if !p.Complete() || unseen != "" {
		finding.Severity = rule.Warning
	}
	p.Report(finding)
}

func mcsGrants(rules []rbacv1.PolicyRule, verb string) bool {
	has := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, "*")
	}
	return slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool {
		return has(r.APIGroups, mcsGroup) && has(r.Resources, "serviceimports") && has(r.Verbs, verb)
	})
}

var mcsExport = rule.Rule{
	ID:       "mesh/mcs-export",
	Severity: rule.Error,
	Doc: `A ServiceExport leads to no ServiceImport.

It needs a Service of its own name that is no ExternalName, a controller, and its namespace in each cluster that is to import it.
What may be in another bundle is an error only with --complete.`,
	Run: func(p *rule.Pass) {
		exports := p.Objects(mcsExportKind)
		for _, export := range exports {
			mcsReportService(p, export)
			for _, peer := range mcsImporters(p.Input) {
				if lacksNamespace(peer, export.GetNamespace()) {
					p.Report(rule.Finding{
						At: rule.At(export, "metadata.namespace"), Severity: rule.Info, // It may be meant for other clusters.
						Message: fmt.Sprintf("cluster %s has no namespace %s", peer.Facts().Name, export.GetNamespace()),
						Why:     "it gets no import", Fix: "create the namespace there, if its pods call the Service",
					})
				}
			}
		}
		if len(exports) > 0 {
			mcsReportController(p, exports[0])
		}
	},
}

// lacksNamespace reports whether nothing in an input is, or is in, a namespace.
func lacksNamespace(in *rule.Input, name string) bool {
	return name != "" && name != "default" && !strings.HasPrefix(name, "kube-") && !workload.NamespaceOf(in, name).Defined &&
		!slices.ContainsFunc(in.All(), func(o corbel.Object) bool { return o.GetNamespace() == name }) &&
		!slices.ContainsFunc(in.Releases(), func(r corbel.Release) bool { return r.Namespace == name })
}

func mcsReportService(p *rule.Pass, export corbel.Object) {
	ref := corbel.Ref{Kind: gvk.Service.Kind, Namespace: export.GetNamespace(), Name: export.GetName()}
	service, found := p.Object(ref)
	switch {
	case found && tree.As[string](service.Object, "spec", "type") == "ExternalName":
		p.Report(rule.Finding{
			At: rule.At(export, "metadata.name"), Message: ref.String() + " is an ExternalName, which cannot be exported", Why: "no cluster imports it",
			Fix: "give it endpoints of its own, or create the same Service in each cluster", Related: []rule.Related{rule.At(service, "spec.type").Note("this is the Service")},
		})
	case !found && !slices.ContainsFunc(p.Releases(), func(r corbel.Release) bool { return r.Namespace == ref.Namespace }):
		finding := rule.Finding{
			At: rule.At(export, "metadata.name"), Message: ref.String() + " is not in the input", Why: "no cluster imports it", Fix: "give the export the name of its Service",
		}
		if !p.Complete() {
			finding.Severity = rule.Info
		}
		p.Report(finding)
	}
}

// mcsController is in the names of the other implementations' charts and workloads.
var mcsController = regexp.MustCompile(`mcs|multi-?cluster|lighthouse|submariner|istiod|cloud-map|antrea|karmada|cilium-operator`)

func mcsReportController(p *rule.Pass, export corbel.Object) {
	if mcsCiliumHas(p.Input, "clustermesh.mcsapi.enabled") || mcsCiliumHas(p.Input, "clustermesh.enableMCSAPISupport") || len(p.Objects(mcsImportKind)) > 0 ||
		slices.ContainsFunc(p.Releases(), func(r corbel.Release) bool { return mcsController.MatchString(r.Chart) }) ||
		slices.ContainsFunc(workload.All(p.Input), func(w *workload.Workload) bool { return mcsController.MatchString(w.Object.GetName()) }) {
		return
	}
	finding := rule.Finding{
		At: rule.At(export, ""), Message: "no controller of Multi-Cluster Services is in the input", Why: "nothing acts on the export",
		Fix: "install one, or write the imports with mcs.Import",
	}
	meshed := false
	for _, c := range cilium.Of(p.Input) {
		if meshed = c.OptIn("clustermesh.useAPIServer").On() || c.OptIn("clustermesh.config.enabled").On(); meshed {
			finding.Related = []rule.Related{finding.At.Note("this is an export")}
			finding.At, finding.Message = c.Get("clustermesh.mcsapi.enabled").At, "Cilium's ClusterMesh leaves ServiceExports alone"
			finding.Fix = "set clustermesh.mcsapi.enabled to true"
		}
	}
	if !p.Complete() {
		finding.Severity = rule.Warning
	}
	if meshed || p.Complete() {
		p.Report(finding)
	}
}

// mcsImporters returns the other clusters whose Cilium makes ServiceImports.
func mcsImporters(in *rule.Input) []*rule.Input {
	type imports bool
	return rule.PeersBy(in, func(in *rule.Input) (has, seeks []imports) {
		on := slices.ContainsFunc(cilium.Of(in), func(c cilium.Install) bool { return c.OptIn("clustermesh.mcsapi.enabled").On() })
		return []imports{imports(on)}, []imports{true}
	})
}
