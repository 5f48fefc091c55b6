package storage

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
)

var invalidClaim = rule.Rule{
	ID:       "storage/invalid-claim",
	Severity: rule.Error,
	Doc: `A claim lacks a size or an access mode, or is mounted in a way that its volume mode does not allow.

This holds for a StatefulSet's templates and for ephemeral volumes too, where the fault shows only when a pod is made.`,
	Run: func(p *rule.Pass) {
		for _, c := range model.Of(p.Input).Claims {
			report := func(field corbel.Path, message, fix string) {
				p.Report(rule.Finding{At: c.At(field), Message: c.String() + " " + message, Why: "the API server refuses the claim", Fix: fix})
			}
			size := c.Size()
			switch {
			case c.Partial || size.IsZero() && len(c.Spec.AccessModes) == 0 && !c.IsTemplate(): // With neither, it is a patch.
				continue
			case size.Sign() <= 0:
				report("spec.resources.requests.storage", "asks for no size", "set resources.requests.storage")
			case len(c.Spec.AccessModes) == 0:
				report("spec.accessModes", "has no access mode", "set accessModes, such as [ReadWriteOnce]")
			case c.Has(corev1.ReadWriteOncePod) && !all(c.Spec.AccessModes, func(m corev1.PersistentVolumeAccessMode) bool { return m == corev1.ReadWriteOncePod }):
				report("spec.accessModes", "has ReadWriteOncePod with another mode", "keep one")
			}
			for _, use := range c.Uses {
				checkMounts(p, c, use)
			}
		}
	},
}

func checkMounts(p *rule.Pass, c *model.Claim, use model.Use) {
	pod := &use.Workload.Pod.Spec
	for _, list := range []struct {
		name       string
		containers []corev1.Container
	}{{"initContainers", pod.InitContainers}, {"containers", pod.Containers}} {
		for i, container := range list.containers {
			wrong, right := "volumeDevices", "volumeMounts"
			j := slices.IndexFunc(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == use.Volume })
			if c.IsBlock() {
				wrong, right = right, wrong
				j = slices.IndexFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == use.Volume })
			}
			if j >= 0 {
				p.Report(rule.Finding{
					At:      model.PodPlace(use.Workload).At(corbel.Path(fmt.Sprintf("%s[%d].%s[%d]", list.name, i, wrong, j))),
					Message: fmt.Sprintf("%s has volumeMode %s, and is in %s", c, c.Mode(), wrong),
					Why:     "the kubelet never starts the pod", Fix: "list it in " + right,
					Related: []rule.Related{c.At("spec.volumeMode").Note("the claim")},
				})
			}
		}
	}
}

var nodeNameWithWait = rule.Rule{
	ID:       "storage/node-name-with-wait",
	Severity: rule.Error,
	Doc: `A pod sets nodeName, and its claim waits for the scheduler.

With WaitForFirstConsumer it is the scheduler that has a claim bound, and a pod with a nodeName never meets the scheduler.`,
	Run: func(p *rule.Pass) {
		for _, c := range model.Of(p.Input).Claims {
			settled := c.IsBound() || c.Spec.VolumeName != "" || c.Volume != nil || c.Annotations["volume.kubernetes.io/selected-node"] != ""
			// A pod that was read from a cluster was given its node, and did not ask for it.
			pinned := all(c.Uses, func(u model.Use) bool {
				return u.Workload.Pod.Spec.NodeName != "" && (u.Workload.Object.GetKind() != "Pod" || u.Workload.Object.GetUID() == "")
			})
			if c.Class == nil || c.Class.Binding != "WaitForFirstConsumer" || settled || !pinned {
				continue
			}
			for _, use := range c.Uses {
				p.Report(rule.Finding{
					At: model.PodPlace(use.Workload).At("nodeName"), Message: fmt.Sprintf("the pod sets nodeName, and %s is bound only when a pod is scheduled", c),
					Why: "the claim stays Pending, and the pod never starts", Fix: "choose the node with a nodeSelector on " + corev1.LabelHostname,
					Related: []rule.Related{c.Class.At("volumeBindingMode").Note("its class")},
				})
			}
		}
	},
}
