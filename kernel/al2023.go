package kernel

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// AL2023 is the file /user-data, for a launch template: a NodeConfig, and a script that writes
// the boot files. A node that EKS does not manage needs one more part, with its cluster's details.
type AL2023 struct{}

func (AL2023) nodeOS() corbel.NodeOS { return corbel.AL2023 }

func (AL2023) carries(s Setting) bool { return onNode(s) }

func (a AL2023) deliver(p *plan, at *field.Path, own settings) []parcel {
	return p.file(userDataFile, a.userData(p, at, own), own)
}

func (AL2023) userData(p *plan, at *field.Path, own settings) string {
	// Lines end as a shell script's must, where mime/multipart would write CRLF.
	const delimiter = "--corbel"
	var message strings.Builder
	message.WriteString("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"corbel\"\n\n")
	part := func(contentType, body string) {
		if strings.Contains("\n"+body, "\n"+delimiter) {
			p.errs.Invalid(at, field.OmitValueType{}, "a line starts with %s, which would end its part; remove it", delimiter)
		}
		fmt.Fprintf(&message, "%s\nContent-Type: %s\n\n%s\n", delimiter, contentType, body)
	}
	if config := own.config(Kubelet); len(config) > 0 {
		part("application/node.eks.aws", p.yaml(tree.Map{
			"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": tree.Map{"kubelet": tree.Map{"config": config}},
		}))
	}
	if files := p.bootFiles(own); len(files) > 0 {
		script := "#!/bin/bash\nset -eu\n"
		for _, f := range files {
			// No line of a boot file can be this marker, as none starts with a dot.
			script += fmt.Sprintf("cat >%s <<'.end'\n%s.end\n", f.file.Path, f.file.Content)
		}
		for _, command := range activating(files) {
			script += strings.Join(command, " ") + "\n"
		}
		part(`text/x-shellscript; charset="us-ascii"`, script)
	}
	return p.withinEC2(at, message.String()+delimiter+"--\n")
}
