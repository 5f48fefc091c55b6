package mcs

import (
	"cmp"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/amend"
	"github.com/corbel-sdk/corbel/internal/corefile"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/need"
)

// CoreDNS has the cluster's own CoreDNS answer for imports. It lets it read them,
// upgrades it to 1.12.2 if it is older, and only then adds two things to its
// Corefile. A prune or a delete takes these back, in reverse.
//
// The zero value fits kubeadm and kind.
type CoreDNS struct {
	// Zone is the domain of imports. Empty means "clusterset.local".
	Zone string
	// Image replaces one that is too old. Empty means the same repository at
	// 1.12.2, and refuses an old one with a digest or a vendor's suffix.
	Image string

	// Namespace is where CoreDNS runs. Empty means "kube-system".
	Namespace string
	// These name its parts. Each is "coredns" if empty.
	Deployment, Container, ConfigMap, ServiceAccount string
	// Key is the Corefile's, in the ConfigMap. Empty means "Corefile".
	Key string

	_ grow.Room
}

var _ corbel.Declarer = CoreDNS{}

// Declare brings the CRDs, without which CoreDNS would not become ready.
func (CoreDNS) Declare(d *corbel.Declaration) {
	requireAPI(d)
	d.Want(need.PodNetwork{})
}

func (c CoreDNS) validate() error {
	var errs valid.Errors
	if c.Zone != "" {
		errs.OneHost(field.NewPath("Zone"), c.Zone)
	}
	if c.Zone == "cluster.local" {
		errs.Invalid(field.NewPath("Zone"), c.Zone, "imports would take the place of the cluster's own Services; choose another")
	}
	if given := amend.ImageVersion(c.Image); given != "" && !version.AtLeast(given, corefile.Since) {
		errs.Invalid(field.NewPath("Image"), c.Image, "use CoreDNS %s or later", corefile.Since)
	}
	errs.OptionalLabel(field.NewPath("Namespace"), c.Namespace)
	errs.OptionalName(field.NewPath("Deployment"), c.Deployment)
	errs.OptionalLabel(field.NewPath("Container"), c.Container)
	errs.OptionalName(field.NewPath("ConfigMap"), c.ConfigMap)
	errs.OptionalName(field.NewPath("ServiceAccount"), c.ServiceAccount)
	return errs.Err()
}

// Render adds the rights and the two amendments.
func (c CoreDNS) Render(s *corbel.Scope) error {
	if err := c.validate(); err != nil {
		return err
	}
	const usual = "coredns"
	namespace, account := cmp.Or(c.Namespace, metav1.NamespaceSystem), cmp.Or(c.ServiceAccount, usual)
	name := metav1.ObjectMeta{Name: "corbel:mcs:" + namespace + ":" + account}
	role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{mcsv1beta1.GroupName}, Resources: []string{mcsv1beta1.ServiceImportPluralName}, Verbs: []string{"list", "watch"},
	}}}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}},
	}
	image := corbel.Amendment{
		Of:           corbel.Ref{Group: "apps", Kind: "Deployment", Namespace: namespace, Name: cmp.Or(c.Deployment, usual)},
		MinimumImage: &corbel.MinimumImage{Container: cmp.Or(c.Container, usual), Version: corefile.Since},
	}
	if c.Image != "" {
		image.MinimumImage.Image = s.Mirror().Image(c.Image)
	}
	zone := corbel.Amendment{
		Of:               corbel.Ref{Kind: "ConfigMap", Namespace: namespace, Name: cmp.Or(c.ConfigMap, usual)},
		MultiClusterZone: &corbel.MultiClusterZone{Key: cmp.Or(c.Key, "Corefile"), Zone: cmp.Or(c.Zone, "clusterset.local")},
	}
	s.Order(corbel.Ref{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding", Name: name.Name}, zone.Ref(), "CoreDNS is not ready until it has listed the imports")
	s.Order(image.Ref(), zone.Ref(), "an older CoreDNS does not start with the multicluster option")
	return errors.Join(s.Add(role), s.Add(binding), s.Amend(image), s.Amend(zone))
}
