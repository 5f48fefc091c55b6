package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A plan is a tuning's settings on one cluster.
type plan struct {
	settings
	tuning Tuning
	facts  corbel.Facts
	pool   corbel.NodePool
	errs   *valid.Errors
	// profile is the one that is being asked.
	profile string
}

// plan gathers what the user, the profiles and other blocks ask for, and then puts each in its place.
func (t Tuning) plan(facts corbel.Facts, modules []corbel.Declared[need.KernelModule]) *plan {
	p := &plan{tuning: t, facts: facts, errs: &valid.Errors{}}
	p.pool = t.nodes(p.errs, facts.NodePools)
	p.takeImage()
	p.takeWritten()
	if !valid.IsNil(t.Profile) {
		p.ask(t.Profile, field.NewPath("Profile"))
	}
	for _, demand := range modules {
		if name := demand.Need.Name; name != "" && p.canLoad() {
			p.load(field.NewPath("Modules").Key(demand.By), name, demand.Because("it needs the module on every node"))
		}
	}
	p.place()
	slices.SortStableFunc(p.settings, func(a, b setting) int {
		return cmp.Or(slices.Index(places, a.Place)-slices.Index(places, b.Place), strings.Compare(a.Name, b.Name))
	})
	return p
}

// No name can be taken for an option, and no value can hold a second line.
var (
	sysctlName  = regexp.MustCompile(`^[a-z][a-z0-9_]*([./][A-Za-z0-9_][A-Za-z0-9_-]*)+$`)
	sysctlValue = regexp.MustCompile(`^[\t -~]*[!-~][\t -~]*$`)
	moduleName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
)

func (p *plan) takeWritten() {
	t := p.tuning
	p.errs.OptionalLabel(field.NewPath("Name"), t.Name)
	valid.OneOf(p.errs, field.NewPath("PodNetwork"), t.PodNetwork, OwnNetwork, HostNetwork)
	for _, name := range tree.Keys(t.Sysctls) {
		p.takeSysctl(field.NewPath("Sysctls").Key(name), name, t.Sysctls[name])
	}
	for i, module := range t.Modules {
		p.load(field.NewPath("Modules").Index(i), module, corbel.Cause{})
	}
	valid.OneOf(p.errs, field.NewPath("THP"), t.THP, THPAlways, THPAdvised, THPNever)
	if t.THP != "" {
		p.set(Sysfs, sysctl.THPFile, string(t.THP), "")
	}
	p.errs.Between(field.NewPath("HugePages", "Of2Mi"), t.HugePages.Of2Mi, 0, 1<<24)
	p.errs.Between(field.NewPath("HugePages", "Of1Gi"), t.HugePages.Of1Gi, 0, 1<<15)
	if pages := t.HugePages.Of2Mi; pages > 0 && p.index(NodeSysctl, sysctl.HugePages) >= 0 {
		p.errs.Invalid(field.NewPath("HugePages", "Of2Mi"), pages, "Sysctls has %s too; keep one", sysctl.HugePages)
	} else if pages > 0 {
		p.set(NodeSysctl, sysctl.HugePages, int64(pages), "")
	}
	if t.HugePages.Of1Gi > 0 {
		p.set(Sysfs, sysctl.GiantPagesFile, int64(t.HugePages.Of1Gi), "")
	}
	if list := t.Kubelet.ReservedSystemCPUs; list != "" && kubelet.Cores(list) == 0 {
		p.errs.Invalid(field.NewPath("Kubelet", "ReservedSystemCPUs"), list, `write a list of cores, such as "0-1,8"`)
	}
	takeConfig(p, Kubelet, field.NewPath("Kubelet"), t.Kubelet)
	takeConfig(p, KubeProxy, field.NewPath("KubeProxy"), t.KubeProxy)
}

func (p *plan) takeSysctl(at *field.Path, name, value string) {
	switch key := sysctl.Of(name); {
	case !sysctlName.MatchString(name):
		p.errs.Invalid(at, name, `write a sysctl's name, such as "vm.max_map_count"`)
	case !sysctlValue.MatchString(value):
		p.errs.Invalid(at, value, "write one line of printable ASCII")
	case key.Fault(value) != "":
		p.errs.Invalid(at, value, "%s", key.Fault(value))
	case nodemath.Has(p.pool.Kernel, key.Removed):
		p.errs.Invalid(at, name, "Linux %s removed it; remove it", key.Removed)
	case p.index(NodeSysctl, key.Name) >= 0:
		p.errs.Invalid(at, name, "it is also there as %s; keep one", key.Name)
	case ofEachPod(key) && p.tuning.PodNetwork == "":
		p.errs.Invalid(at, name, "each pod has its own, which the node's does not change; set PodNetwork to kernel.OwnNetwork or kernel.HostNetwork")
	default:
		p.set(NodeSysctl, key.Name, key.Printed(value), "")
	}
}

func takeConfig[Config any](p *plan, place Place, at *field.Path, config Config) {
	written, err := kubelet.Written(config)
	if err != nil {
		p.errs.Invalid(at, field.OmitValueType{}, "%v; correct it", err)
	}
	delete(written, "apiVersion")
	delete(written, "kind")
	tree.EachField(written, func(steps []string, value any) { p.set(place, tree.Join(steps...), value, "") })
}

// set adds a value, unless the user has. Two profiles that differ on it are an error.
func (p *plan) set(place Place, name string, value any, why string) {
	s := setting{Setting: Setting{Place: place, Name: name, Why: why}, typed: value, profile: p.profile}
	if value != "" {
		s.Value = tree.Format(value)
	}
	switch i := p.index(place, name); {
	case i < 0:
		p.settings = append(p.settings, s)
	case p.profile != "" && p.settings[i].profile != "" && p.settings[i].Value != s.Value:
		first := p.settings[i]
		p.errs.Invalid(field.NewPath("Profile"), name, "%s wants %s (%s), but %s wants %s (%s); set it yourself, or drop one",
			first.profile, first.Value, first.Why, s.profile, s.Value, s.Why)
	}
}

func (p *plan) canLoad() bool { return p.tuning.carries(Setting{Place: Module}) }

func (p *plan) load(at *field.Path, module string, cause corbel.Cause) {
	if !moduleName.MatchString(module) {
		p.errs.Invalid(at, module, `write a module's name, such as "wireguard"`)
	} else if p.index(Module, module) < 0 {
		p.settings = append(p.settings, setting{Setting: Setting{Place: Module, Name: module, Why: cause.Why}, block: cause.By})
	}
}

// hugePages is the memory that they take, in bytes.
func (p *plan) hugePages() int64 {
	return sysctl.Number(p.value(NodeSysctl, sysctl.HugePages))<<21 + sysctl.Number(p.value(Sysfs, sysctl.GiantPagesFile))<<30
}
