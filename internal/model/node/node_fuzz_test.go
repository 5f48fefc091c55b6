package node_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// FuzzNodeText gives the same text to each reader of what sets up a node: shell, sysctl.conf, cloud-init, MIME and TOML.
func FuzzNodeText(f *testing.F) {
	for _, seed := range []string{
		"#!/bin/sh\nsysctl -w net.core.somaxconn=x || true\necho 1 | tee /proc/sys/vm/swappiness\nmodprobe \"$m\" wireguard",
		"#!/bin/bash\ncat <<EOF >/etc/sysctl.d/9.conf\n-net.ipv4.ip_forward = 0\nEOF\nnsenter -t 1 -n sh -c 'printf \"2\\n\" > /proc/sys/fs/file-max'",
		"#cloud-config\nwrite_files: [{path: /etc/sysctl.conf, content: a.b=1}]\nruncmd: [[sysctl, -w, a=1], modprobe a]",
		"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/x-shellscript\n\n#!/bin/sh\nsysctl a=1\n--b--",
		"[settings.kernel.sysctl]\n\"vm.max_map_count\" = \"1\"\n[settings.kubernetes]\nmax-pods = 1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		object := func(apiVersion, kind string, spec tree.Map) corbel.Object {
			return corbel.Object{Unstructured: &unstructured.Unstructured{Object: tree.Map{"apiVersion": apiVersion, "kind": kind, "metadata": tree.Map{"name": "a"}, "spec": spec}}}
		}
		container := tree.Map{"name": "a", "command": []any{"sh", "-c", text}, "securityContext": tree.Map{"privileged": true}}
		in := rule.NewInput(&corbel.Bundle{
			Objects: []corbel.Object{
				object("apps/v1", "DaemonSet", tree.Map{"template": tree.Map{"spec": tree.Map{"hostNetwork": true, "containers": []any{container}}}}),
				object("karpenter.k8s.aws/v1", "EC2NodeClass", tree.Map{"userData": text}),
			},
			NodeFiles: []corbel.NodeFile{{Path: "/etc/sysctl.d/a.conf", Content: text}, {Path: "/etc/modules-load.d/a.conf", Content: text}},
		}, rule.Context{})
		for _, r := range kernel.Rules() {
			for _, finding := range r.Check(in).Findings {
				require.NotEmpty(t, finding.Message, r.ID)
				require.NotEmpty(t, finding.Fix, r.ID)
			}
		}
	})
}
