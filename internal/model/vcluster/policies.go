package vcluster

import (
	"cmp"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const policyKey corbel.Path = "policies.networkPolicy"

// Policies returns the NetworkPolicies that the chart makes for the tenant's pods,
// as of 0.36, and whether it is sure to. It leaves out those that the input holds.
func (t Tenant) Policies() (policies []corbel.Object, made match.Truth) {
	if made = t.switched(policyKey + ".enabled"); made == match.No {
		return nil, made
	}
	add := func(prefix string, subject tree.Map, ingress, egress []any) {
		object := t.object("networking.k8s.io/v1", "NetworkPolicy", prefix+t.Name)
		object.Object["spec"] = tree.Map{"podSelector": subject["podSelector"], "ingress": ingress, "egress": egress}
		if _, held := t.in.Object(object.Ref()); !held {
			policies = append(policies, object)
		}
	}
	more := func(key corbel.Path) []any { return tree.As[[]any](t.Written(policyKey + key).Value) }

	plane, workloads := podsWith("release", t.Name), podsWith(ManagedBy, t.Name)
	platform, hostDNS := podsWith("app", "loft"), podsWith("k8s-app", "kube-dns")
	platform["namespaceSelector"] = tree.Map{}
	hostDNS["namespaceSelector"] = tree.Map{"matchLabels": tree.Map{"kubernetes.io/metadata.name": "kube-system"}}
	served := tree.Map{"to": []any{plane}, "ports": append(ports("UDP", dnsPort), ports("TCP", dnsPort, APIPort)...)}

	add("vc-cp-", plane,
		append([]any{
			tree.Map{"ports": ports("TCP", APIPort)},
			tree.Map{"from": []any{plane, platform, podsWith("app", "vcluster-snapshot")}},
			tree.Map{"from": []any{workloads}, "ports": served["ports"]},
		}, more(".controlPlane.ingress")...),
		append([]any{
			tree.Map{"ports": ports("TCP", 443, 6443, 8443)},
			tree.Map{"to": []any{plane, workloads, platform, hostDNS}},
		}, more(".controlPlane.egress")...))
	if t.PrivateNodes().On() {
		return policies, made
	}
	add("vc-work-", workloads,
		append([]any{tree.Map{"from": []any{plane, workloads}}}, more(".workload.ingress")...),
		slices.Concat([]any{served, tree.Map{"to": []any{workloads}}}, t.publicEgress(), more(".workload.egress")))
	if t.runsCoreDNS() {
		// Its other rules allow no more than those of all the workloads.
		resolver := tree.Map{"podSelector": tree.Map{"matchLabels": tree.Map{"k8s-app": "vcluster-kube-dns", ManagedBy: t.Name}}}
		add("vc-kube-dns-", resolver, nil, []any{tree.Map{"to": []any{hostDNS}}})
	}
	return policies, made
}

func (t Tenant) publicEgress() []any {
	const key = policyKey + ".workload.publicEgress"
	if t.Written(key + ".enabled").Is("false") {
		return nil
	}
	block := tree.Map{"cidr": cmp.Or(t.Written(key+".cidr").Text(), "0.0.0.0/0"), "except": t.Written(key + ".except").Value}
	if !t.Written(key + ".except").Set {
		block["except"] = []any{"10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}
	}
	return []any{tree.Map{"to": []any{tree.Map{"ipBlock": block}}}}
}

func podsWith(label, value string) tree.Map {
	return tree.Map{"podSelector": tree.Map{"matchLabels": tree.Map{label: value}}}
}

func ports(protocol string, numbers ...int64) (list []any) {
	for _, number := range numbers {
		list = append(list, tree.Map{"protocol": protocol, "port": number})
	}
	return list
}
