// Package awsvpc says how the Amazon VPC CNI behaves, from its chart's values or
// from the aws-node DaemonSet.
package awsvpc

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// DaemonSetName is the name of the DaemonSet, and of its main container.
const DaemonSetName = "aws-node"

// The kinds that the VPC CNI acts on.
var (
	ENIConfig           = schema.GroupKind{Group: "crd.k8s.amazonaws.com", Kind: "ENIConfig"}
	SecurityGroupPolicy = schema.GroupKind{Group: "vpcresources.k8s.aws", Kind: "SecurityGroupPolicy"}
)

// The settings that several rules read.
const (
	IPv4             = "ENABLE_IPv4"
	IPv6             = "ENABLE_IPv6"
	Prefixes         = "ENABLE_PREFIX_DELEGATION"
	CustomNetworking = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"
	PodENI           = "ENABLE_POD_ENI"
	PodENIMode       = "POD_SECURITY_GROUP_ENFORCING_MODE"
)

// An Install is the VPC CNI.
type Install struct {
	At rule.Location
	// Chart is nil if only the DaemonSet is in the input.
	Chart *chart.Install

	in        *rule.Input
	daemonSet corbel.Object
}

// Of returns the input's installations: one, or none.
func Of(in *rule.Input) []Install {
	if charts := chart.Of(in, catalog.AWSVPC); len(charts) > 0 {
		return []Install{{At: rule.AtValue(charts[0].Release, ""), Chart: &charts[0], in: in}}
	}
	for _, daemonSet := range in.Objects(gvk.DaemonSet) {
		if daemonSet.GetName() == DaemonSetName && cluster.Of(in).Runs(daemonSet) {
			return []Install{{At: rule.At(daemonSet, ""), in: in, daemonSet: daemonSet}}
		}
	}
	return nil
}

// Missing names the fact that would make an unknown value known.
func (v Install) Missing() string {
	if v.Chart != nil {
		return v.Chart.Missing()
	}
	return "all the environment of DaemonSet " + DaemonSetName
}

// Env returns one of aws-node's environment variables. It is nil if unset.
func (v Install) Env(name string) chart.Value {
	if v.Chart != nil {
		if value, found := variable(v.Chart.Written, "extraEnv", name); found {
			return value
		}
		return v.Chart.Get(corbel.Path(tree.Join("env", name)))
	}
	container := v.container(DaemonSetName)
	env := corbel.Path(tree.Join(tree.Child(container.Steps, "env")...))
	if value, found := variable(v.field, env, name); found {
		return value
	}
	// With no image it is a patch, and the rest is elsewhere.
	whole := container.Fields["image"] != nil && container.Fields["envFrom"] == nil
	return chart.Value{Known: whole && v.field(env).Known, At: rule.At(v.daemonSet, env)}
}

// variable finds the last entry for a name in a container's list of them.
func variable(get func(corbel.Path) chart.Value, list corbel.Path, name string) (chart.Value, bool) {
	for i, entry := range slices.Backward(tree.As[[]any](get(list).Value)) {
		if tree.As[string](entry, "name") == name {
			value := get(list + corbel.Path("["+strconv.Itoa(i)+"].value"))
			value.Known = value.Known && tree.As[tree.Map](entry, "valueFrom") == nil
			return value, true
		}
	}
	return chart.Value{}, false
}

// Switch returns a variable as true or false. What does not parse is false.
func (v Install) Switch(name string) chart.Value {
	value := v.Env(name)
	value.Value, _ = strconv.ParseBool(tree.Format(value.Value))
	return value
}

// OptIn is Switch for a variable that is off by default in every version of the chart.
func (v Install) OptIn(name string) chart.Value {
	value := v.Switch(name)
	if v.Chart != nil && !value.Set {
		value.Known = value.Known || v.Chart.Written(corbel.Path(tree.Join("env", name))).Known && v.Chart.Written("extraEnv").Off()
	}
	return value
}

// Number returns a variable as a number, or 0.
func (v Install) Number(name string) int {
	number, _ := strconv.Atoi(tree.Format(v.Env(name).Value))
	return number
}

// NetworkPolicy is whether the node agent enforces policy.
func (v Install) NetworkPolicy() chart.Value {
	if v.Chart != nil {
		if agent := v.Chart.Get("nodeAgent.enabled"); agent.Is("false") {
			return agent
		}
		return v.Chart.Get("enableNetworkPolicy")
	}
	agent := v.container("aws-eks-nodeagent")
	for i, arg := range tree.As[[]any](agent.Fields, "args") {
		if text, found := strings.CutPrefix(tree.As[string](arg), "--enable-network-policy"); found {
			value := v.field(corbel.Path(tree.Join(slices.Concat(agent.Steps, []string{"args", strconv.Itoa(i)})...)))
			value.Value = text == "" || text == "=true"
			return value
		}
	}
	return chart.Value{Value: false, Known: v.container(DaemonSetName).Fields["image"] != nil, At: v.At}
}

// Version is the chart's version or the image's tag, or "".
func (v Install) Version() string {
	if v.Chart != nil {
		return v.Chart.Version
	}
	image, _, _ := strings.Cut(tree.As[string](v.container(DaemonSetName).Fields, "image"), "@")
	return image[strings.LastIndex(image, ":")+1:]
}

func (v Install) field(path corbel.Path) chart.Value { return chart.Field(v.in, v.daemonSet, path) }

func (v Install) container(name string) podspec.Container {
	for _, container := range podspec.Containers(v.daemonSet.Unstructured) {
		if container.Fields["name"] == name {
			return container
		}
	}
	return podspec.Container{}
}

// UsesIPv4 is that switch. Every real manifest sets it, so one that does not is
// taken for an excerpt, and the switch for unknown.
func (v Install) UsesIPv4() chart.Value {
	value := v.Switch(IPv4)
	value.Known = value.Known && v.Env(IPv4).Value != nil
	return value
}
