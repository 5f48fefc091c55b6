package kernel

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// Talos is the file /talos.yaml, a patch of the machine configuration.
type Talos struct {
	// Version is the Talos for which that configuration was generated. From "1.14" the kubelet's
	// settings are a document of their own, and the older form is refused. Empty means an earlier one.
	Version string
}

func (Talos) nodeOS() corbel.NodeOS { return talos }

func (Talos) carries(s Setting) bool { return onNode(s) }

// keptByTalos are the kubelet's fields that it refuses in a patch.
var keptByTalos = []string{
	"authentication", "authorization", "cgroupRoot", "kubeletCgroups", "port", "protectKernelDefaults",
	"resolvConf", "rotateCertificates", "seccompDefault", "staticPodPath", "systemCgroups",
}

func (t Talos) deliver(p *plan, at *field.Path, own settings) []parcel {
	if t.Version != "" && version.Minor(t.Version) == "" {
		p.errs.Invalid(at.Child("Version"), t.Version, `write one such as "1.14"`)
	}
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
		}
	}
	var documents []tree.Map
	if config := own.config(Kubelet); len(config) > 0 && version.AtLeast(version.Minor(t.Version), "1.14") {
		documents = []tree.Map{{"apiVersion": "v1alpha1", "kind": "KubeletConfig", "config": config}}
	} else if len(config) > 0 {
		machine["kubelet"] = tree.Map{"extraConfig": config}
	}
	if len(machine) > 0 {
		documents = slices.Insert(documents, 0, tree.Map{"machine": machine})
	}
	return p.file("/talos.yaml", p.hostNote()+p.yaml(documents...), own)
}
