package mesh

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// everyPod returns a pod with no labels for each namespace, and then the workloads.
func everyPod(in *rule.Input) (pods []*workload.Workload) {
	for _, namespace := range in.Objects(gvk.Namespace) {
		pods = append(pods, &workload.Workload{Namespace: workload.NamespaceOf(in, namespace.GetName())})
	}
	return append(pods, workload.All(in)...)
}

var twoMeshes = rule.Rule{
	ID:       "mesh/two-meshes",
	Severity: rule.Error,
	Doc: `Pods are enrolled in two of Istio, Linkerd and Cilium's ztunnel.

Each redirects all of a pod's TCP to its own proxy.`,
	Run: func(p *rule.Pass) {
		reported := map[[2]rule.Location]bool{}
		for _, w := range everyPod(p.Input) {
			found := []model.Member{model.InIstio(p.Input, w), model.InLinkerd(w)}
			if w.Namespace.Labels[meshkeys.CiliumTLS] == "true" {
				found = append(found, model.Member{Proxy: "in Cilium's ztunnel", At: model.AtLabel(w.Namespace.Object, meshkeys.CiliumTLS)})
			}
			if found = slices.DeleteFunc(found, func(m model.Member) bool { return m.Proxy == "" }); len(found) < 2 || reported[[2]rule.Location{found[0].At, found[1].At}] {
				continue
			}
			reported[[2]rule.Location{found[0].At, found[1].At}] = true
			p.Report(rule.Finding{
				At: found[1].At, Message: fmt.Sprintf("the pods are %s, and also %s", found[1].Proxy, found[0].Proxy),
				Why: "the two fight over their traffic", Fix: "keep them in one mesh", Related: see(found[0].At, "this enrols them in the other"),
			})
		}
	},
}

var enrolmentConflict = rule.Rule{
	ID:       "mesh/enrolment-conflict",
	Severity: rule.Warning,
	Doc: `A label or an annotation that should enrol pods does not do what it says.

Of a namespace's labels, istio-injection wins over istio.io/rev, and both over ambient mode. No mesh takes a pod on the node's network. Linkerd reads an annotation, not a label.`,
	Run: func(p *rule.Pass) {
		// A label that agrees with what the annotations do is only for selectors.
		asLabel := func(at rule.Location, label, annotation string) {
			injects := func(value string) bool { return value == "enabled" || value == "ingress" }
			finding := rule.Finding{At: at, Message: model.LinkerdInject + " is a label", Why: "Linkerd ignores it, so the pods get no proxy", Fix: "make it an annotation"}
			if label == "disabled" && injects(annotation) {
				finding.Why = "Linkerd ignores it, so the pods get a proxy"
			} else if !injects(label) || annotation != "" {
				return
			}
			p.Report(finding)
		}
		for _, namespace := range p.Objects(gvk.Namespace) {
			labels := namespace.GetLabels()
			markers := slices.DeleteFunc([]string{meshkeys.Injection, meshkeys.Revision, meshkeys.DataplaneMode}, func(key string) bool {
				return labels[key] == "" || key == meshkeys.Injection && labels[key] != "enabled" || key == meshkeys.DataplaneMode && labels[key] != "ambient"
			})
			// With injection disabled, a revision only chooses the control plane of the namespace's waypoints.
			if len(markers) > 1 && (labels[meshkeys.Injection] == "" || markers[0] == meshkeys.Injection) {
				p.Report(rule.Finding{
					At: model.AtLabel(namespace, markers[1]), Message: fmt.Sprintf("%s wins over this label", markers[0]),
					Why: "the pods get a sidecar that it does not ask for", Fix: "keep one of " + strings.Join(markers, " and "),
				})
			}
			asLabel(model.AtLabel(namespace, model.LinkerdInject), labels[model.LinkerdInject], namespace.GetAnnotations()[model.LinkerdInject])
		}
		for _, w := range workload.All(p.Input) {
			if label := w.Pod.Labels[model.LinkerdInject]; label != "" {
				annotation, _ := model.Annotation(w, model.LinkerdInject)
				asLabel(model.AtPod(w, "labels", model.LinkerdInject), label, annotation)
			}
			onPodNetwork := *w
			onPodNetwork.Pod.Spec.HostNetwork = false
			if m := model.MemberOf(p.Input, &onPodNetwork); w.Pod.Spec.HostNetwork && m.Proxy != "" && m.Proxy != model.Gateway {
				p.Report(rule.Finding{
					At: rule.At(w.Object, ""), Message: fmt.Sprintf("the pods are on the node's network, so they cannot be %s", m.Proxy),
					Why: "they stay outside the mesh, with no identity", Fix: "drop hostNetwork, or opt the pods out", Related: see(m.At, "this enrols them"),
				})
			}
		}
	},
}

var revisionMissing = rule.Rule{
	ID:       "mesh/revision-missing",
	Severity: rule.Error,
	Doc: `Something names a revision of Istio that no istiod has.

A label may also name a tag. Tags can be made outside the charts, so for a label it is a warning, unless the input is complete.`,
	Run: func(p *rule.Pass) {
		revisions, tags, known := revisionsOf(p.Input)
		if !known {
			return
		}
		report := func(severity rule.Severity, at rule.Location, name, why string, have []string) {
			if name != "" && !slices.Contains(have, name) && !match.IsVariable(name) {
				p.Report(rule.Finding{
					Severity: severity, At: at, Message: "no istiod answers to the revision " + name, Why: why,
					Fix: "install or tag that revision, or use one of: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(have))), ", "),
				})
			}
		}
		for _, ztunnel := range model.Istio(p.Input, catalog.Ztunnel) {
			if follows := ztunnel.Revision(); ztunnel.Value("xdsAddress").Off() {
				report(rule.Error, follows.At, follows.Text(), "ztunnel gets no configuration", revisions)
			}
		}
		for _, base := range model.Istio(p.Input, catalog.IstioBase) {
			stated := base.Value("defaultRevision")
			report(rule.Error, stated.At, stated.Text(), "nothing validates Istio's objects", revisions)
		}
		named := slices.Concat(revisions, tags)
		const uninjected = "the pods get no sidecar"
		for _, object := range slices.Concat(p.Objects(gvk.Namespace), p.Objects(gvk.Gateway)) {
			if labels := object.GetLabels(); labels[meshkeys.Injection] == "enabled" && object.GetKind() == gvk.Namespace.Kind {
				report(ifAbsent(p), model.AtLabel(object, meshkeys.Injection), meshkeys.DefaultRevision, uninjected, named)
			} else {
				report(ifAbsent(p), model.AtLabel(object, meshkeys.Revision), labels[meshkeys.Revision], "no control plane serves its pods", named)
			}
		}
		for _, w := range workload.All(p.Input) {
			// The label is idle on a pod that opts out, or whose namespace decides.
			at := model.AtPod(w, "labels", meshkeys.Revision)
			if m := model.InIstio(p.Input, w); m.At == at || m.Proxy == model.Gateway && w.Pod.Labels[meshkeys.Inject] != "false" {
				report(ifAbsent(p), at, w.Pod.Labels[meshkeys.Revision], uninjected, named)
			}
		}
	},
}

func revisionsOf(in *rule.Input) (revisions, tags []string, known bool) {
	for _, istiod := range model.Istio(in, catalog.Istiod) {
		values := []chart.Value{istiod.Revision(), istiod.Value("revisionTags")}
		if !values[0].Known || !values[1].Known {
			return nil, nil, false
		}
		revisions, tags = append(revisions, values[0].Text()), append(tags, tree.Texts(values[1].Value)...)
	}
	for _, webhook := range in.Objects(schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}) {
		if tag := webhook.GetLabels()["istio.io/tag"]; tag != "" {
			tags = append(tags, tag)
		}
	}
	return revisions, tags, len(revisions) > 0
}

var ambientIgnored = rule.Rule{
	ID:       "mesh/ambient-ignored",
	Severity: rule.Warning,
	Doc: `An object that only a sidecar follows is for ambient pods alone.

Such are a Sidecar, an EnvoyFilter, a RequestAuthentication with a selector, and a PeerAuthentication that disables mutual TLS.`,
	Run: func(p *rule.Pass) {
		report := func(object corbel.Object, field corbel.Path, what, fix string) {
			if at, only := onlyAmbient(p.Input, model.SubjectOf(object)); only {
				p.Report(rule.Finding{
					At: rule.At(object, field), Message: "ambient mode ignores " + what, Why: "it has no effect", Fix: fix, Related: see(at, "its pods are in ambient mode"),
				})
			}
		}
		for _, object := range slices.Concat(p.Objects(model.SidecarScope), p.Objects(model.EnvoyFilter)) {
			report(object, "", "this "+object.GetKind(), "remove it, or give the pods sidecars")
		}
		for _, object := range p.Objects(model.RequestAuthentication) {
			report(object, "", "a RequestAuthentication for pods", "attach it with targetRefs to a Service that has a waypoint")
		}
		for _, object := range p.Objects(model.PeerAuthentication) {
			if tree.As[string](object.Object, "spec", "mtls", "mode") == model.Disabled {
				report(object, "spec.mtls.mode", "the mode DISABLE", "use PERMISSIVE, or take the pods out of the mesh")
			}
		}
	},
}

// onlyAmbient reports whether all the pods that an object is for are ambient, and returns what enrols one.
func onlyAmbient(in *rule.Input, subject model.Subject) (at rule.Location, only bool) {
	namespace := subject.Object.GetNamespace()
	if len(subject.Targets) > 0 || namespace == model.RootNamespace(in) || subject.Labels == nil && model.HasGatewayChart(in, namespace) {
		return at, false
	}
	if m := model.NamespaceProxy(in, namespace); subject.Labels == nil {
		at, only = m.At, m.Proxy == model.Ambient
	}
	for _, w := range subject.Selected(in) {
		m := model.MemberOf(in, w)
		if at, only = m.At, m.Proxy == model.Ambient; !only {
			break
		}
	}
	return at, only
}
