package vcluster

import (
	"cmp"
	"net/url"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Store is [EmbeddedDatabase], [DeployedEtcd], [EmbeddedEtcd], [ExternalEtcd] or
// [ExternalDatabase]. A running tenant can move only to a deployed or an embedded etcd.
type Store interface {
	setStore(*draft)
	// outside is whether the control plane reaches it over the network.
	outside() bool
}

func (EmbeddedDatabase) outside() bool { return false }
func (DeployedEtcd) outside() bool     { return false }
func (EmbeddedEtcd) outside() bool     { return false }
func (ExternalEtcd) outside() bool     { return true }
func (ExternalDatabase) outside() bool { return true }

func (t Tenant) store() Store {
	if valid.IsNil(t.Store) {
		return EmbeddedDatabase{}
	}
	return t.Store
}

const (
	controlPlaneKey corbel.Path = "controlPlane.statefulSet"
	storeKey        corbel.Path = "controlPlane.backingStore"
	etcdKey                     = storeKey + ".etcd.deploy.statefulSet"

	defaultReplicas = 3
)

func storeField(name string) *field.Path { return field.NewPath("Store", name) }

// EmbeddedDatabase is SQLite in the control plane's one pod.
type EmbeddedDatabase struct {
	Volume Volume
}

func (e EmbeddedDatabase) setStore(d *draft) {
	d.Set(storeKey+".database.embedded.enabled", true)
	e.Volume.set(d, controlPlaneKey)
}

// DeployedEtcd is etcd in pods of its own. It is the way to replicas with no licence.
type DeployedEtcd struct {
	// Replicas is the number of etcd's members, and of the control plane's pods.
	// It is odd, and zero means three.
	Replicas int
	// Volume is each member's.
	Volume Volume
}

func (e DeployedEtcd) setStore(d *draft) {
	const suffix = "-etcd"
	if name := d.tenant.Name; len(name) <= longestName && len(name+suffix) > longestName {
		d.Invalid(field.NewPath("Name"), name, "leaves no room for the name of etcd's StatefulSet; use at most %d characters", longestName-len(suffix))
	}
	d.Set(storeKey+".etcd.deploy.enabled", true)
	d.quorum(e.Replicas)
	d.replicate(e.Replicas)
	d.spread(etcdKey, "vcluster-etcd", e.Replicas)
	e.Volume.set(d, etcdKey)
}

// EmbeddedEtcd is a member of etcd in each of the control plane's pods. It needs the [Free] plan.
type EmbeddedEtcd struct {
	// Replicas is odd, and zero means three.
	Replicas int
	// Volume is each member's.
	Volume Volume
}

func (e EmbeddedEtcd) setStore(d *draft) {
	d.needs(Free, field.NewPath("Store"))
	d.Set(storeKey+".etcd.embedded.enabled", true)
	d.quorum(e.Replicas)
	d.replicate(e.Replicas)
	e.Volume.set(d, controlPlaneKey)
}

// ExternalEtcd is an etcd that you run, for this tenant alone.
type ExternalEtcd struct {
	// Replicas is the number of the control plane's pods. Zero means three.
	Replicas int
	// Endpoint is a host:port. It is required.
	Endpoint string
	// Secret, in the tenant's namespace, holds the client's ca.crt, tls.crt and
	// tls.key. It is required.
	Secret string
}

func (e ExternalEtcd) setStore(d *draft) {
	const volume, folder = "etcd-client", "/etc/etcd-client"
	d.Text(storeField("Endpoint"), e.Endpoint, "give etcd's host:port")
	d.OptionalHostPort(storeField("Endpoint"), e.Endpoint)
	d.Name(storeField("Secret"), e.Secret)
	d.Set(storeKey+".etcd.external", map[string]any{
		"enabled": true, "endpoint": e.Endpoint,
		"tls": map[string]string{"caFile": folder + "/ca.crt", "certFile": folder + "/tls.crt", "keyFile": folder + "/tls.key"},
	})
	d.Set(controlPlaneKey+".persistence.addVolumes", []corev1.Volume{
		{Name: volume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: e.Secret}}},
	})
	d.Set(controlPlaneKey+".persistence.addVolumeMounts", []corev1.VolumeMount{{Name: volume, MountPath: folder, ReadOnly: true}})
	d.replicate(e.Replicas)
}

// ExternalDatabase is PostgreSQL or MySQL. Set one of DataSource and Connector.
type ExternalDatabase struct {
	// Replicas is the number of the control plane's pods. Zero means three.
	Replicas int
	// DataSource is a URL with no password, such as "postgres://team@db:5432/team".
	// It needs the [Prod] plan.
	DataSource string
	// PasswordSecret, in the tenant's namespace, holds PostgreSQL's password under
	// the key "password".
	PasswordSecret string
	// Connector names a Secret of the Platform, which then makes the database and
	// its user. It needs the [Scale] plan.
	Connector string
}

// MySQL's form, user:password@tcp(host), is no URL.
var (
	dataSource   = regexp.MustCompile(`^(postgres|postgresql|mysql)://.`)
	withPassword = regexp.MustCompile(`^\w+://[^@/]*:.*@|[?&]password=`)
)

func (e ExternalDatabase) setStore(d *draft) {
	switch at := storeField("DataSource"); {
	case (e.DataSource == "") == (e.Connector == ""):
		d.Invalid(at, field.OmitValueType{}, "set one of DataSource and Connector")
	case e.Connector != "":
		d.needs(Scale, storeField("Connector"))
	case !dataSource.MatchString(e.DataSource):
		d.Invalid(at, field.OmitValueType{}, `start it with "postgres://" or "mysql://"`)
	case withPassword.MatchString(e.DataSource):
		d.Invalid(at, field.OmitValueType{}, "holds a password, which every export would show; use PasswordSecret or Connector")
	default:
		d.needs(Prod, field.NewPath("Store"))
	}
	d.OptionalName(storeField("Connector"), e.Connector)
	d.Set(storeKey+".database.external.enabled", true)
	d.Optional(storeKey+".database.external.dataSource", e.DataSource)
	d.Optional(storeKey+".database.external.connector", e.Connector)
	if at := storeField("PasswordSecret"); e.PasswordSecret != "" {
		d.Name(at, e.PasswordSecret)
		if source, err := url.Parse(e.DataSource); err != nil || source.Scheme != "postgres" && source.Scheme != "postgresql" {
			d.Invalid(at, e.PasswordSecret, "only PostgreSQL's driver takes a password from the environment; give a DataSource of PostgreSQL, or remove this")
		}
		d.Set(controlPlaneKey+".env", []corev1.EnvVar{{Name: "PGPASSWORD", ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: e.PasswordSecret}, Key: "password"},
		}}})
	}
	d.replicate(e.Replicas)
}

func (d *draft) quorum(members int) {
	if members > 0 && members%2 == 0 {
		d.Invalid(storeField("Replicas"), members, "an even number of members survives no more failures than one fewer; use an odd number")
	}
}

// replicate gives the control plane pods that no one drain or failed node takes together.
func (d *draft) replicate(replicas int) {
	d.NotNegative(storeField("Replicas"), replicas)
	if d.spread(controlPlaneKey, "vcluster", replicas); replicas != 1 {
		d.Set("controlPlane.advanced.podDisruptionBudget", map[string]any{"enabled": true, "maxUnavailable": 1})
	}
}

func (d *draft) spread(key corbel.Path, app string, replicas int) {
	if d.Set(key+".highAvailability.replicas", cmp.Or(replicas, defaultReplicas)); replicas != 1 {
		d.Set(key+".scheduling.topologySpreadConstraints", []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app, releaseLabel: d.tenant.Name}},
		}})
	}
}

// A Volume holds a store's data. Its class and size cannot change on a running tenant.
type Volume struct {
	// Class is a StorageClass. Empty means the cluster's default.
	Class string
	// Size is zero for the chart's 5Gi.
	Size resource.Quantity
	// Delete removes the claim with the release.
	Delete bool
}

func (v Volume) set(d *draft, owner corbel.Path) {
	at, key := storeField("Volume"), owner+".persistence.volumeClaim"
	d.OptionalName(at.Child("Class"), v.Class)
	d.Amount(at.Child("Size"), v.Size)
	d.Optional(key+".storageClass", v.Class)
	if !v.Size.IsZero() {
		d.Set(key+".size", v.Size.String())
	}
	if v.Delete {
		d.Set(key+".retentionPolicy", "Delete")
	}
}
