package storage

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
)

// sibling is one block's need for another's object, which orders the two.
type sibling struct{ kind, namespace, name string }

func (n sibling) Need() string {
	return corbel.Ref{Kind: n.kind, Namespace: n.namespace, Name: n.name}.String()
}

func requireDriver(d *corbel.Declaration, provisioner string) {
	if provisioner != "" && !volume.ComesWith(d.Facts().Distribution, provisioner) {
		d.Require(need.CSIDriver{Name: volume.DriverOf(provisioner)})
	}
}

// stateDriver tells the checker of a driver that the cluster provides.
func stateDriver(s *corbel.Scope, provisioner string) error {
	name := volume.DriverOf(provisioner)
	if strings.Contains(name, "/") { // It is not CSI's, so it has no object.
		return nil
	}
	return state(s, need.CSIDriver{Name: name}, &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// stateSnapshots tells the checker of a snapshot controller that the cluster provides.
func stateSnapshots(s *corbel.Scope) error {
	return state(s, need.VolumeSnapshots{}, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: volume.SnapshotController}})
}

// A bundle does not hold Cluster.Provided, so an existing object stands for the need.
func state[N interface {
	corbel.Need
	comparable
}](s *corbel.Scope, provided N, object runtime.Object) error {
	if !slices.Contains(corbel.Offers[N](s), corbel.Declared[N]{Need: provided, By: "Cluster.Provided"}) {
		return nil
	}
	return corbel.External{Block: corbel.Objects{object}}.Render(s)
}
