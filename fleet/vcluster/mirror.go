package vcluster

import (
	"cmp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/version"
)

// coreDNS is what vCluster 0.36 runs for each older Kubernetes. The choice is made
// in its program, and a value that redirects the image has to name it whole.
var coreDNS = map[string]string{"1.30": "1.11.3", "1.31": "1.11.3", "1.32": "1.11.3", "1.33": "1.12.0", "1.34": "1.12.1", "1.35": "1.14.1"}

const newestCoreDNS = "1.14.2"

// mirrored redirects the chart's images, and the two that the control plane starts
// itself. The tenant's own images are the tenant's business.
func mirrored(release corbel.Release, mirror corbel.Mirror) []corbel.Adaptation {
	if mirror.Registry == "" && len(mirror.PullSecrets) == 0 {
		return nil
	}
	f := fit.New(release)
	if len(mirror.PullSecrets) > 0 { // The chart gives them to the account of the tenant's pods too.
		f.Default("controlPlane.advanced.serviceAccount.imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
	if mirror.Registry == "" || f.Text("controlPlane.advanced.defaultImageRegistry") != "" {
		return f.Adaptations()
	}
	images := []corbel.Path{controlPlaneKey + ".image", "controlPlane.distro.k8s.image", "sync.toHost.pods.rewriteHosts.initContainer.image"}
	if f.On(storeKey + ".etcd.deploy.enabled") {
		images = append(images, etcdKey+".image")
	}
	for _, image := range images {
		repository := "/" + f.Text(image+".repository")
		f.Default(image+".registry", strings.TrimSuffix(mirror.Image(cmp.Or(f.Text(image+".registry"), "docker.io")+repository), repository), mirror.Cause())
	}
	minor := version.Minor(cmp.Or(f.Text("controlPlane.distro.k8s.version"), f.Text("controlPlane.distro.k8s.image.tag")))
	f.Default("controlPlane.coredns.deployment.image", mirror.Image("docker.io/coredns/coredns:"+cmp.Or(coreDNS[minor], newestCoreDNS)), mirror.Cause())
	return f.Adaptations()
}
