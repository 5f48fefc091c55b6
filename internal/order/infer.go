package order

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	cniCharts = []string{"cilium", "rke2-cilium", "tigera-operator", "aws-vpc-cni", "flannel", "antrea", "kube-ovn"}
	// A CNI may need its own resources, such as address pools, to become ready.
	cniGroups = []string{"cilium.io", "operator.tigera.io", "projectcalico.org", "crd.projectcalico.org", "crd.k8s.amazonaws.com"}

	// configKinds are read by pods, or decide whether they may start.
	configKinds = []string{
		"ServiceAccount", "ConfigMap", "Secret", "Service", "PersistentVolumeClaim", "LimitRange", "ResourceQuota", "RoleBinding",
		"ClusterRoleBinding", "PriorityClass", "RuntimeClass", "StorageClass", "CSIDriver", "PersistentVolume",
	}
)

const linkerdPolicy = "policy.linkerd.io"

// IsOfCNI reports whether an API group is a CNI's, whose objects do not wait for it.
func IsOfCNI(group string) bool { return slices.Contains(cniGroups, group) }

// IsCNI reports whether the item gives pods their network.
func (i Item) IsCNI() bool {
	if i.Release != nil && slices.Contains(cniCharts, i.Release.Chart) {
		return true
	}
	return slices.ContainsFunc(i.Objects, func(object *unstructured.Unstructured) bool {
		template, _ := podspec.Template(object)
		return object.GetKind() == gvk.DaemonSet.Kind && tree.As[bool](template, "spec", "hostNetwork") &&
			slices.ContainsFunc(tree.As[[]any](template, "spec", "volumes"), func(volume any) bool {
				return strings.HasSuffix(strings.TrimSuffix(tree.As[string](volume, "hostPath", "path"), "/"), "/cni/net.d")
			}) && !strings.Contains(object.GetName(), "istio") && !strings.Contains(object.GetName(), "linkerd") // They chain to one.
	})
}

// RunsPods reports whether the item may start pods.
func (i Item) RunsPods() bool { return i.runs(func(tree.Map) bool { return true }) }

func (i Item) runs(matches func(podSpec tree.Map) bool) bool {
	return i.Opaque && i.Release != nil || slices.ContainsFunc(i.Objects, func(object *unstructured.Unstructured) bool {
		template, _ := podspec.Template(object)
		return template != nil && matches(tree.As[tree.Map](template, "spec"))
	})
}

// DefinedBy returns the kind that a CRD defines.
func DefinedBy(object *unstructured.Unstructured) (kind schema.GroupKind, isCRD bool) {
	kind = schema.GroupKind{Group: tree.As[string](object.Object, "spec", "group"), Kind: tree.As[string](object.Object, "spec", "names", "kind")}
	return kind, object.GroupVersionKind().GroupKind() == gvk.CRD
}

// each visits every object with the item that holds it.
func (o *Order) each(visit func(n Node, object *unstructured.Unstructured)) {
	for i, item := range o.items {
		for _, object := range item.Objects {
			visit(Node(i), object)
		}
	}
}

func (o *Order) afterNamespaces() {
	makers := map[string]Node{}
	o.each(func(n Node, object *unstructured.Unstructured) {
		if object.GroupVersionKind().GroupKind() == gvk.Namespace {
			makers[object.GetName()] = n
		}
	})
	inside := func(n Node, namespace string) {
		if maker, made := makers[namespace]; made {
			o.add(maker, n, "it is in the namespace")
		}
	}
	for i, item := range o.items {
		inside(Node(i), item.Ref.Namespace)
	}
	o.each(func(n Node, object *unstructured.Unstructured) { inside(n, object.GetNamespace()) })
}

// afterDefinitions returns the items that use a kind that nothing is seen to define.
func (o *Order) afterDefinitions(served func(schema.GroupKind) bool) (undefined []Node) {
	definers := map[schema.GroupKind][]Node{}
	o.each(func(n Node, object *unstructured.Unstructured) {
		if kind, isCRD := DefinedBy(object); isCRD {
			definers[kind] = append(definers[kind], n)
		}
	})
	for i, item := range o.items {
		for _, kind := range item.Defines {
			for _, crd := range definers[kind] {
				o.add(crd, Node(i), "it is the chart's CRD")
			}
			if !item.IsCNI() {
				definers[kind] = append(definers[kind], Node(i))
			}
		}
	}
	o.each(func(n Node, object *unstructured.Unstructured) {
		kind := object.GroupVersionKind().GroupKind()
		for _, definer := range definers[kind] {
			o.add(definer, n, "it defines "+kind.Kind)
		}
		if len(definers[kind]) == 0 && !served(kind) && !IsOfCNI(kind.Group) && !slices.Contains(undefined, n) {
			undefined = append(undefined, n)
		}
	})
	return undefined
}

func (o *Order) afterOperators(undefined []Node) {
	const why = "it may define the kind"
	byGroup := map[string][]Node{}
	for _, n := range undefined {
		byGroup[o.items[n].Ref.Group] = append(byGroup[o.items[n].Ref.Group], n)
	}
	var unclaimed []Node
	for _, group := range tree.Keys(byGroup) {
		operators := o.where(func(n Node) bool { return o.items[n].isNamedFor(group) })
		if o.all(operators, byGroup[group], why); len(operators) == 0 {
			unclaimed = append(unclaimed, byGroup[group]...)
		}
	}
	o.afterSecretMakers()
	operators := o.where(func(n Node) bool { return o.items[n].Opaque })
	if len(operators) == 0 {
		operators = o.where(func(n Node) bool { return o.items[n].RunsPods() })
	}
	o.all(operators, unclaimed, why)
	for _, class := range o.where(func(n Node) bool { return o.items[n].Ref.GroupKind() == gvk.GatewayClass }) {
		controllers := o.Controllers(class)
		if len(controllers) == 0 {
			controllers = o.where(func(n Node) bool { return o.items[n].Release != nil })
		}
		o.all(controllers, []Node{class}, "it may be the class's controller")
	}
}

// productsOf are the words in the names of charts and manifests that a group's domain does not give away.
var productsOf = map[string]string{
	gvk.GatewayGroup: "gateway-api", "gateway.networking.x-k8s.io": "gateway-api", "snapshot.storage.k8s.io": "snapshot",
	"gateway.envoyproxy.io": "envoy", "monitoring.coreos.com": "prometheus", "actions.github.com": "gha-runner",
	"bitnami.com": "sealed-secrets",
}

// isNamedFor reports whether a chart or a manifest that has not been opened goes by an API group's product, as strimzi does by kafka.strimzi.io.
func (i Item) isNamedFor(group string) bool {
	labels := strings.Split(group, ".")
	product := cmp.Or(productsOf[group], labels[max(len(labels)-2, 0)])
	names := i.Ref.Name
	if i.Release != nil {
		names += " " + i.Release.Chart
	}
	return i.Opaque && len(product) > len("k8s") && strings.Contains(names, product)
}

// Controllers returns the items that come from the same block as n and run pods.
func (o *Order) Controllers(n Node) []Node {
	var siblings []Node
	for _, group := range o.items[n].Groups {
		siblings = append(siblings, o.byRef[group]...)
	}
	return slices.DeleteFunc(siblings, func(sibling Node) bool { return !o.items[sibling].RunsPods() })
}

func (o *Order) afterPodNetwork() {
	cnis := o.where(func(n Node) bool { return o.items[n].IsCNI() })
	// A CNI that implements Gateway API looks for its CRDs only when it starts.
	o.all(o.where(func(n Node) bool {
		return strings.HasSuffix(o.items[n].Ref.Name, "."+gvk.GatewayGroup) && o.items[n].Ref.GroupKind() == gvk.CRD
	}), cnis, "the CNI looks for the CRD when it starts")
	o.all(cnis, o.where(func(n Node) bool {
		return !o.items[n].IsCNI() && o.items[n].runs(func(spec tree.Map) bool { return !tree.As[bool](spec, "hostNetwork") })
	}), "its pods need the pod network")
}

// afterWebhooks puts a webhook after its backend, and before the custom
// resources that it admits.
func (o *Order) afterWebhooks() {
	o.each(func(n Node, object *unstructured.Unstructured) {
		if !strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
			return
		}
		for _, webhook := range tree.As[[]any](object.Object, "webhooks") {
			if namespace := tree.As[string](webhook, "clientConfig", "service", "namespace"); o.items[n].Release == nil {
				o.all(o.where(func(b Node) bool { return o.items[b].Ref.Namespace == namespace && o.items[b].RunsPods() }), []Node{n}, "it may serve the webhook")
			}
			for _, rule := range tree.As[[]any](webhook, "rules") {
				groups := tree.As[[]any](rule, "apiGroups")
				o.all([]Node{n}, o.where(func(r Node) bool {
					group := o.items[r].Ref.Group
					return strings.Contains(group, ".") && slices.Contains(groups, any(group))
				}), "its webhook admits the kind")
			}
		}
	})
}

func (o *Order) afterConfiguration(restrictions []Node) {
	configs, workloads := map[string][]Node{}, map[string][]Node{}
	var everyWorkload []Node
	for i, item := range o.items {
		n, namespace := Node(i), item.Ref.Namespace
		builtIn := !strings.Contains(item.Ref.Group, ".") || strings.HasSuffix(item.Ref.Group, ".k8s.io")
		switch {
		case item.RunsPods():
			workloads[namespace], everyWorkload = append(workloads[namespace], n), append(everyWorkload, n)
		case slices.Contains(o.waiting, n): // It may take long, so only pods that name it wait.
			o.all([]Node{n}, o.where(func(user Node) bool { return o.items[user].Uses(item.Ref) }), "its pods use it")
		case builtIn && slices.Contains(configKinds, item.Ref.Kind) && !slices.Contains(restrictions, n):
			configs[namespace] = append(configs[namespace], n)
		}
	}
	workloads[""] = everyWorkload
	for _, namespace := range tree.Keys(configs) {
		o.all(configs[namespace], workloads[namespace], "its pods may use it")
	}
}

func (o *Order) afterReferences() {
	for i, item := range o.items {
		if item.Release != nil || len(item.Objects) == 0 {
			continue
		}
		for _, ref := range references(corbel.Object{Unstructured: item.Objects[0]}) {
			o.all(o.byRef[ref], []Node{Node(i)}, "it is referred to")
		}
	}
}

func references(object corbel.Object) []corbel.Ref {
	self, text := object.Ref(), func(steps ...string) string { return tree.As[string](object.Object, steps...) }
	switch {
	case text("roleRef", "kind") == "Role":
		return []corbel.Ref{{Group: self.Group, Kind: "Role", Namespace: self.Namespace, Name: text("roleRef", "name")}}
	case text("roleRef", "kind") == "ClusterRole":
		return []corbel.Ref{{Group: self.Group, Kind: "ClusterRole", Name: text("roleRef", "name")}}
	case text("spec", "scaleTargetRef", "name") != "":
		return []corbel.Ref{{Group: "apps", Kind: cmp.Or(text("spec", "scaleTargetRef", "kind"), "Deployment"), Namespace: self.Namespace, Name: text("spec", "scaleTargetRef", "name")}}
	case self.Kind == "PersistentVolumeClaim":
		return []corbel.Ref{{Group: "storage.k8s.io", Kind: "StorageClass", Name: text("spec", "storageClassName")}}
	case self.Group != gvk.GatewayGroup:
		return nil
	}
	refs := []corbel.Ref{{Group: gvk.GatewayGroup, Kind: gvk.GatewayClass.Kind, Name: text("spec", "gatewayClassName")}}
	for _, reference := range slices.Concat(gatewayref.Certificates(object), gatewayref.Parents(object), gatewayref.Backends(object)) {
		// A route on Linkerd's Server or EgressNetwork opens what that closes, so it does not wait for it.
		if reference.To.Group != linkerdPolicy {
			refs = append(refs, reference.To)
		}
	}
	return refs
}

// restrictions are those that the bundle lists, default-deny policies, strict mTLS and Linkerd's Servers.
func (o *Order) restrictions(listed []corbel.Ref) []Node {
	return o.where(func(n Node) bool {
		item := o.items[n]
		if slices.Contains(listed, item.Ref) {
			return true
		}
		if item.Release != nil || len(item.Objects) == 0 {
			return false
		}
		spec := tree.As[tree.Map](item.Objects[0].Object, "spec")
		switch item.Ref.GroupKind() {
		case schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}:
			return len(tree.As[[]any](spec, "ingress"))+len(tree.As[[]any](spec, "egress")) == 0
		case schema.GroupKind{Group: linkerdPolicy, Kind: "Server"}:
			return true
		case schema.GroupKind{Group: linkerdPolicy, Kind: "EgressNetwork"}:
			return tree.As[string](spec, "trafficPolicy") == "Deny"
		case schema.GroupKind{Group: "security.istio.io", Kind: "PeerAuthentication"}:
			return tree.As[string](spec, "mtls", "mode") == "STRICT"
		case schema.GroupKind{Group: "security.istio.io", Kind: "AuthorizationPolicy"}:
			return len(tree.As[[]any](spec, "rules")) == 0 || tree.As[string](spec, "action") == "DENY"
		}
		return false
	})
}
