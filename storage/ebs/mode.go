package ebs

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// AutoModeDriver is "ebs.csi.eks.amazonaws.com", the name of the driver that EKS Auto Mode has built in.
const AutoModeDriver = volume.AutoEBS

// A Mode is one of the two drivers. Each serves only its own nodes, and a
// volume moves from one to the other by a snapshot, or as a [Volume].
type Mode string

// The modes.
const (
	// Standard is [Driver].
	Standard Mode = "standard"
	// AutoMode is [AutoModeDriver].
	AutoMode Mode = "auto"
)

func (m Mode) check(errs *valid.Errors) {
	valid.OneOf(errs, field.NewPath("Mode"), m, Standard, AutoMode)
}

func (m Mode) driver(distribution corbel.Distribution) string {
	if m == AutoMode || m == "" && distribution == corbel.EKSAutoMode {
		return AutoModeDriver
	}
	return Driver
}

// explain gives the cause of a driver that the cluster chose. The object merges with its twin in the bundle.
func (m Mode) explain(s *corbel.Scope, object runtime.Object, at corbel.Path) error {
	if m != "" || s.Facts().Distribution != corbel.EKSAutoMode {
		return nil
	}
	return s.Add(object, corbel.Computed(at, AutoModeDriver, corbel.Cause{By: "Cluster.Distribution", Why: "Auto Mode's nodes mount only its own driver's volumes"}))
}
