package storage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A Switch is a feature gate or an API in one component. Unless it is Known, it is neither on nor off.
type Switch struct {
	Known, On bool
	// At is where it is set, or would be.
	At rule.Location
}

// Off reports whether it is known to be off.
func (s Switch) Off() bool { return s.Known && !s.On }

// Kubernetes returns the cluster's minor version, or "". kind's node image tells it too.
func Kubernetes(in *rule.Input) string {
	minor := version.Minor(cluster.Of(in).Kubernetes)
	for _, config := range in.Objects(gvk.KindCluster) {
		for _, node := range tree.As[[]any](config.Object, "nodes") {
			_, tag, _ := strings.Cut(tree.As[string](node, "image"), "kindest/node:")
			tag, _, _ = strings.Cut(tag, "@")
			minor = cmp.Or(minor, version.Minor(tag))
		}
	}
	return minor
}

// Gate returns a feature gate's state in the API server and in the kubelets, given its default.
func Gate(in *rule.Input, name string, byDefault bool) (server, kubelet Switch) {
	for _, config := range in.Objects(gvk.KindCluster) {
		all := fromKind(config, "featureGates", byDefault, name)
		server, kubelet = either(server, all), either(kubelet, all)
	}
	for _, config := range in.Objects(gvk.KubeadmCluster) {
		server = either(server, fromFlag(config, "apiServer.extraArgs", "feature-gates", byDefault, name))
	}
	for _, config := range in.Objects(gvk.KubeletConfig) {
		on, set := tree.As[tree.Map](config.Object, "featureGates")[name].(bool)
		// By itself it may be one drop-in of several. Beside kubeadm's configuration it is the whole.
		if set || len(in.Objects(gvk.KubeadmCluster)) > 0 {
			kubelet = either(kubelet, Switch{true, on || !set && byDefault, rule.At(config, "featureGates")})
		}
	}
	for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
		for _, config := range in.Objects(schema.GroupKind{Group: gvk.KubeadmCluster.Group, Kind: kind}) {
			if flag := fromFlag(config, "nodeRegistration.kubeletExtraArgs", "feature-gates", false, name); flag.On {
				kubelet = flag
			}
		}
	}
	return server, kubelet
}

// BetaAPI returns whether the API server serves a beta version that is off by default.
func BetaAPI(in *rule.Input, groupVersion, resource string) (served Switch) {
	names := []string{groupVersion + "/" + resource, groupVersion, "api/beta", "api/all"}
	for _, config := range in.Objects(gvk.KindCluster) {
		served = either(served, fromKind(config, "runtimeConfig", false, names...))
	}
	for _, config := range in.Objects(gvk.KubeadmCluster) {
		served = either(served, fromFlag(config, "apiServer.extraArgs", "runtime-config", false, names...))
	}
	return served
}

// either gives the benefit of the doubt where configurations differ.
func either(a, b Switch) Switch {
	if a.Known && !b.On {
		return a
	}
	return b
}

func fromKind(config corbel.Object, field string, byDefault bool, names ...string) Switch {
	at := rule.At(config, corbel.Path(field))
	elsewhere := tree.Format([]any{config.Object["nodes"], config.Object["kubeadmConfigPatches"], config.Object["kubeadmConfigPatchesJSON6902"]})
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(elsewhere, name) }) {
		return Switch{true, true, at} // A patch that mentions it is taken to switch it on.
	}
	settings := map[string]string{}
	for name, value := range tree.As[tree.Map](config.Object, field) {
		settings[name] = tree.Format(value)
	}
	return Switch{true, isOn(settings, byDefault, names), at}
}

// fromFlag reads kubeadm's extra arguments, which are a map until v1beta3 and a list since.
func fromFlag(config corbel.Object, field corbel.Path, flag string, byDefault bool, names ...string) Switch {
	arguments, _ := tree.Get(config.Object, tree.Split(field)...)
	text := tree.As[string](arguments, flag)
	for _, argument := range tree.As[[]any](arguments) {
		if tree.As[string](argument, "name") == flag {
			text += "," + tree.As[string](argument, "value")
		}
	}
	settings := map[string]string{}
	for setting := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(setting, "=")
		settings[strings.TrimPrefix(strings.TrimSpace(name), "kube:")] = cmp.Or(strings.TrimSpace(value), "true")
	}
	return Switch{!IsPlaceholder(text), isOn(settings, byDefault, names), rule.At(config, field)}
}

// isOn takes the first of the names that is set.
func isOn(settings map[string]string, byDefault bool, names []string) bool {
	for _, name := range append(slices.Clone(names), "AllBeta") {
		if on, err := strconv.ParseBool(settings[name]); err == nil {
			return on
		}
	}
	return byDefault
}
