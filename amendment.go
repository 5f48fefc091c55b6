package corbel

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const amendmentKind = "Amendment"

// An Amendment is a change to one field of an object that the cluster has and
// the bundle does not, such as kubeadm's Corefile. Apply makes it unless it is
// there already, and a prune or a delete takes back only what apply added.
//
// Exactly one of the changes is set. The meaning of each is fixed, since stored
// bundles and inventories hold them: other behaviour comes as another field.
type Amendment struct {
	// Of is the object. It must exist.
	Of               Ref               `json:"of"`
	MinimumImage     *MinimumImage     `json:"minimumImage,omitempty"`
	MultiClusterZone *MultiClusterZone `json:"multiclusterZone,omitempty"`
	ConfigValues     *ConfigValues     `json:"configValues,omitempty"`
	// Origin is filled in by whatever makes the bundle.
	Origin Origin `json:"-"`
}

// MinimumImage upgrades a container of a workload, if its image is too old.
type MinimumImage struct {
	// Container is its name. It is required.
	Container string `json:"container"`
	// Version is the oldest that will do, going by the image's tag. It is required.
	Version string `json:"version"`
	// Image replaces one that is older, or whose version cannot be told. Empty
	// means the same repository, with Version for its tag.
	Image string `json:"image,omitempty"`
}

// MultiClusterZone has the kubernetes plugin of a Corefile answer for ServiceImports.
type MultiClusterZone struct {
	// Key is the Corefile's, in a ConfigMap. It is required.
	Key string `json:"key"`
	// Zone is a domain, such as "clusterset.local". It is required.
	Zone string `json:"zone"`
}

// ConfigValues sets some fields of a YAML file in a ConfigMap, and keeps the rest.
type ConfigValues struct {
	// Key is the file's. It and Values are required.
	Key string `json:"key"`
	// Values are laid over the file's. A list replaces a list.
	Values Values `json:"values"`
	// ReadBy is a workload that reads the file only as it starts. A change is then reported as a pending restart.
	ReadBy Ref `json:"readBy,omitzero"`
}

// Ref names the amendment by what it changes, so that no renaming undoes it.
func (a Amendment) Ref() Ref {
	parts := []string{strings.ToLower(a.Of.Kind), a.Of.Name}
	if a.MinimumImage != nil {
		parts = append(parts, a.MinimumImage.Container)
	}
	if a.MultiClusterZone != nil {
		parts = append(parts, a.MultiClusterZone.Zone)
	}
	if a.ConfigValues != nil {
		parts = append(parts, a.ConfigValues.Key)
	}
	return Ref{Group: group, Kind: amendmentKind, Namespace: a.Of.Namespace, Name: strings.Join(parts, ":")}
}

// Validate reports what is wrong with its fields.
func (a Amendment) Validate() error {
	changes := []bool{a.MinimumImage != nil, a.MultiClusterZone != nil, a.ConfigValues != nil}
	if len(slices.DeleteFunc(changes, func(isSet bool) bool { return !isSet })) != 1 {
		return errors.New("an amendment makes one change; set one of MinimumImage, MultiClusterZone and ConfigValues")
	}
	var errs valid.Errors
	at := field.NewPath("Of")
	errs.Text(at.Child("Kind"), a.Of.Kind, "name the object's kind")
	errs.Label(at.Child("Namespace"), a.Of.Namespace)
	errs.Name(at.Child("Name"), a.Of.Name)
	if image, at := a.MinimumImage, field.NewPath("MinimumImage"); image != nil {
		errs.Label(at.Child("Container"), image.Container)
		errs.Version(at.Child("Version"), image.Version, "1.12.2")
	}
	if zone, at := a.MultiClusterZone, field.NewPath("MultiClusterZone"); zone != nil {
		errs.Text(at.Child("Key"), zone.Key, `name the Corefile's key, such as "Corefile"`)
		errs.OneHost(at.Child("Zone"), zone.Zone)
	}
	if config, at := a.ConfigValues, field.NewPath("ConfigValues"); config != nil {
		errs.Text(at.Child("Key"), config.Key, `name the file's key, such as "config.conf"`)
		if _, err := tree.MapFrom(config.Values); err != nil || len(config.Values) == 0 {
			errs.Required(at.Child("Values"), "give some fields, each of which JSON can hold")
		}
	}
	return errs.Err()
}

// Amend puts a copy of an amendment in the bundle. Its reasons are as in [Scope.AddNodeFile].
func (s *Scope) Amend(amendment Amendment, reasons ...Adaptation) error {
	if err := amendment.Validate(); err != nil {
		return err
	}
	copied := Amendment{Origin: s.origin()}
	if err := tree.Decode(amendment, &copied); err != nil {
		return err
	}
	if !s.External() {
		s.out.Amendments = append(s.out.Amendments, copied)
	}
	return s.explain(copied.Ref(), reasons)
}

func (a Amendment) stated() (tree.Map, Origin) {
	fields, _ := tree.MapFrom(a) // Validate has tried it.
	return fields, a.Origin
}

func (a Amendment) merged(other Amendment, origin Origin) Amendment {
	if other.MinimumImage != nil && other.MinimumImage.Image != "" {
		a = other
	}
	a.Origin = origin
	return a
}
