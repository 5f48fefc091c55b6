package node

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// KubeProxy returns kube-proxy's settings, if it is known to run. With none in the input they are its distribution's.
func KubeProxy(in *rule.Input) (config Config, runs bool) {
	facts, configs := cluster.Of(in), Of(in).Proxies
	switch {
	case facts.KubeProxy == corbel.NoKubeProxy:
		return Config{}, false
	case len(configs) > 0:
		return configs[len(configs)-1], true
	}
	fields := proxyDefaults(facts.Distribution)
	if daemonSet, found := in.Object(corbel.Ref{Group: gvk.DaemonSet.Group, Kind: gvk.DaemonSet.Kind, Namespace: "kube-system", Name: "kube-proxy"}); found {
		for _, c := range podspec.Containers(daemonSet.Unstructured) {
			fields = tree.Overlay(fields, proxyFieldsOf(append(tree.Texts(c.Fields["command"]), tree.Texts(c.Fields["args"])...)))
		}
	}
	return Config{Fields: fields, Whole: true, At: func(string) rule.Location { return facts.KubeProxyAt }}, facts.RunsKubeProxy()
}

// proxyDefaults returns where a distribution departs from kube-proxy's own.
func proxyDefaults(distribution corbel.Distribution) tree.Map {
	conntrack := tree.Map{}
	if nodemath.LeavesConntrack(distribution) {
		conntrack["maxPerCore"] = int64(0)
	}
	if distribution == corbel.K3s || distribution == corbel.RKE2 {
		conntrack["tcpEstablishedTimeout"], conntrack["tcpCloseWaitTimeout"] = "0s", "0s"
	}
	return tree.Map{"conntrack": conntrack}
}
