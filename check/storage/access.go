package storage

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var rwxOnBlock = rule.Rule{
	ID:       "storage/rwx-on-block",
	Severity: rule.Error,
	Doc: `A claim asks for many nodes of a driver whose volumes are disks.

A disk's file system belongs to one node. EBS shares only io2, and only as a raw device; it has no ReadOnlyMany either.`,
	Run: func(p *rule.Pass) {
		for _, c := range model.Of(p.Input).Claims {
			mode := corev1.ReadWriteMany
			if volume.IsEBS(c.Driver()) && c.Has(corev1.ReadOnlyMany) && c.Provisioned() {
				mode = corev1.ReadOnlyMany
			}
			if !c.Has(mode) || !volume.TraitsOf(c.Driver()).OneNode || c.Volume != nil && (c.Volume.OnEveryNode() || c.IsBound()) {
				continue
			}
			finding := rule.Finding{
				At: c.At("spec.accessModes"), Message: fmt.Sprintf("%s asks for %s, and a volume of %s is a disk for one node", c, mode, c.Driver()),
				Why: "the driver refuses it, and the pods never start", Fix: "use a shared file system such as EFS or NFS, or a claim for each replica",
			}
			if c.IsBlock() && mode == corev1.ReadWriteMany {
				d, known := c.Disk()
				if !known || d.Type == "io2" {
					continue
				}
				finding.Message, finding.Fix = fmt.Sprintf("%s asks for %s, and several nodes cannot attach %s", c, mode, d.Type), "use a class of type io2"
			}
			if c.Volume == nil {
				finding.Related = []rule.Related{c.Class.At("provisioner").Note("its class")}
			}
			p.Report(finding)
		}
	},
}

var rwoShared = rule.Rule{
	ID:       "storage/rwo-shared",
	Severity: rule.Warning,
	Doc: `Several pods of a workload share a claim that only one node, or one pod, can have.

A rolling update starts the new pod before it stops the old, so one replica is enough. With ReadWriteOncePod, more replicas are an error. Pods that are kept on one node, and drivers that attach nothing, are left alone.`,
	Run: func(p *rule.Pass) {
		for _, c := range model.Of(p.Input).Claims {
			onePod := c.Has(corev1.ReadWriteOncePod)
			if c.IsTemplate() || !onePod && (!c.Has(corev1.ReadWriteOnce) || c.Has(corev1.ReadWriteMany) || c.Has(corev1.ReadOnlyMany)) {
				continue
			}
			for _, use := range c.Uses {
				finding, always := overlap(p, use.Workload)
				if finding.Message == "" || !onePod && harmless(p, c, use.Workload) {
					continue
				}
				switch {
				case onePod && always:
					finding.Severity = rule.Error
				case !onePod && !always && c.Class == nil && c.Volume == nil: // Many a driver would not mind.
					finding.Severity = rule.Info
				}
				finding.At, finding.Related = use.At, []rule.Related{c.At("spec.accessModes").Note("the claim")}
				finding.Message = fmt.Sprintf("%s is %s, and %s", c, c.Spec.AccessModes[0], finding.Message)
				finding.Why = "a pod on a second node gets a Multi-Attach error, and never starts"
				if onePod {
					finding.Why = "a second pod is never scheduled"
				}
				p.Report(finding)
			}
		}
	},
}

// overlap says how a workload comes to have two pods at once, and whether it always has.
func overlap(p *rule.Pass, w *workload.Workload) (f rule.Finding, always bool) {
	spec := tree.As[tree.Map](w.Object.Object, "spec")
	replicas, set := spec["replicas"].(int64)
	if !set && spec["replicas"] == nil {
		replicas = 1
	}
	f.Fix = "use a StatefulSet with a claim for each replica, or a ReadWriteMany volume"
	switch kind := w.Object.GetKind(); {
	case kind == "DaemonSet" && !oneNode(p, w):
		f.Message, f.Fix = "a DaemonSet has a pod on every node", "use an ephemeral volume or a hostPath, or a ReadWriteMany volume"
	case (kind == "Deployment" || kind == "StatefulSet") && replicas > 1:
		f.Message = fmt.Sprintf("%d replicas share it", replicas)
	case kind == "Deployment" && replicas == 1 && startsFirst(tree.As[tree.Map](spec, "strategy")):
		f.Message, f.Fix = "a rolling update keeps the old pod until the new one is ready", "set strategy.type to Recreate"
		return f, false
	}
	return f, true
}

// startsFirst reports whether a Deployment of one replica needs its new pod before it stops its old one.
func startsFirst(strategy tree.Map) bool {
	limit := func(key string, roundUp bool) int {
		value := intstr.FromString("25%")
		if written, _ := tree.Get(strategy, "rollingUpdate", key); written != nil {
			value = intstr.Parse(tree.Format(written))
		}
		pods, _ := intstr.GetScaledValueFromIntOrPercent(&value, 1, roundUp) // What cannot be read is for the schema rules.
		return pods
	}
	return (strategy["type"] == nil || strategy["type"] == "RollingUpdate") && limit("maxSurge", true) > 0 && limit("maxUnavailable", false) == 0
}

func oneNode(p *rule.Pass, w *workload.Workload) bool {
	facts, pod := cluster.Of(p.Input), &w.Pod.Spec
	return facts.AllNodes && facts.NodeCount == 1 || pod.NodeName != "" || pod.NodeSelector[corev1.LabelHostname] != ""
}

// harmless reports whether pods that share a ReadWriteOnce claim all get it.
func harmless(p *rule.Pass, c *model.Claim, w *workload.Workload) bool {
	if affinity := w.Pod.Spec.Affinity; oneNode(p, w) || affinity != nil && affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		return true
	}
	driver := c.Driver()
	local := volume.TraitsOf(driver).Local || c.Class != nil && c.Class.Provisioner == volume.NoProvisioner || c.Volume != nil && c.Volume.Spec.Local != nil
	switch {
	case local: // The scheduler puts all of them where the volume is.
		return w.Object.GetKind() != "DaemonSet"
	case c.Volume != nil && (c.Volume.Spec.NFS != nil || c.Volume.Spec.HostPath != nil), c.Volume == nil && c.Matched:
		return true
	}
	// Only a CSI driver attaches, and the name of one has no slash.
	return model.InstalledIn(p.Input).Unattached[driver] || strings.Contains(driver, "/")
}
