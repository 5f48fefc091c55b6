package kernel

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Talos is the file /talos.yaml, a patch of the machine configuration.
type Talos struct{}

func (Talos) carries(s Setting) bool { return onNode(s) }

// keptByTalos are the kubelet's fields that it refuses in a patch.
var keptByTalos = []string{
	"authentication", "authorization", "cgroupRoot", "kubeletCgroups", "port", "protectKernelDefaults",
	"resolvConf", "rotateCertificates", "seccompDefault", "staticPodPath", "systemCgroups",
}

func (Talos) deliver(p *plan, at *field.Path, own settings) []parcel {
	machine := tree.Map{}
	var modules []any
	for _, s := range own {
		switch s.Place {
		case Module:
			modules = append(modules, tree.Map{"name": s.Name})
			machine["kernel"] = tree.Map{"modules": modules}
		case NodeSysctl:
			tree.Set(machine, []string{"sysctls", s.Name}, s.Value)
		case Sysfs:
			tree.Set(machine, []string{"sysfs", strings.ReplaceAll(s.Name, "/", ".")}, s.Value)
		case Kubelet:
			if slices.Contains(keptByTalos, tree.Split(s.Name)[0]) {
				p.errs.Invalid(at, s.Name, "Talos sets that field of the kubelet itself; remove it")
			}
			machine["kubelet"] = tree.Map{"extraConfig": own.config(Kubelet)}
		}
	}
	return p.file("/talos.yaml", p.hostNote()+p.yaml(tree.Map{"machine": machine}), own)
}
