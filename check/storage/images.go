package storage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/version"
)

func eachImage(p *rule.Pass, visit func(w *workload.Workload, v corev1.Volume, at rule.Location)) {
	for _, w := range workload.All(p.Input) {
		for i, v := range w.Pod.Spec.Volumes {
			if v.Image != nil {
				visit(w, v, model.PodPlace(w).At(corbel.Path(fmt.Sprintf("volumes[%d].image.reference", i))))
			}
		}
	}
}

var imageVolumeUnsupported = rule.Rule{
	ID:       "storage/image-volume-unsupported",
	Severity: rule.Error,
	Doc: `A pod has an image volume, and the cluster cannot mount one.

Before Kubernetes 1.35 it needs the feature gate ImageVolume, in the API server and in the kubelet. It also needs containerd 2.1 or CRI-O 1.31, and with a subPath 2.2 or 1.33.`,
	Run: func(p *rule.Pass) {
		eachImage(p, func(w *workload.Workload, v corev1.Volume, at rule.Location) {
			finding, found := gateOff(p)
			if !found {
				finding, found = runtimeTooOld(p, &w.Pod.Spec, v.Name)
			}
			if finding.At = at; found {
				p.Report(finding)
			}
		})
	},
}

func gateOff(p *rule.Pass) (rule.Finding, bool) {
	minor, facts := model.Kubernetes(p.Input), cluster.Of(p.Input)
	byDefault := version.AtLeast(minor, "1.35")
	server, kubelet := model.Gate(p.Input, "ImageVolume", byDefault)
	f := rule.Finding{Why: "the pod is refused, or starts without its files", Fix: "switch the gate on in the API server and the kubelet, or upgrade to 1.35"}
	switch {
	case minor == "":
		p.Lacks(lacksVersion)
	case !version.AtLeast(minor, "1.31"):
		f.Message, f.Fix = fmt.Sprintf("Kubernetes %s has no image volumes", minor), "upgrade to 1.35"
	case server.Off():
		f.Message = fmt.Sprintf("the feature gate ImageVolume is off in the API server of Kubernetes %s", minor)
		f.Related = []rule.Related{server.At.Note("it is not switched on here")}
	case kubelet.Off():
		f.Message = fmt.Sprintf("the feature gate ImageVolume is off in the kubelet of Kubernetes %s", minor)
		f.Related = []rule.Related{kubelet.At.Note("it is not switched on here")}
	case byDefault:
	case facts.OnEKS():
		f.Message, f.Fix = fmt.Sprintf("the feature gate ImageVolume is off in EKS %s, and cannot be switched on", minor), "upgrade to 1.35"
		f.Related = []rule.Related{facts.DistributionAt.Note("the cluster is on EKS")}
	case !server.Known || !kubelet.Known:
		p.Lacks(lacksGates)
	}
	return f, f.Message != ""
}

// runtimes has the first version of each that mounts an image, and the first that mounts a part of one.
var runtimes = map[string][2]string{"containerd": {"2.1", "2.2"}, "cri-o": {"1.31", "1.33"}}

func runtimeTooOld(p *rule.Pass, pod *corev1.PodSpec, name string) (rule.Finding, bool) {
	subPath := slices.ContainsFunc(slices.Concat(pod.Containers, pod.InitContainers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name && m.SubPath+m.SubPathExpr != "" })
	})
	var f rule.Finding
	candidates := model.Candidates(p.Input, pod)
	if !all(candidates, func(m cluster.Machines) bool { return m.Runtime != "" }) {
		p.Lacks("the nodes' container runtime (Node objects, or NodePool.Runtime)")
		return f, false
	}
	for _, m := range slices.Backward(candidates) {
		program, have, _ := strings.Cut(m.Runtime, "://")
		have, _, _ = strings.Cut(strings.ReplaceAll(have, "~", "-"), "-")
		switch floors, known := runtimes[program]; {
		case !known || !version.AtLeast(have, "0.0"):
			return f, false
		case !version.AtLeast(have, floors[0]):
			f.Message, f.Why = fmt.Sprintf("%s has %s %s, which mounts no images", m.Name, program, have), "the container is never created"
			f.Fix = fmt.Sprintf("upgrade %s to %s", program, floors[0])
		case subPath && !version.AtLeast(have, floors[1]):
			f.Message, f.Why = fmt.Sprintf("%s has %s %s, which ignores the subPath of an image", m.Name, program, have), "the whole image is mounted, without a word"
			f.Fix = fmt.Sprintf("upgrade %s to %s, or mount the whole image", program, floors[1])
		default:
			return f, false
		}
		f.Related = []rule.Related{m.RuntimeAt.Note("the runtime")}
	}
	return f, true
}

var floatingImage = rule.Rule{
	ID:       "storage/floating-image",
	Severity: rule.Warning,
	Doc: `An image volume has no tag, or the tag "latest".

It is then pulled at every start of a pod, so its files can change with no change to the workload.`,
	Run: func(p *rule.Pass) {
		eachImage(p, func(_ *workload.Workload, v corev1.Volume, at rule.Location) {
			reference := v.Image.Reference
			_, tag, _ := strings.Cut(path.Base(reference), ":")
			if known(reference) && !strings.Contains(reference, "@") && (tag == "" || tag == "latest") {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("volume %s follows the latest %s", v.Name, strings.TrimSuffix(reference, ":latest")),
					Why: "its files can change whenever a pod restarts, and differ between replicas", Fix: "pin a version's tag, or a digest",
				})
			}
		})
	},
}
