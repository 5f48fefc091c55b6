package storage_test

import (
	"fmt"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func snapshotClass(name, driver string) string {
	return fmt.Sprintf("{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: %s}, driver: %s, deletionPolicy: Delete}", name, driver)
}

// snapshot is named "monday", and is of the claim "data".
func snapshot(namespace, class, status string) string {
	return fmt.Sprintf(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: monday, namespace: %s},
 spec: {volumeSnapshotClassName: %s, source: {persistentVolumeClaimName: data}}, status: {%s}}`, namespace, class, status)
}

func TestSnapshotStackMissing(t *testing.T) {
	controller := func(values string) string {
		return `{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: snapshots, namespace: kube-system},
 spec: {repo: "https://piraeus.io/helm-charts", chart: snapshot-controller, version: 5.2.0, valuesContent: "` + values + `"}}`
	}
	nfsChart := func(values string) string { return ruletest.Helm("csi-driver-nfs", "4.13.4", "values: {"+values+"}") }
	copies := snapshotClass("copies", ebs)
	run(t, "snapshot-stack-missing", cases{
		{Name: "an add-on may have it", Input: docs{copies}, Lacks: "the rest"},
		{Name: "the whole cluster", Input: docs{copies, ebsChart("")}, Complete: true, Want: docs{"^error .*controller is not"}},
		{Name: "its chart", Input: docs{copies, controller("")}, Complete: true},
		{Name: "without CRDs", Input: docs{copies, controller("installCRDs: false")}, Complete: true, Want: docs{"CRDs are switched off"}},
		{Name: "its pods", Input: docs{copies, pod("containers: [{image: 'registry.k8s.io/sig-storage/snapshot-controller:v8.6.0'}]")}, Complete: true},
		{Name: "GKE has it", Input: docs{copies}, Facts: corbel.Facts{Distribution: corbel.GKE}, Complete: true},
		{Name: "NFS's chart has it", Input: docs{snapshotClass("a", nfs), nfsChart("externalSnapshotter: {enabled: true}")}, Complete: true},
		{Name: "no sidecar", Input: docs{snapshotClass("a", nfs), controller(""), nfsChart("controller: {enableSnapshotter: false}")}, Want: docs{"^error .*snapshotter of"}},
		{Name: "a claim of EFS", Input: docs{controller(""), class(efs, ""), claim("1Gi", ofA), snapshot("shop", "null", "")}, Want: docs{"^error .*takes no snapshots"}},
		{Name: "no default class", Input: docs{controller(""), copies, snapshot("shop", "null", "")}, Complete: true, Want: docs{"no default one"}},
		{Name: "no such class", Input: docs{controller(""), copies, snapshot("shop", "other", "")}, Complete: true, Want: docs{"other is not in"}},
		{Name: "the chart's class", Input: docs{controller(""), ebsChart("volumeSnapshotClasses: [{name: a}]"), snapshot("shop", "a", "")}, Complete: true},
	})
}

func TestDataSourceMismatch(t *testing.T) {
	const restores = ", dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}"
	from := func(more ...string) docs {
		return append(docs{class(ebs, ""), namedClass("b", auto, ""), claim("10Gi", ofA), snapshotClass("copies", ebs)}, more...)
	}
	monday := snapshot("shop", "copies", "")
	run(t, "data-source-mismatch", cases{
		{Name: "a restore", Input: from(monday, namedClaim("copy", "10Gi", ofA+restores))},
		{Name: "to the other driver", Input: from(monday, namedClaim("copy", "10Gi", "storageClassName: b"+restores)), Want: docs{"^error .*source is of " + ebs}},
		{Name: "raw", Input: from(monday, namedClaim("copy", "10Gi", ofA+restores+", volumeMode: Block")), Want: docs{"source has Filesystem"}},
		{Name: "the source may have grown", Input: from(monday, namedClaim("copy", "5Gi", ofA+restores)), Want: docs{"^warning "}},
		{Name: "it has", Input: from(snapshot("shop", "copies", "restoreSize: 5Gi"), namedClaim("copy", "5Gi", ofA+restores))},
		{Name: "it has not", Input: from(snapshot("shop", "copies", "restoreSize: 10Gi"), namedClaim("copy", "5Gi", ofA+restores)), Want: docs{"^error "}},
		{Name: "another namespace", Input: from(snapshot("bank", "copies", ""), namedClaim("copy", "10Gi", ofA+restores)), Want: docs{"^warning .*in namespace bank"}},
		{Name: "no group", Input: docs{claim("1Gi", "dataSource: {kind: VolumeSnapshot, name: monday}")}, Want: docs{"no apiGroup"}},
		{Name: "a populator", Input: docs{claim("1Gi", "dataSourceRef: {apiGroup: volsync.backube, kind: ReplicationDestination, name: data}")}},
		{Name: "the snapshot's class", Input: from(snapshotClass("other", auto), snapshot("shop", "other", "")), Want: docs{"class other is for " + auto}},
		{Name: "a clone of EFS", Input: docs{class(efs, ""), claim("1Gi", ofA+", dataSource: {kind: PersistentVolumeClaim, name: b}")}, Want: docs{"makes no clones"}},
	})
}
