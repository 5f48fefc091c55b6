package mcs

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An Export offers a Service to the other clusters. A controller imports it
// into each that has the namespace, and joins the exports of one name.
type Export struct {
	// Name and Namespace are the Service's. They are required.
	Name, Namespace string
	// Labels and Annotations are put on the ServiceImport.
	Labels, Annotations map[string]string
}

var _ corbel.Declarer = Export{}

// Object returns the ServiceExport.
func (e Export) Object() (*mcsv1beta1.ServiceExport, error) {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), e.Name)
	errs.Label(field.NewPath("Namespace"), e.Namespace)
	errs.Labels(field.NewPath("Labels"), e.Labels)
	errs.Annotations(field.NewPath("Annotations"), e.Annotations)
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return &mcsv1beta1.ServiceExport{
		TypeMeta:   typeOf(mcsv1beta1.ServiceExportKindName),
		ObjectMeta: metav1.ObjectMeta{Name: e.Name, Namespace: e.Namespace},
		Spec:       mcsv1beta1.ServiceExportSpec{ExportedLabels: maps.Clone(e.Labels), ExportedAnnotations: maps.Clone(e.Annotations)},
	}, nil
}

// Declare only wants the API and a controller, as a team's export finds both in the platform's bundle.
func (Export) Declare(d *corbel.Declaration) {
	d.Want(need.MCSAPI{})
	d.Want(need.MCSController{})
}

// Render adds the ServiceExport.
func (e Export) Render(s *corbel.Scope) error {
	export, err := e.Object()
	if err != nil {
		return err
	}
	return s.Add(export)
}
