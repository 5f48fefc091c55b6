package kernel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Bottlerocket is the file /user-data, in TOML. It has settings for only some of the kubelet's
// fields. THP and pages of 1 GiB are boot parameters, for which a new node reboots once.
type Bottlerocket struct{}

func (Bottlerocket) nodeOS() corbel.NodeOS { return corbel.Bottlerocket }

func (Bottlerocket) carries(s Setting) bool { return onNode(s) }

func (b Bottlerocket) deliver(p *plan, at *field.Path, own settings) []parcel {
	return p.file(userDataFile, b.userData(p, at, own), own)
}

func (b Bottlerocket) userData(p *plan, at *field.Path, own settings) string {
	root := tree.Map{}
	set := func(value any, steps ...string) { tree.Set(root, append([]string{"settings"}, steps...), value) }
	boot := func(parameter, value string) {
		set([]any{value}, "boot", "kernel-parameters", parameter)
		set(true, "boot", "reboot-to-reconcile")
	}
	for _, s := range own {
		switch {
		case s.Place == Module:
			set(tree.Map{"allowed": true, "autoload": true}, "kernel", "modules", s.Name)
		case s.Place == NodeSysctl && strings.Contains(s.Name, "/"):
			p.errs.Invalid(at, s.Name, "Bottlerocket cannot name an interface that has a dot; use a kernel.DaemonSet alone for it")
		case s.Place == NodeSysctl:
			set(s.Value, "kernel", "sysctl", s.Name)
		case s.Name == sysctl.THPFile:
			boot("transparent_hugepage", s.Value)
		case s.Name == sysctl.GiantPagesFile:
			// Parameters come in no fixed order, so the size must be one that holds wherever it stands.
			boot("default_hugepagesz", "1G")
			boot("hugepages", s.Value)
			if own.index(NodeSysctl, sysctl.HugePages) >= 0 {
				p.errs.Invalid(field.NewPath("HugePages"), field.OmitValueType{}, "Bottlerocket's settings can set aside pages of one size; keep one")
			}
		case s.Name == "memoryManagerPolicy" && s.Value == "Static" && own.index(Kubelet, "reservedMemory") < 0:
			p.errs.Required(field.NewPath("Kubelet", "ReservedMemory"), "without it Bottlerocket passes over the static memory policy")
		case s.Name == "reservedMemory":
			set(b.byNUMANode(s.typed), "kubernetes", kubelet.BottlerocketNUMA)
		case kubelet.BottlerocketKeys[s.Name] != "":
			set(s.typed, "kubernetes", kubelet.BottlerocketKeys[s.Name])
		case kubelet.BottlerocketKeys[tree.Split(s.Name)[0]] != "":
			steps := tree.Split(s.Name)
			set(s.typed, slices.Concat([]string{"kubernetes", kubelet.BottlerocketKeys[steps[0]]}, steps[1:])...)
		default:
			p.errs.Invalid(at, s.Name, "corbel knows no setting of Bottlerocket for that field of the kubelet; remove it")
		}
	}
	var text strings.Builder
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	p.errs.Include(encoder.Encode(root))
	return p.withinEC2(at, p.hostNote()+text.String())
}

func (Bottlerocket) byNUMANode(reservations any) tree.Map {
	table := tree.Map{}
	for _, r := range tree.As[[]any](reservations) {
		table[strconv.FormatInt(tree.As[int64](r, "numaNode"), 10)] = tree.Overlay(tree.As[tree.Map](r, "limits"), tree.Map{"enabled": true})
	}
	return table
}
