package deploy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/deploy"
)

func TestAClaimIsRecreatedOnlyIfItsLossIsNamed(t *testing.T) {
	f := newFixture(t)
	f.apply(noWait, f.yaml(claim, class))
	changed := f.yaml(strings.Replace(claim, "ReadWriteOnce", "ReadWriteMany", 1), class)
	options := deploy.Options{NoWait: true, Recreate: f.ref("PersistentVolumeClaim", "data")}
	_, err := f.try(options, changed)
	require.ErrorContains(t, err, "lose its data")

	options.Remove = options.Recreate
	assert.Contains(t, f.change(f.apply(options, changed), "PersistentVolumeClaim", "data").Reason, "recreated")
}

func TestAClaimCannotShrink(t *testing.T) {
	f := newFixture(t)
	f.apply(noWait, f.yaml(claim, class))
	require.ErrorContains(t, f.refused(noWait, f.yaml(strings.Replace(claim, "1Gi", "1Mi", 1), class)), "storage/resize")
}

func TestAPruneKeepsVolumesSnapshotsAndTheClassesThatTheyName(t *testing.T) {
	crd := func(kind, plural, scope string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: ` + plural + `.snapshot.storage.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}},
  spec: {group: snapshot.storage.k8s.io, scope: ` + scope + `, names: {kind: ` + kind + `, plural: ` + plural + `},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	}
	f := newFixture(t)
	stays := f.yaml(configMap("stays", ""))
	f.apply(noWait, stays, f.yaml(
		crd("VolumeSnapshot", "volumesnapshots", "Namespaced"),
		crd("VolumeSnapshotContent", "volumesnapshotcontents", "Cluster"),
		crd("VolumeSnapshotClass", "volumesnapshotclasses", "Cluster"),
		strings.Replace(claim, "spec: {", "spec: {volumeAttributesClassName: NS, ", 1),
		`{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: NS}, driverName: a.test, parameters: {a: b}}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: NS}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}}`,
		`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: NS, namespace: NS}, spec: {volumeSnapshotClassName: NS}}`,
		`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotContent, metadata: {name: NS}, spec: {deletionPolicy: Delete}}`,
		`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: NS}, driver: a.test}`))

	kept := 0
	for _, change := range f.apply(pruning, stays).Changes {
		assert.NotEqual(t, deploy.Remove, change.Action, "%s", change.Ref)
		if change.Action == deploy.Keep {
			kept++
		}
	}
	assert.Equal(t, 9, kept)
}
