package storage

import (
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var s3Dynamic = rule.Rule{
	ID:       "storage/s3-dynamic",
	Severity: rule.Error,
	Doc: `A claim waits for Mountpoint to make a volume, or a volume of it names no bucket.

The driver mounts only buckets that exist, each through a PersistentVolume and a claim that names it.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		for _, c := range m.Claims {
			if c.Provisioned() && c.Driver() == volume.S3 {
				p.Report(rule.Finding{
					At: c.At("spec.storageClassName"), Message: fmt.Sprintf("%s waits for a volume from %s, which makes none", c, volume.S3),
					Why: "the claim stays Pending", Fix: `write a PersistentVolume for the bucket, name it in volumeName, and set storageClassName to ""`,
					Related: []rule.Related{c.Class.At("provisioner").Note("its class")},
				})
			}
		}
		for _, v := range m.Volumes {
			if v.Driver() == volume.S3 && v.Spec.CSI.VolumeAttributes["bucketName"] == "" {
				p.Report(rule.Finding{
					At: v.At("spec.csi.volumeAttributes.bucketName"), Message: fmt.Sprintf("volume %s names no bucket", v.Name),
					Why: "it cannot be mounted", Fix: "set bucketName in volumeAttributes",
				})
			}
		}
	},
}

var efsSharedDirectory = rule.Rule{
	ID:       "storage/efs-shared-directory",
	Severity: rule.Warning,
	Doc: `An EFS class gives claims of different namespaces the same folder.

reuseAccessPoint finds an access point by the claim's name alone. Without ensureUniqueDirectory, a folder's name is only what subPathPattern makes it.`,
	Run: func(p *rule.Pass) {
		for _, class := range model.Of(p.Input).Classes {
			finding := rule.Finding{Why: "whoever can make a claim of that name, in any namespace, can read and write another's files"}
			reuse, unique, pattern := class.Get("reuseAccessPoint"), class.Get("ensureUniqueDirectory"), class.Get("subPathPattern")
			switch {
			case class.Provisioner != volume.EFS:
				continue
			case reuse.Is(true):
				finding.At, finding.Message, finding.Fix = reuse.At, "claims of the same name share one access point", "remove reuseAccessPoint"
			case unique.Is(false) && pattern.Set && !strings.Contains(pattern.Text, ".PVC.namespace") && !strings.Contains(pattern.Text, ".PV.name"):
				finding.At, finding.Message = pattern.At, "subPathPattern has neither the claim's namespace nor the volume's name, and nothing else makes it unique"
				finding.Fix, finding.Related = "add ${.PVC.namespace} to it, or remove ensureUniqueDirectory", []rule.Related{unique.At.Note("no suffix is added")}
			default:
				continue
			}
			p.Report(finding)
		}
	},
}

var fsxSize = rule.Rule{
	ID:       "storage/fsx-size",
	Severity: rule.Warning,
	Doc: `A claim asks FSx for Lustre for a size that it does not make.

The driver rounds it up, to 1200 GiB at the least, and all of that is billed.`,
	Run: func(p *rule.Pass) {
		for _, class := range model.Of(p.Input).Classes {
			l, known := class.Lustre()
			for _, c := range class.Claims {
				if asked := volume.GiB(c.Size()); known && asked > 0 && l.Capacity(asked) != asked {
					p.Report(rule.Finding{
						At: c.At("spec.resources.requests.storage"), Message: fmt.Sprintf("%s asks for %d GiB, and gets a file system of %d", c, asked, l.Capacity(asked)),
						Why: "all of it is billed, while quotas count only what was asked for", Fix: fmt.Sprintf("ask for %dGi, or use EFS for a small volume", l.Capacity(asked)),
					})
				}
			}
		}
	},
}
