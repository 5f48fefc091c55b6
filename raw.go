package corbel

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Objects is a block of ready-made objects, typed or unstructured.
type Objects []runtime.Object

// Render adds the objects as they stand.
func (o Objects) Render(s *Scope) error {
	var errs []error
	for i, object := range o {
		if err := s.Add(object); err != nil {
			errs = append(errs, Problem{Field: Path(fmt.Sprintf("[%d]", i)), Err: err})
		}
	}
	return errors.Join(errs...)
}

// YAML is a block of objects written as YAML or JSON, often from an embedded file.
type YAML struct {
	// Name tells the block from other YAML blocks in messages.
	Name string
	// Text holds any number of documents.
	Text string

	_ grow.Room
}

// Render adds every object in the text.
func (y YAML) Render(s *Scope) error {
	documents, err := yamldoc.Parse("Text", []byte(y.Text))
	errs := []error{err}
	for _, document := range yamldoc.ExpandLists(documents) {
		content, isMap := document.Value.(map[string]any)
		if !isMap {
			errs = append(errs, document.Errorf("", "this is not a Kubernetes object; remove it"))
		} else if err := s.Add(&unstructured.Unstructured{Object: content}); err != nil {
			errs = append(errs, document.Errorf("", "%w", err))
		}
	}
	return errors.Join(errs...)
}
