package storage

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var staticMismatch = rule.Rule{
	ID:       "storage/static-mismatch",
	Severity: rule.Error,
	Doc: `A claim and the volume that is meant for it do not fit, or two volumes have one handle.

A claim that names its volume must fit it in size, class, volume mode and access mode. If it leaves the class out, it gets the default one. A pair that name each other bind whatever they say.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		for _, c := range m.Claims {
			switch {
			case c.IsBound() || c.Partial:
			case c.Volume != nil:
				checkPair(p, c, c.Volume)
			case c.Spec.Selector != nil && c.Waits() && (c.ClassName != nil || m.Default != nil || p.Complete()):
				absent(p, rule.Finding{
					At: c.At("spec.selector"), Message: fmt.Sprintf("no volume of the input has the labels, class, size and modes that %s asks for", c),
					Why: "a claim with a selector is never provisioned, so it stays Pending", Fix: "add such a volume, or remove the selector",
				}, len(m.Volumes) > 0)
			}
		}
		checkHandles(p, m)
	},
}

func checkPair(p *rule.Pass, c *model.Claim, v *model.Volume) {
	report := func(field, theirs corbel.Path, fix, message string, args ...any) {
		p.Report(rule.Finding{
			At: c.At(field), Message: fmt.Sprintf("%s %s", c, fmt.Sprintf(message, args...)), Why: "the claim's pods never get that volume", Fix: fix,
			Related: []rule.Related{v.At(theirs).Note("the volume")},
		})
	}
	class, classKnown := "", c.ClassName != nil || c.Class != nil
	switch {
	case c.ClassName != nil:
		class = *c.ClassName
	case c.Class != nil:
		class = c.Class.Name
	}
	reserved, size := v.ReservedFor(), c.Size()
	// The namespace of a claim that states none is often set later, by kustomize.
	ours := reserved.Name == c.Name && (reserved.Namespace == c.Namespace || c.Namespace == "" || c.Namespace == "default" || !known(reserved.Namespace))
	switch {
	case reserved.Name != "" && !ours && !c.IsTemplate() && known(reserved.Name, c.Name):
		report("spec.volumeName", "spec.claimRef", "correct the volume's claimRef", "names volume %s, which is reserved for %s/%s", v.Name, reserved.Namespace, reserved.Name)
	case v.IsBlock() != c.IsBlock():
		report("spec.volumeMode", "spec.volumeMode", "give both the same volumeMode", "has volumeMode %s, and volume %s has not", c.Mode(), v.Name)
	case reserved.Name != "" && c.Spec.VolumeName != "":
	case v.TooSmall(c) && len(v.Spec.Capacity) > 0:
		report("spec.resources.requests.storage", "spec.capacity.storage", "ask for no more than the volume has", "asks for %s, and volume %s has %s", &size, v.Name, v.Spec.Capacity.Storage())
	case v.Lacks(c) != "":
		report("spec.accessModes", "spec.accessModes", "give both the same access modes", "asks for %s, which volume %s does not have", v.Lacks(c), v.Name)
	case reserved.Name == "" && classKnown && class != v.ClassName() && !model.IsPlaceholder(class+v.ClassName()):
		verb := "has the class"
		if c.ClassName == nil {
			verb = "gets the default class"
		}
		report("spec.storageClassName", "spec.storageClassName", fmt.Sprintf("set the claim's storageClassName to %q", v.ClassName()),
			"%s %q, and volume %s has %q", verb, class, v.Name, v.ClassName())
	}
}

// Two volumes of one shared file system are common, and clash only in one pod.
func checkHandles(p *rule.Pass, m *model.Model) {
	users := map[*model.Volume][]model.Use{}
	for _, c := range m.Claims {
		users[c.Volume] = append(users[c.Volume], c.Uses...)
	}
	earlier := map[[2]string][]*model.Volume{}
	for _, v := range m.Volumes {
		if v.Spec.CSI == nil || !known(v.Spec.CSI.VolumeHandle) || m.Volume(v.Name) == nil {
			continue
		}
		key := [2]string{v.Driver(), v.Spec.CSI.VolumeHandle}
		for _, other := range earlier[key] {
			finding := rule.Finding{
				At: v.At("spec.csi.volumeHandle"), Message: fmt.Sprintf("volumes %s and %s have the same volumeHandle", other.Name, v.Name),
				Why: "the kubelet takes them for one, so a pod that mounts both never starts", Fix: "give each a handle of its own",
				Related: []rule.Related{other.At("spec.csi.volumeHandle").Note("the other")},
			}
			together := slices.ContainsFunc(users[v], func(a model.Use) bool {
				return slices.ContainsFunc(users[other], func(b model.Use) bool { return a.Workload == b.Workload })
			})
			differ := !maps.Equal(v.Spec.CSI.VolumeAttributes, other.Spec.CSI.VolumeAttributes)
			released := v.Status.Phase == corev1.VolumeReleased || other.Status.Phase == corev1.VolumeReleased
			if !together {
				finding.Severity, finding.Why = rule.Warning, "a node takes them for one, so a pod can get the other's storage"
			}
			if together || differ && !released {
				p.Report(finding)
				break
			}
		}
		earlier[key] = append(earlier[key], v)
	}
}

var pvNoAffinity = rule.Rule{
	ID:       "storage/pv-no-affinity",
	Severity: rule.Error,
	Doc: `A volume that is on one node, or in one zone, does not say which.

The API server refuses a local volume without nodeAffinity. It takes an EBS one, which gets a warning where the nodes span zones.`,
	Run: func(p *rule.Pass) {
		m, zones := model.Of(p.Input), cluster.Of(p.Input).Zones
		for _, v := range m.Volumes {
			zonal := volume.IsEBS(v.Driver()) && !v.OnEveryNode() && v.Labels[corev1.LabelTopologyZone]+v.Labels[corev1.LabelFailureDomainBetaZone] == ""
			switch {
			case v.Spec.NodeAffinity != nil || m.Volume(v.Name) == nil:
			case v.Spec.Local != nil:
				p.Report(rule.Finding{
					At: v.At("spec.local"), Message: fmt.Sprintf("local volume %s has no nodeAffinity", v.Name),
					Why: "the API server refuses it", Fix: "add nodeAffinity on the node's label " + corev1.LabelHostname,
				})
			case zonal && len(zones) == 0:
				p.Lacks(lacksZones)
			case zonal && len(zones) > 1:
				p.Report(rule.Finding{
					Severity: rule.Warning, At: v.At("spec"), Message: fmt.Sprintf("EBS volume %s has no nodeAffinity, and the nodes span %d zones", v.Name, len(zones)),
					Why: "its pod can be scheduled in another zone, where it cannot be attached", Fix: "add nodeAffinity on the label " + corev1.LabelTopologyZone,
				})
			}
		}
	},
}
