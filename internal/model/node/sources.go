package node

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// NodeClass is Karpenter's kind.
var NodeClass = schema.GroupKind{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass"}

// A View is all that the input does to nodes.
type View struct {
	Setups            []*Setup
	Kubelets, Proxies []Config
}

// Of reads DaemonSets, node classes, node files and configurations.
func Of(in *rule.Input) *View {
	return rule.Shared(in, func(in *rule.Input) *View {
		v := &View{Setups: slices.Concat(tuners(in), nodeClasses(in), nodeFiles(in), configurations(in), amendments(in))}
		for _, s := range v.Setups {
			if len(s.kubelets) > 0 {
				v.Kubelets = append(v.Kubelets, s.kubelet(in, v.Setups))
			}
			for _, c := range s.proxies {
				c.Fields = tree.Overlay(proxyDefaults(cmp.Or(c.Made, cluster.Of(in).Distribution)), c.Written)
				v.Proxies = append(v.Proxies, c)
			}
		}
		return v
	})
}

// MaxPods returns the most pods that some machines admit, or 0, and where that is said.
// What a pool's kubelets are told wins over what the pool declares.
func MaxPods(in *rule.Input, m cluster.Machines) (int, rule.Location) {
	pods, at := m.MaxPods, m.MaxPodsAt
	for _, c := range Of(in).Kubelets {
		limit := c.Get("maxPods")
		if number, isNumber := limit.Value.(int64); isNumber && limit.Set && m.Pool != "" && c.Covers(Among(m)) {
			if pods, at = int(number), limit.At; !c.IsAll() {
				break
			}
		}
	}
	return pods, at
}

// kubelet returns the one configuration that its parts make, over any files for all nodes.
func (s *Setup) kubelet(in *rule.Input, setups []*Setup) Config {
	c := layered(s.kubelets)
	c.Setup, c.Nodes, c.Fields = s, s.Nodes, c.Written
	for _, other := range setups {
		if s.Pool != "" && other.IsAll() && len(other.kubelets) > 0 && !other.kubelets[0].Whole {
			c.Fields = tree.Overlay(layered(other.kubelets).Written, c.Fields)
		}
	}
	return overBase(in, c)
}

// layered lays each over those before it. A field is located in the last that has it.
func layered(parts []Config) Config {
	c := parts[0]
	for _, part := range parts[1:] {
		c.Written, c.Whole, c.Merges, c.Made = tree.Overlay(c.Written, part.Written), c.Whole || part.Whole, c.Merges || part.Merges, cmp.Or(c.Made, part.Made)
	}
	c.At = func(field string) rule.Location {
		for _, part := range slices.Backward(parts) {
			if _, has := tree.Get(part.Written, tree.Split(field)...); has && len(part.Written) > 0 {
				return part.At(field)
			}
		}
		return parts[0].At(field)
	}
	return c
}

func overBase(in *rule.Input, c Config) Config {
	c.Made = cmp.Or(c.Made, cluster.Of(in).Distribution)
	image := kubelet.Image{OS: c.OS, Distribution: c.Made}
	if machines := c.Machines(in); len(machines) == 1 {
		image.CPUs, image.MaxPods = machines[0].CPUs, machines[0].MaxPods
	}
	if base := image.Base(); !c.Whole && base != nil {
		c.Fields, c.Whole, c.Merges = image.Effective(c.Fields), true, base["evictionHard"] != nil
	}
	return c
}

func tuners(in *rule.Input) (setups []*Setup) {
	for _, w := range workload.All(in) {
		if w.Object.Ref().GroupKind() != gvk.DaemonSet {
			continue
		}
		s := &Setup{Nodes: Running(w.Pod.Spec), At: rule.At(w.Object, ""), Tuner: &w.Object}
		if pools := in.Facts().NodePools; len(pools) == 1 && s.Covers(Nodes{Labels: pools[0].Labels}) {
			s.Nodes = poolNamed(in, "")
		}
		if s.readContainers(w); len(s.Sysctls)+len(s.Modules)+len(s.Sysfs) > 0 {
			setups = append(setups, s)
		}
	}
	return setups
}

// FamilyOf returns the operating system of a node class, and where that is said.
func FamilyOf(class corbel.Object) (corbel.NodeOS, rule.Location) {
	family, field := tree.As[string](class.Object, "spec", "amiFamily"), corbel.Path("spec.amiFamily")
	if family == "" {
		family, _, _ = strings.Cut(tree.As[string](class.Object, "spec", "amiSelectorTerms", "0", "alias"), "@")
		field = "spec.amiSelectorTerms[0].alias"
	}
	if os := corbel.NodeOS(strings.ToLower(family)); os == corbel.AL2023 || os == corbel.Bottlerocket {
		return os, rule.At(class, field)
	}
	return "", rule.Location{}
}

func nodeClasses(in *rule.Input) (setups []*Setup) {
	for _, class := range in.Objects(NodeClass) {
		s := &Setup{Nodes: Nodes{Unknown: true}, At: rule.At(class, "")}
		if pool := class.GetLabels()[kubelet.PoolLabel]; pool != "" {
			s.Nodes = poolNamed(in, pool)
		}
		s.OS, _ = FamilyOf(class)
		data := textAt(class, "spec", "userData")
		s.readData(data, data.text, 0)

		// Karpenter lays its own fields over the user data's.
		s.kubelets = append(s.kubelets, Config{
			Written: tree.As[tree.Map](class.Object, "spec", "kubelet"),
			Merges:  s.OS == "", // Nothing is known of the signals that its image lists.
			At: func(field string) rule.Location {
				return rule.At(class, corbel.Path(strings.TrimSuffix("spec.kubelet."+field, ".")))
			},
		})
		setups = append(setups, s)
	}
	return setups
}

func nodeFiles(in *rule.Input) (setups []*Setup) {
	byPool := map[string]*Setup{}
	for _, file := range in.NodeFiles() {
		s := byPool[file.Pool]
		if s == nil {
			s = &Setup{Nodes: poolNamed(in, file.Pool), At: rule.AtNodeFile(file)}
			byPool[file.Pool], setups = s, append(setups, s)
		}
		s.readFile(place{whole: rule.AtNodeFile(file), text: file.Content}, file.Path, file.Content, 0)
	}
	return setups
}

// amendments are those of kube-proxy's ConfigMap. The rest of that is taken to be as it was installed.
func amendments(in *rule.Input) (setups []*Setup) {
	for _, a := range in.Amendments() {
		if a.ConfigValues != nil && a.Of.Namespace == "kube-system" && strings.TrimSuffix(a.Of.Name, "-config") == "kube-proxy" {
			written, _ := tree.MapFrom(a.ConfigValues.Values) // What is no tree sets nothing.
			at := rule.AtAmendment(a)
			setups = append(setups, &Setup{At: at, proxies: []Config{{Written: written, Whole: true, At: func(string) rule.Location { return at }}}})
		}
	}
	return setups
}

// configurations are those that stand as objects, or in the ConfigMaps of kubeadm and EKS.
func configurations(in *rule.Input) (setups []*Setup) {
	add := func(object corbel.Object, several bool) *Setup {
		setups = append(setups, &Setup{Nodes: Nodes{Unknown: several}, At: rule.At(object, "")})
		return setups[len(setups)-1]
	}
	for _, kind := range []schema.GroupKind{gvk.KubeletConfig, gvk.KubeProxyConfig, gvk.NodeConfig} {
		for _, object := range in.Objects(kind) {
			add(object, len(in.Objects(kind)) > 1 || kind == gvk.NodeConfig).readDocument(object.Object, true, func(field string) rule.Location {
				return rule.At(object, corbel.Path(field))
			})
		}
	}
	for _, object := range in.Objects(gvk.KindCluster) {
		s := add(object, false)
		read := func(steps ...string) {
			for i := range tree.As[[]any](object.Object, steps...) {
				patch := textAt(object, tree.Child(steps, strconv.Itoa(i))...)
				s.readKindPatch(patch, patch.text)
			}
		}
		read("kubeadmConfigPatches")
		for i := range tree.As[[]any](object.Object, "nodes") {
			read("nodes", strconv.Itoa(i), "kubeadmConfigPatches")
		}
	}
	for _, source := range [][2]string{{"kubelet-config", "kubelet"}, {"kube-proxy", "config.conf"}, {"kube-proxy-config", "config"}} {
		if object, found := in.Object(corbel.Ref{Kind: gvk.ConfigMap.Kind, Namespace: "kube-system", Name: source[0]}); found {
			text := textAt(object, "data", source[1])
			for _, document := range documents(text.text) {
				add(object, false).readDocument(document, true, text.field)
			}
		}
	}
	for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
		for _, object := range in.Objects(schema.GroupKind{Group: gvk.KubeadmCluster.Group, Kind: kind}) {
			flags := Config{Written: kubeadmFlags(object.Object), At: func(string) rule.Location { return rule.At(object, "nodeRegistration.kubeletExtraArgs") }}
			for _, s := range setups {
				if len(s.kubelets) > 0 && s.kubelets[0].Whole {
					s.kubelets = append(s.kubelets, flags)
				}
			}
		}
	}
	return setups
}

// field finds a field of a configuration by its last name, in YAML or in Bottlerocket's TOML.
func (p place) field(field string) rule.Location {
	steps := tree.Split(strings.TrimPrefix(field, nodeConfigFields))
	if len(steps) == 0 {
		return p.line(0)
	}
	name := steps[0]
	if key := kubelet.BottlerocketKeys[name]; key != "" && strings.Contains(p.text, key) {
		name = key
	}
	if last := steps[len(steps)-1]; len(last) > 2 && strings.Count(p.text, last) == 1 {
		name = last
	}
	at := p.find(name)
	if p.object == nil {
		at.Field = cmp.Or(corbel.Path(tree.Join(steps...)), at.Field)
	}
	return at
}
