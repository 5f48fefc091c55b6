package sveltos

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
)

var lib = schema.GroupVersion{Group: "lib.projectsveltos.io", Version: "v1beta1"}

// A Cluster registers one with Sveltos.
type Cluster struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Labels are what profiles and event sources choose it by.
	Labels map[string]string
	// Secret names the one, in the same namespace, with its kubeconfig. Empty means Name and "-sveltos-kubeconfig".
	Secret string
	// Key may be empty if the Secret has only one.
	Key string
	// Paused has Sveltos leave the cluster as it is.
	Paused bool
}

var _ corbel.Declarer = Cluster{}

// Object returns the SveltosCluster.
func (c Cluster) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	s.Text(field.NewPath("Namespace"), c.Namespace, "name the namespace of its Secret")
	s.Labels(field.NewPath("Labels"), c.Labels)
	s.Reference("kubeconfigName", field.NewPath("Secret"), c.Secret)
	s.Optional("kubeconfigKeyName", c.Key)
	s.Optional("paused", c.Paused)
	object, err := s.Object(lib.WithKind("SveltosCluster"), c.Namespace, c.Name)
	if err == nil && len(c.Labels) > 0 {
		object.SetLabels(c.Labels)
	}
	return object, err
}

// Declare has it applied after Sveltos.
func (Cluster) Declare(d *corbel.Declaration) { d.Want(Installed{}) }

// Render adds the SveltosCluster.
func (c Cluster) Render(s *corbel.Scope) error { return custom.Add(s, c.Object) }
