package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

//go:embed node-init
var nodeInit string

const containerdConfig = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "overlayfs"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
`

// workloads are the images that a suite may ask [Images] for. To add one, have
// the install script provide its program.
var workloads = []struct {
	tag, user string
	programs  []file
}{
	{Traefik, "", []file{{from: "conda/bin/traefik", name: "usr/local/bin/traefik"}}},
	{NetworkPolicies, "", []file{{from: "go/kube-network-policies", name: "usr/bin/netpol"}}},
	{EnvoyGateway, "", []file{{from: "go/envoy-gateway", name: "usr/local/bin/envoy-gateway"}}},
	{CiliumOperator, "", []file{{from: "go/cilium-operator", name: "usr/bin/cilium-operator-generic"}}},
	{Istiod, "1337:1337", []file{{from: "go/istiod", name: "usr/local/bin/pilot-discovery"}}},
	{Echo, "1338", []file{{from: "go/echo-server", name: "usr/local/bin/server"}, {from: "go/echo-client", name: "usr/local/bin/client"}}},
}

type builder struct {
	cache, work string
	base        layer
}

// Build writes the node image and the workload images for "docker load", from
// what the install script has put in cache.
func Build(ctx context.Context, cache string, w io.Writer) error {
	work, err := os.MkdirTemp("", "images")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	b := builder{cache: cache, work: work}
	if b.base, err = treeLayer(work, filepath.Join(cache, "base")); err != nil {
		return err
	}
	node, err := b.node(ctx)
	if err != nil {
		return err
	}
	images := []image{node}
	for _, workload := range workloads {
		built, err := b.program(workload.tag, workload.programs...)
		if err != nil {
			return err
		}
		built.user = workload.user
		images = append(images, built)
	}
	return save(w, images...)
}

// program returns the base image with programs from the cache added. It runs the first.
func (b builder) program(tag string, programs ...file) (image, error) {
	var files []file
	for _, program := range programs {
		files = append(files, file{name: program.name, from: filepath.Join(b.cache, program.from)})
	}
	top, err := fileLayer(b.work, files...)
	return image{tags: []string{tag}, layers: []layer{b.base, top}, entrypoint: []string{"/" + programs[0].name}}, err
}

func (b builder) node(ctx context.Context) (image, error) {
	files, err := b.kubeadmImages(ctx)
	if err != nil {
		return image{}, err
	}
	for _, name := range []string{"kubeadm", "kubelet", "kubectl"} {
		files = append(files, file{name: "usr/bin/" + name, from: filepath.Join(b.cache, "conda/bin", name)})
	}
	debian, errDebian := treeLayer(b.work, filepath.Join(b.cache, "node"))
	ours, errOurs := fileLayer(b.work, append(files,
		file{name: "usr/bin/node-init", text: nodeInit},
		file{name: "etc/os-release", text: `PRETTY_NAME="corbel lab"` + "\n"},
		file{name: "kind/version", text: "v" + Kubernetes},
		file{name: "kind/manifests/default-cni.yaml", text: network},
	)...)
	return image{tags: []string{nodeImage}, layers: []layer{debian, ours}, entrypoint: []string{"/usr/bin/node-init"}}, errors.Join(errDebian, errOurs)
}

// kubeadmImages returns the archives that a node imports when it starts, and
// the configuration that names one of their images.
func (b builder) kubeadmImages(ctx context.Context) ([]file, error) {
	kubeadm := exec.CommandContext(ctx, filepath.Join(b.cache, "conda/bin/kubeadm"), "config", "images", "list", "--kubernetes-version", Kubernetes)
	var complaints strings.Builder
	kubeadm.Stderr = &complaints
	list, err := kubeadm.Output()
	if err != nil {
		return nil, fmt.Errorf("list kubeadm's images: %w: %s", err, &complaints)
	}
	var pause string
	var controlPlane []image
	everyNode := []image{{tags: []string{BusyBox}, layers: []layer{b.base}}}
	for tag := range strings.FieldsSeq(string(list)) {
		name, _, _ := strings.Cut(path.Base(tag), ":")
		if name == "pause" {
			pause = tag
			everyNode = append(everyNode, image{tags: []string{tag}, layers: []layer{b.base}, entrypoint: []string{"sleep", "2147483647"}})
			continue
		}
		folder := "conda/bin"
		if !strings.HasPrefix(name, "kube-") {
			folder = "go"
		}
		built, err := b.program(tag, file{from: path.Join(folder, name), name: "usr/local/bin/" + name})
		if err != nil {
			return nil, err
		}
		if name == "kube-proxy" || name == "coredns" {
			everyNode = append(everyNode, built)
		} else {
			controlPlane = append(controlPlane, built)
		}
	}
	first, errFirst := b.archive("node.tar", everyNode)
	second, errSecond := b.archive("control-plane.tar", controlPlane)
	config := file{name: "etc/containerd/config.toml", text: fmt.Sprintf(containerdConfig, pause)}
	return []file{first, second, config}, errors.Join(errFirst, errSecond)
}

func (b builder) archive(name string, images []image) (file, error) {
	out, err := os.Create(filepath.Join(b.work, name))
	if err != nil {
		return file{}, err
	}
	return file{name: "kind/images/" + name, from: out.Name()}, errors.Join(save(out, images...), out.Close())
}
