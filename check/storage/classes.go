package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/volume"
)

const lacksZones = "the nodes' zones (Node objects, or NodePool.Zones)"

var immediateBinding = rule.Rule{
	ID:       "storage/immediate-binding",
	Severity: rule.Warning,
	Doc: `A class of zonal or node-local volumes binds before its pod is scheduled.

Immediate, the default, picks a zone or a node with no regard to the pod. If the pod cannot run there, it stays Pending for good.`,
	Run: func(p *rule.Pass) {
		facts, m := cluster.Of(p.Input), model.Of(p.Input)
		for _, class := range m.Classes {
			if class.Binding != "Immediate" {
				continue
			}
			finding := rule.Finding{
				At:  class.At("volumeBindingMode"),
				Why: "a volume can be made where its pod cannot run, and then the pod stays Pending",
				Fix: "set volumeBindingMode to WaitForFirstConsumer; the field is immutable, so recreate the class, which leaves its volumes alone",
			}
			traits := volume.TraitsOf(class.Provisioner)
			zonal := traits.Zonal && len(class.Zones) != 1
			local := traits.Local || class.Provisioner == volume.NoProvisioner && slices.ContainsFunc(m.Volumes, func(v *model.Volume) bool {
				return v.Spec.Local != nil && v.Spec.ClaimRef == nil && v.ClassName() == class.Name
			}) && slices.ContainsFunc(m.Claims, func(c *model.Claim) bool { return c.Class == class && c.Volume == nil })
			switch {
			case zonal && len(facts.Zones) == 0:
				p.Lacks(lacksZones)
			case zonal && len(facts.Zones) > 1:
				finding.Message = fmt.Sprintf("volumeBindingMode is Immediate, but volumes of %s are zonal and the nodes span %d zones", class.Provisioner, len(facts.Zones))
				for _, zone := range facts.Zones {
					finding.Related = append(finding.Related, zone.At.Note("there are nodes in "+zone.Name))
				}
				p.Report(finding)
			case local && facts.NodeCount > 1:
				finding.Message = fmt.Sprintf("volumeBindingMode is Immediate, but volumes of %s stay on one node of %d", class.Provisioner, facts.NodeCount)
				p.Report(finding)
			}
		}
	},
}

// platformClasses come with one distribution or another.
var platformClasses = []string{
	"gp2", "standard", "standard-rwo", "premium-rwo", "default", "managed", "managed-csi", "managed-premium", "managed-csi-premium",
	"azurefile", "azurefile-csi", "azurefile-premium", "azurefile-csi-premium", "local-path", "hostpath", "microk8s-hostpath", "do-block-storage",
}

var classMissing = rule.Rule{
	ID:       "storage/class-missing",
	Severity: rule.Error,
	Doc: `A claim has no class to make its volume, and no volume suits it.

It is an error with --complete. Otherwise it is a warning if the name is a slip away from a class of the input, or if the cluster is on EKS, which has no default class. Where a chart or a manifest may make the class, only a plain slip is reported, as a warning.`,
	Run: func(p *rule.Pass) {
		m, facts := model.Of(p.Input), cluster.Of(p.Input)
		var names []string
		for _, class := range m.Classes {
			names = append(names, class.Name)
		}
		hasDefault := slices.ContainsFunc(m.Classes, func(c *model.Class) bool { return c.DefaultAt != nil }) ||
			slices.Contains([]corbel.Distribution{corbel.Kind, corbel.K3s, corbel.GKE, corbel.AKS}, facts.Distribution)
		for _, c := range m.Claims {
			if !c.Waits() || c.Partial || c.Spec.Selector != nil {
				continue
			}
			finding := rule.Finding{At: c.At("spec.storageClassName"), Why: "the claim stays Pending, and so do its pods", Fix: "add the class, or name one that exists"}
			suspicious := false
			switch {
			case c.ClassName == nil && hasDefault:
				continue
			case c.ClassName == nil:
				finding.Message, finding.Fix = fmt.Sprintf("%s names no class, and no StorageClass is the default", c), "name a class, or make one the default"
				suspicious = facts.OnEKS() && len(names) > 0
			case *c.ClassName == "":
				finding.Message, finding.Fix = fmt.Sprintf(`%s has the class "", which provisions nothing, and no volume suits it`, c), "add its PersistentVolume, or name a class"
			case m.HasClass(*c.ClassName) || !known(*c.ClassName) || slices.ContainsFunc(names, model.IsPlaceholder),
				slices.Contains(platformClasses, *c.ClassName) && !p.Complete():
				continue
			default:
				finding.Message = fmt.Sprintf("StorageClass %s is not in the input", *c.ClassName)
				// gp2 and gp3, or ssd-1 and ssd-2, are two classes and no slip.
				if meant, near := nearest.Word(*c.ClassName, names); near && withoutDigits(meant) != withoutDigits(*c.ClassName) {
					finding.Message, suspicious = fmt.Sprintf("%s; did you mean %q?", finding.Message, meant), true
				}
				if _, slip := nearest.Slip(*c.ClassName, names); slip && model.InstalledIn(p.Input).Unseen != "" {
					finding.Severity = rule.Warning
					p.Report(finding)
					continue
				}
			}
			absent(p, finding, suspicious)
		}
	},
}

func withoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r >= '0' && r <= '9' }), "")
}

var multipleDefaults = rule.Rule{
	ID:       "storage/multiple-defaults",
	Severity: rule.Warning,
	Doc: `Two classes are both the default.

Of two StorageClasses the newer wins, so the order of creation decides. Two default snapshot classes of one driver are an error: the controller refuses to choose.`,
	Run: func(p *rule.Pass) {
		type holder struct {
			name string
			at   rule.Location
		}
		first := map[string]holder{}
		contest := func(among, name string, at *rule.Location, f rule.Finding) {
			switch other, taken := first[among]; {
			case at == nil:
			case !taken:
				first[among] = holder{name, *at}
			case other.name != name:
				f.At, f.Message = *at, fmt.Sprintf("%s and %s are both the default %s", other.name, name, among)
				f.Fix, f.Related = "remove the annotation from one", []rule.Related{other.at.Note("the other default")}
				p.Report(f)
			}
		}
		m := model.Of(p.Input)
		for _, class := range m.Classes {
			contest("StorageClass", class.Name, class.DefaultAt, rule.Finding{Why: "a claim that names no class gets whichever was created last"})
		}
		for _, class := range m.SnapshotClasses {
			contest("VolumeSnapshotClass of "+class.Driver, class.Name, class.DefaultAt, rule.Finding{Severity: rule.Error, Why: "a snapshot that names no class fails"})
		}
	},
}
