package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var invalidParameter = rule.Rule{
	ID:       "storage/invalid-parameter",
	Severity: rule.Error,
	Doc: `A class lacks a parameter that its driver needs, or has one that it refuses.

The API server takes any parameters, so the fault shows only when a claim is made. A class that serves only volumes of the input is left alone. In a StorageClass object, a value that is no string is for the schema rules.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		for _, class := range m.Classes {
			report := func(key, fix, message string, args ...any) {
				p.Report(rule.Finding{At: class.Get(key).At, Message: fmt.Sprintf(message, args...), Why: "no volume of the class can be made", Fix: fix})
			}
			for _, key := range tree.Keys(class.Parameters) {
				if _, isText := class.Parameters[key].(string); !isText && class.Parameters[key] != nil && class.InChart {
					report(key, "put the value in quotes", "%s is of type %s, and a parameter must be a string", key, tree.TypeOf(class.Parameters[key]))
				}
			}
			// A class with no parameters is often only a name, which existing volumes and their claims share.
			if len(class.Claims) == 0 && (len(class.Parameters) == 0 || slices.ContainsFunc(m.Volumes, func(v *model.Volume) bool { return v.ClassName() == class.Name })) {
				continue
			}
			for _, key := range requiredParameters[class.Provisioner] {
				if !class.Get(key).Set {
					report(key, "set it", "%s needs the parameter %s", class.Provisioner, key)
				}
			}
			switch class.Provisioner {
			case volume.EBS, volume.AutoEBS:
				checkEBS(class, report)
			case volume.EFS:
				checkEFS(class, report)
			case volume.FSx:
				checkFSx(class, report)
			case volume.NFS:
				checkChoice(class, report, "onDelete", "delete", "retain", "archive")
			}
		}
	},
}

type reporter func(key, fix, message string, args ...any)

var requiredParameters = map[string][]string{
	volume.EFS: {"provisioningMode", "directoryPerms"}, volume.FSx: {"subnetId"}, volume.NFS: {"server", "share"},
}

var (
	ebsNumbers = []string{"iops", "iopsPerGB", "throughput", "volumeInitializationRate"}
	ebsKeys    = append([]string{
		"type", "fsType", "encrypted", "kmsKeyId", "allowAutoIOPSPerGBIncrease", "allowAutoIOPSIncreaseOnModify", "blockExpress", "blockSize", "inodeSize",
		"bytesPerInode", "numberOfInodes", "ext4BigAlloc", "ext4ClusterSize", "ext4EncryptionSupport", "blockAttachUntilInitialized",
	}, ebsNumbers...)
)

func checkEBS(class *model.Class, report reporter) {
	for _, key := range tree.Keys(class.Parameters) {
		// A later driver may have more keys, so only a slip is reported.
		switch meant, near := nearest.Word(key, ebsKeys); {
		case strings.EqualFold(key, "multiAttachEnabled"):
			report(key, "remove it: an io2 claim with ReadWriteMany and volumeMode Block is multi-attached", "%s has no parameter %s", class.Provisioner, key)
		case near && !strings.EqualFold(key, meant):
			report(key, "write it as "+meant, "%s has no parameter %s; did you mean %q?", class.Provisioner, key, meant)
		}
	}
	for _, key := range ebsNumbers {
		if value := class.Get(key); value.Set && value.Known() && value.Number() <= 0 && value.Text != "0" {
			report(key, "write a whole number with no unit", "%s is %q, which is no number", key, value.Text)
		}
	}
	checkChoice(class, report, "type", append(tree.Keys(volume.EBSLimits), "sbg1", "sbp1")...) // The last two are Snow's.
}

func checkEFS(class *model.Class, report reporter) {
	checkChoice(class, report, "provisioningMode", "efs-ap", "s3files-ap")
	sources := slices.DeleteFunc([]string{"fileSystemId", "fileSystemIdConfigRef", "fileSystemIdSecretRef"}, func(key string) bool { return !class.Get(key).Set })
	switch {
	case len(sources) == 0:
		report("fileSystemId", "set it, or fileSystemIdConfigRef or fileSystemIdSecretRef", "%s needs the parameter fileSystemId", volume.EFS)
	case len(sources) > 1:
		report(sources[1], "remove one", "both %s and %s are set", sources[0], sources[1])
	}
	if class.Get("gidRangeStart").Set != class.Get("gidRangeEnd").Set {
		report("gidRangeStart", "set both, or neither", "only one of gidRangeStart and gidRangeEnd is set")
	}
}

func checkFSx(class *model.Class, report reporter) {
	const key = "perUnitStorageThroughput"
	if !checkChoice(class, report, "deploymentType", "SCRATCH_1", "SCRATCH_2", "PERSISTENT_1", "PERSISTENT_2") {
		return
	}
	switch l, known := class.Lustre(); {
	case !known || !class.Get(key).Set:
	case l.Throughputs() == nil:
		report(key, "remove it, or set a persistent deploymentType", "a scratch file system takes no %s", key)
	case !slices.Contains(l.Throughputs(), l.Throughput):
		report(key, fmt.Sprint("use one of ", l.Throughputs()), "%s is %s, which %s does not allow", key, class.Get(key).Text, l.Deployment)
	}
}

func checkChoice(class *model.Class, report reporter, key string, allowed ...string) (fine bool) {
	value := class.Get(key)
	fine = !value.Set || !value.Known() || slices.ContainsFunc(allowed, func(choice string) bool { return strings.EqualFold(choice, value.Text) })
	if !fine {
		report(key, "use one of "+strings.Join(allowed, ", "), "%s is %q, which %s does not allow", key, value.Text, class.Provisioner)
	}
	return fine
}
