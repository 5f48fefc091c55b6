package storage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/storage"
)

var gib = resource.MustParse("1Gi")

func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}, InitContainers: []corev1.Container{{Name: "init"}}}}
}

func TestAttachReachesEveryKindOfWorkload(t *testing.T) {
	job := batchv1.JobSpec{Template: template()}
	for _, workload := range []runtime.Object{
		&corev1.Pod{Spec: template().Spec},
		&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: template()}},
		&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: template()}},
		&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: template()}},
		&batchv1.Job{Spec: job},
		&batchv1.CronJob{Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: job}}},
	} {
		require.NoError(t, storage.Attach(workload, storage.Mount{Path: "/data", Volume: storage.Claim{Name: "a.b"}}))
		assert.Contains(t, tree.Format(workload), `{"name":"a-b","persistentVolumeClaim":{"claimName":"a.b"}}`)
	}
	for _, other := range []runtime.Object{nil, (*corev1.Pod)(nil), &corev1.Service{}} {
		assert.ErrorContains(t, storage.Attach(other), "cannot attach")
	}
}

func TestAVolumeThatIsMountedTwiceIsDeclaredOnce(t *testing.T) {
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: template()}}
	for _, volume := range []storage.Volume{storage.PerReplica{Name: "a", Size: gib}, storage.Ephemeral{Name: "b", Size: gib}} {
		path := "/" + tree.Format(len(set.Spec.Template.Spec.Containers[0].VolumeMounts))
		require.NoError(t, storage.Attach(set, storage.Mount{Path: path, Volume: volume}, storage.Mount{Path: path, Volume: volume, Container: "init"}))
	}
	assert.Len(t, set.Spec.VolumeClaimTemplates, 1)
	assert.Len(t, set.Spec.Template.Spec.Volumes, 1)
	assert.Len(t, set.Spec.Template.Spec.InitContainers[0].VolumeMounts, 2)
}

func TestAttachReportsEveryMistakeAndChangesNothing(t *testing.T) {
	pod := &corev1.Pod{Spec: template().Spec}
	err := storage.Attach(pod,
		storage.Mount{Path: "/a", Volume: storage.EmptyDir{Name: "a"}},
		storage.Mount{Path: "/a", Volume: storage.Claim{Name: "a"}},
		storage.Mount{Path: "b", Container: "other", SubPath: "../x"},
		storage.Mount{Path: "/c", Volume: storage.PerReplica{Name: "c", Namespace: "shop"}},
		storage.Mount{Path: "/d", Volume: storage.EmptyDir{Name: "d", Memory: true}},
		storage.Mount{Path: "/e", Volume: storage.Image{Name: "e", Reference: "https://a/b", Pull: "Sometimes"}},
		storage.Mount{Path: "/f", Volume: storage.Claim{Name: "f", Block: true}, ReadOnly: true})
	for _, field := range []string{
		"[1].Path", "[1].Volume.Name", "[2].Path", "[2].SubPath", "[2].Container", "[2].Volume", "[3].Volume.Namespace", "[3].Volume.Size", "[3].Volume",
		"[4].Volume.Limit", "[5].Volume.Reference", "[5].Volume.Pull", "[6]",
	} {
		require.ErrorContains(t, err, "mounts"+field+": ")
	}
	assert.NotContains(t, err.Error(), "mounts[0]")
	assert.Equal(t, template().Spec, pod.Spec)
}
