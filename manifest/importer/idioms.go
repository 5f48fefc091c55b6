package importer

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/gosource"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/storage/ebs"
)

// constants has the names of values, in the package of their type. Any other is written as a literal.
var constants = map[any]string{
	corbel.Kubeadm: "Kubeadm", corbel.Kind: "Kind", corbel.K3s: "K3s", corbel.RKE2: "RKE2", corbel.Talos: "Talos", corbel.EKS: "EKS",
	corbel.EKSAutoMode: "EKSAutoMode", corbel.GKE: "GKE", corbel.AKS: "AKS", corbel.NoKubeProxy: "NoKubeProxy", corbel.NoBuiltInCNI: "NoBuiltInCNI",
	corbel.KubeProxyIPTables: "KubeProxyIPTables", corbel.KubeProxyNFTables: "KubeProxyNFTables", corbel.KubeProxyIPVS: "KubeProxyIPVS",
	cni.Ingress: "Ingress", cni.Egress: "Egress", cni.Both: "Both",
	cni.VXLAN: "VXLAN", cni.Geneve: "Geneve", cilium.SNAT: "SNAT", cilium.DSR: "DSR", cilium.Hybrid: "Hybrid",
	cilium.InOption: "InOption", cilium.InGeneve: "InGeneve", cilium.InIPIP: "InIPIP", cilium.Veth: "Veth", cilium.Netkit: "Netkit", cilium.BestLink: "BestLink",
	cilium.IPv6: "IPv6", cilium.DualStack: "DualStack", cilium.WhenSelected: "WhenSelected", cilium.Always: "Always", cilium.Never: "Never",
	cilium.InCRDs: "InCRDs", cilium.InKVStore: "InKVStore", cilium.DefaultPool: "DefaultPool",
	cilium.DNSMetrics: "DNSMetrics", cilium.DropMetrics: "DropMetrics", cilium.FlowMetrics: "FlowMetrics", cilium.HTTPMetrics: "HTTPMetrics",
	cilium.ICMPMetrics: "ICMPMetrics", cilium.PolicyMetrics: "PolicyMetrics", cilium.TCPMetrics: "TCPMetrics",
	istio.GKE: "GKE", istio.K3s: "K3s", ebs.GP3: "GP3", ebs.Ext4: "Ext4", ebs.XFS: "XFS",
	gateway.KindService: "KindService", gateway.KindListenerSet: "KindListenerSet", gateway.KindHTTPRoute: "KindHTTPRoute",
	gateway.KindGRPCRoute: "KindGRPCRoute", gateway.KindTLSRoute: "KindTLSRoute", gateway.KindTCPRoute: "KindTCPRoute", gateway.KindUDPRoute: "KindUDPRoute",
	corev1.PersistentVolumeReclaimDelete: "PersistentVolumeReclaimDelete", corev1.ReadWriteMany: "ReadWriteMany", corev1.ReadOnlyMany: "ReadOnlyMany",
	corev1.ReadWriteOncePod: "ReadWriteOncePod", corev1.ServiceTypeNodePort: "ServiceTypeNodePort", corev1.ServiceTypeClusterIP: "ServiceTypeClusterIP",
	gatewayv1.PathMatchRegularExpression: "PathMatchRegularExpression", gatewayv1.PathMatchExact: "PathMatchExact", gatewayv1.PathMatchPathPrefix: "PathMatchPathPrefix",
	gatewayv1.HTTPProtocolType: "HTTPProtocolType", gatewayv1.HTTPSProtocolType: "HTTPSProtocolType", gatewayv1.TLSProtocolType: "TLSProtocolType",
	gatewayv1.TCPProtocolType: "TCPProtocolType", gatewayv1.UDPProtocolType: "UDPProtocolType",
	metav1.LabelSelectorOpIn: "LabelSelectorOpIn", metav1.LabelSelectorOpNotIn: "LabelSelectorOpNotIn",
	metav1.LabelSelectorOpExists: "LabelSelectorOpExists", metav1.LabelSelectorOpDoesNotExist: "LabelSelectorOpDoesNotExist",
	corev1.ProtocolTCP: "ProtocolTCP", corev1.ProtocolUDP: "ProtocolUDP", corev1.ServiceTypeLoadBalancer: "ServiceTypeLoadBalancer",
}

// idiom writes a value as a person would, or returns "".
func (w *writer) idiom(value any) string {
	switch v := value.(type) {
	case netip.Prefix:
		return w.Call(w.Name("net/netip", "MustParsePrefix"), v.String())
	case []netip.Prefix:
		var texts []any
		for _, prefix := range v {
			texts = append(texts, prefix.String())
		}
		return w.call("", "MustPrefixes", texts...)
	case netip.Addr:
		return w.Call(w.Name("net/netip", "MustParseAddr"), v.String())
	case resource.Quantity:
		return w.Call(w.Name(reflect.TypeOf(v).PkgPath(), "MustParse"), v.String())
	case time.Duration:
		return w.duration(v)
	case fs.FileMode:
		return fmt.Sprintf("%O", uint32(v))
	case corbel.Ref:
		if release := (corbel.Release{Name: v.Name, Namespace: v.Namespace}); v == release.Ref() {
			return w.Value(release) + ".Ref()"
		} else if manifest := (corbel.Manifest{Name: v.Name}); v == manifest.Ref() {
			return w.Value(manifest) + ".Ref()"
		}
	case corbel.YAML:
		return w.Name(module, "YAML") + "{Name: " + strconv.Quote(v.Name) + ", Text: " + gosource.Quote(v.Text) + "}"
	case corbel.Selector:
		return w.selector(v)
	case cilium.ServiceSelector:
		if reflect.DeepEqual(v, cilium.AllServices()) {
			return w.call("/cni/cilium", "AllServices")
		}
	case cni.Pods:
		return w.pods(v)
	case []cni.Port:
		if slices.Equal(v, cni.AllPorts()) {
			return w.call("/cni", "AllPorts")
		}
	case cni.Port:
		if v == cni.TCP(v.Number) || v == cni.UDP(v.Number) {
			return w.call("/cni", string(v.Protocol), v.Number)
		}
	case gateway.NamespaceSelector:
		if call := w.selector(corbel.Selector(v)); call != "" {
			return w.Name(module+"/gateway", "NamespaceSelector") + "(" + call + ")"
		}
	case gateway.SecretRef:
		return w.call("/gateway", "Secret", v.Name) + w.method("In", v.Namespace)
	case gateway.Listener:
		return w.listener(v)
	case gateway.Backend:
		return w.backend(v)
	case gateway.Match:
		return w.match(v)
	case gateway.Rule:
		return w.rule(v)
	}
	if t := reflect.TypeOf(value); t.Kind() == reflect.String && constants[value] != "" {
		return w.Name(t.PkgPath(), constants[value])
	}
	return ""
}

// call calls a function of one of corbel's packages.
func (w *writer) call(pkg, function string, arguments ...any) string {
	return w.Call(w.Name(module+pkg, function), arguments...)
}

// method calls one, unless it would have nothing to say.
func (w *writer) method(name string, arguments ...any) string {
	if len(arguments) == 0 || arguments[0] == nil || arguments[0] == "" || arguments[0] == int32(0) {
		return ""
	}
	return w.Call("."+name, arguments...)
}

func spread[T any](values []T) (arguments []any) {
	for _, value := range values {
		arguments = append(arguments, value)
	}
	return arguments
}

func (w *writer) duration(d time.Duration) string {
	if d == gateway.Forever {
		return w.Name(module+"/gateway", "Forever")
	}
	names := []string{"Hour", "Minute", "Second", "Millisecond"}
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond} {
		if d == unit {
			return w.Name("time", names[i])
		} else if d%unit == 0 {
			return fmt.Sprintf("%d * %s", d/unit, w.Name("time", names[i]))
		}
	}
	return ""
}

func (w *writer) selector(s corbel.Selector) string {
	if s.All && len(s.Labels)+len(s.Expressions) == 0 {
		return w.call("", "All")
	}
	return w.oneLabel("", "Label", s)
}

func (w *writer) oneLabel(pkg, function string, s corbel.Selector) (call string) {
	for key, value := range s.Labels {
		if len(s.Labels)+len(s.Expressions) == 1 {
			call = w.call(pkg, function, key, value)
		}
	}
	return call
}

func (w *writer) pods(p cni.Pods) string {
	switch all := reflect.DeepEqual(p.Selector, corbel.All()); {
	case reflect.DeepEqual(p, cni.ClusterDNS()):
		return w.call("/cni", "ClusterDNS")
	case all && p.Namespace != "":
		return w.call("/cni", "Namespace", p.Namespace)
	case all && !p.Namespaces.IsZero():
		return w.call("/cni", "Namespaces", p.Namespaces)
	case p.Namespaces.IsZero() && len(p.Selector.Labels) == 1 && len(p.Selector.Expressions) == 0:
		return w.oneLabel("/cni", "Labelled", p.Selector) + w.method("In", p.Namespace)
	}
	return ""
}

func (w *writer) listener(l gateway.Listener) string {
	if len(l.Options)+len(l.Kinds) > 0 || l.Redirect {
		return ""
	}
	rest := w.method("Named", l.Name) + w.method("Admit", l.Routes)
	if l.Protocol == gatewayv1.TCPProtocolType || l.Protocol == gatewayv1.UDPProtocolType {
		return w.call("/gateway", string(l.Protocol), l.Port) + rest
	}
	return w.call("/gateway", string(l.Protocol), append([]any{l.Host}, spread(l.Certificates)...)...) + w.method("OnPort", l.Port) + rest
}

func (w *writer) backend(b gateway.Backend) string {
	if b.Group != "" || b.Kind != "" {
		return ""
	}
	text := w.call("/gateway", "Service", b.Name, b.Port) + w.method("In", b.Namespace)
	if b.Share != nil {
		text += w.Call(".Weight", *b.Share)
	}
	return text + w.method("With", spread(b.Filters)...)
}

func (w *writer) match(m gateway.Match) string {
	if hasPatterns(m) {
		return ""
	}
	function := map[gatewayv1.PathMatchType]string{gatewayv1.PathMatchExact: "Exact", gatewayv1.PathMatchRegularExpression: "Regex"}[m.PathType]
	text := w.call("/gateway", cmp.Or(function, "Prefix"), m.Path) + w.method("WithMethod", string(m.Method))
	for _, header := range m.Headers {
		text += w.method("WithHeader", header.Name, header.Value)
	}
	for _, query := range m.Query {
		text += w.method("WithQuery", query.Name, query.Value)
	}
	return text
}

func hasPatterns(m gateway.Match) bool {
	return slices.ContainsFunc(slices.Concat(m.Headers, m.Query), func(p gateway.Param) bool { return p.Regex })
}

func (w *writer) rule(r gateway.Rule) string {
	if len(r.Matches) != 1 || !reflect.DeepEqual(r, gateway.Rule{Matches: r.Matches, Filters: r.Filters, Backends: r.Backends}) {
		return ""
	}
	calls := []string{w.Value(r.Matches[0]), w.Call("Split", spread(r.Backends)...)}
	if len(r.Backends) == 1 {
		calls[1] = w.Call("To", r.Backends[0])
	}
	for i, filter := range r.Filters {
		if redirect, is := filter.(gateway.Redirect); is && i+len(r.Backends) == 0 {
			calls[1] = w.Call("Redirect", redirect)
		} else if rewrite, is := filter.(gateway.Rewrite); is && rewrite == (gateway.Rewrite{Prefix: rewrite.Prefix}) {
			calls = append(calls, w.Call("Rewrite", rewrite.Prefix))
		} else {
			calls = append(calls, w.Call("With", filter))
		}
	}
	return gosource.Chain(calls...)
}
