package kernel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/sysctl"
)

// DaemonSet tunes running nodes from a privileged init container, with their own modprobe.
// A pod is ready only while its node has every value. After a reboot it races the
// workloads, and it comes too late for huge pages and for the kubelet's settings.
//
// It is named "node-tuning", then the tuning's Name.
type DaemonSet struct {
	// Namespace must allow privileged pods. Empty means "kube-system".
	Namespace string
	// Image must have sh, sysctl, chroot, tr, grep and sleep. Empty means BusyBox.
	Image string

	_ grow.Room
}

// Object returns the tuning's DaemonSet as written. With no cluster to look the pool
// up in, it selects every Linux node, so Pool must be empty.
func (t Tuning) Object() (*appsv1.DaemonSet, error) {
	if t.Pool != "" {
		return nil, field.Invalid(field.NewPath("Pool"), t.Pool, "outside a Cluster there are no pools; leave it empty, and set a node selector on the result")
	}
	p := t.plan(corbel.Facts{}, nil)
	parcels := p.deliver()
	if err := p.errs.Err(); err != nil {
		return nil, err
	}
	for _, parcel := range parcels {
		if object, ok := parcel.object.(*appsv1.DaemonSet); ok {
			return object, nil
		}
	}
	return nil, field.Required(field.NewPath("Via"), "no DaemonSet has anything to set; render a Cluster for the tuning's files")
}

func (DaemonSet) carries(s Setting) bool { return s.ofKernel() && !s.beforeKubelet() }

func (d DaemonSet) deliver(p *plan, at *field.Path, own settings) []parcel {
	name := strings.TrimSuffix("node-tuning-"+cmp.Or(p.tuning.Name, p.tuning.Pool), "-")
	p.errs.OptionalLabel(at.Child("Namespace"), d.Namespace)
	if len(name) > validation.DNS1123LabelMaxLength {
		p.errs.Required(field.NewPath("Name"), fmt.Sprintf("%q is too long for a label; give a shorter name", name))
	}
	if p.tuning.Pool != "" && p.pool.Name != "" && len(p.pool.Labels) == 0 && len(p.facts.NodePools) > 1 {
		p.errs.Invalid(field.NewPath("Pool"), p.tuning.Pool, "nothing tells this pool's nodes from the others; set its Labels in Cluster.NodePools")
	}
	if len(own) == 0 {
		return nil
	}
	labels := map[string]string{"app.kubernetes.io/name": "node-tuning", "app.kubernetes.io/instance": name}
	return []parcel{{settings: own, object: &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: cmp.Or(d.Namespace, "kube-system"), Labels: labels},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(labels)},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(labels)}, Spec: d.pod(p, own)},
		},
	}}}
}

func (d DaemonSet) pod(p *plan, own settings) corev1.PodSpec {
	image := cmp.Or(d.Image, "docker.io/library/busybox:1.37.0")
	nodes := map[string]string{corev1.LabelOSStable: "linux"}
	maps.Copy(nodes, p.pool.Labels)
	small := corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("1m"), corev1.ResourceMemory: resource.MustParse("8Mi"),
	}}
	pod := corev1.PodSpec{
		// net.* sysctls belong to a network namespace, and this one is the
		// node's. It also lets the pod start before there is a CNI.
		HostNetwork:                   true,
		NodeSelector:                  nodes,
		Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		PriorityClassName:             "system-node-critical",
		AutomountServiceAccountToken:  new(false),
		TerminationGracePeriodSeconds: new(int64(1)),
		InitContainers: []corev1.Container{{
			Name: "tune", Image: image, Resources: small,
			Command:                  []string{"sh", "-ec", p.hostNote() + own.writing() + own.verifying()},
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true)},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		}},
		// Only the init container is privileged. This one keeps the pod, so that a reboot tunes again.
		Containers: []corev1.Container{{
			Name: "hold", Image: image, Resources: small,
			Command: []string{"sleep", "2147483647"},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
	if p.facts.Distribution == corbel.EKS {
		// A pod that tolerates Fargate's taint would wait there for ever.
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: "eks.amazonaws.com/compute-type", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"fargate"}},
			}}},
		}}}
	}
	if script := own.where(anyoneReads).verifying(); script != "" {
		pod.Containers[0].ReadinessProbe = &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-ec", script}}}, TimeoutSeconds: 5, FailureThreshold: 1,
		}
	}
	if len(own.in(Module)) > 0 {
		pod.Volumes = []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}}
		pod.InitContainers[0].VolumeMounts = []corev1.VolumeMount{{Name: "host", MountPath: "/host", ReadOnly: true}}
	}
	return pod
}

// anyoneReads is false for the keys that the kernel shows only to a privileged process.
func anyoneReads(s Setting) bool {
	return !slices.Contains([]string{"net.core.bpf_jit_harden", "net.core.bpf_jit_kallsyms", "net.core.bpf_jit_limit"}, s.Name)
}

func (all settings) writing() string {
	var script strings.Builder
	for _, s := range all {
		switch s.Place {
		case Module: // The node's modprobe knows how its modules are compressed and signed.
			fmt.Fprintf(&script, "[ -d /sys/module/%s ] || chroot /host modprobe %s\n", strings.ReplaceAll(s.Name, "-", "_"), s.Name)
		case NodeSysctl:
			fmt.Fprintf(&script, "sysctl -w %s\n", quote(s.argument()+"="+s.Value))
		case Sysfs:
			fmt.Fprintf(&script, "echo %s >/sys/%s\n", s.Value, s.Name)
		}
	}
	return script.String()
}

// verifying reads each value back, as the kernel rounds some and another program may write them too.
func (all settings) verifying() string {
	var script strings.Builder
	for _, s := range all {
		switch s.Place {
		case NodeSysctl:
			fmt.Fprintf(&script, "sysctl -n %[1]s | tr '\\t' ' ' | grep -qxFe %[2]s || { sysctl %[1]s; echo differs from the tuning; exit 1; }\n", s.argument(), quote(s.Value))
		case Sysfs:
			fmt.Fprintf(&script, "grep -qF '[%s]' /sys/%s || { echo /sys/%[2]s differs from the tuning; exit 1; }\n", s.Value, s.Name)
		}
	}
	return script.String()
}

// argument is the name for the sysctl program. An interface with a dot in its name needs the form with slashes.
func (s Setting) argument() string {
	if strings.Contains(s.Name, "/") {
		return sysctl.Path(s.Name)
	}
	return s.Name
}

// quote keeps text from the shell, and from the kubelet, which expands $(NAME).
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "$", "$$").Replace(text) + "'"
}
