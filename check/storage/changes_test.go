package storage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

type change struct {
	name          string
	before, after docs
	// want matches all the findings, a line each.
	want string
}

func runChanges(t *testing.T, id string, changes []change) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			var lines []string
			after := ruletest.Read(t, append(c.after, driver(ebs))...)
			for _, f := range check.Run(after, check.Options{NoBuiltIn: true, Rules: only(t, id), Previous: ruletest.Read(t, c.before...)}).Findings {
				lines = append(lines, fmt.Sprint(f.Severity, " ", f.Message))
			}
			assert.Regexp(t, "^"+c.want+"$", strings.Join(lines, "\n"))
		})
	}
}

func TestResize(t *testing.T) {
	failed := strings.TrimSuffix(claim("99Gi", ofA), "}") + ", status: {capacity: {storage: 10Gi}}}"
	runChanges(t, "storage/resize", []change{
		{"shrinks", docs{claim("10Gi", ofA)}, docs{claim("10G", ofA)}, "error .*shrinks from 10Gi to 10G"},
		{"another unit", docs{claim("1Gi", ofA)}, docs{claim("1024Mi", ofA), class(ebs, "")}, ""},
		{"a failed expansion is taken back", docs{failed}, docs{claim("20Gi", ofA)}, ""},
		{"the class is unknown", docs{claim("1Gi", ofA)}, docs{claim("2Gi", ofA)}, ""},
		{"no class", docs{claim("1Gi", `storageClassName: ""`)}, docs{claim("2Gi", `storageClassName: ""`)}, "error .*no class to expand it"},
	})
}

func TestPruneData(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	kept := namedClaim("data, annotations: {argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}", "1Gi", ofA)
	runChanges(t, "storage/prune-data", []change{
		{"the policy is unknown", docs{claim("1Gi", ofA)}, nil, "warning PersistentVolumeClaim shop/data .*"},
		{"it is Retain", docs{claim("1Gi", ofA), class(ebs, "reclaimPolicy: Retain")}, nil, "info .*"},
		{"it was guarded", docs{kept, class(ebs, "")}, nil, ""},
		{"but its namespace was not", docs{kept, class(ebs, ""), namespace}, nil, "error Namespace shop .*"},
		{"an empty namespace", docs{namespace}, nil, ""},
		{"a snapshot", docs{snapshot("shop", "a", ""), snapshotClass("a", ebs)}, nil, "error VolumeSnapshot .*"},
		{"a volume", docs{volume("v", "persistentVolumeReclaimPolicy: Delete")}, nil, "error PersistentVolume v .*"},
	})
}

func TestImmutableFields(t *testing.T) {
	const pinned = ", nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}"
	runChanges(t, "change/immutable-field", []change{
		{"a class", docs{with(ebs, "type: gp2")}, docs{with(ebs, "type: gp3")}, "error parameters of a StorageClass .*"},
		{"attributes", docs{attributes("v1", "type: gp2")}, docs{attributes("v1", "type: gp3")}, "error parameters of a VolumeAttributesClass .*"},
		{"a volume's source", docs{volume("v", "local: {path: /a}")}, docs{volume("v", "local: {path: /b}")}, "error spec.local.path .*"},
		{"its affinity is set once", docs{volume("v", rwo)}, docs{volume("v", rwo+pinned)}, ""},
		{"a claim's volume", docs{claim("1Gi", "volumeName: a")}, docs{claim("1Gi", "volumeName: b")}, "error spec.volumeName .*"},
		{"its size and attributes", docs{claim("1Gi", ofA)}, docs{claim("2Gi", namesFast)}, ""},
		{"a snapshot's source", docs{snapshot("shop", "a", "")}, docs{strings.Replace(snapshot("shop", "a", ""), ": data}", ": b}", 1)}, "error spec.source .*"},
	})
}
