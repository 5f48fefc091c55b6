package mcs

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/mcs-api/config/crd"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/need"
)

// linked is the version of sigs.k8s.io/mcs-api in go.mod, whose CRDs come with the program.
const linked = "0.5.2"

// CRDs is the CRDs of ServiceExport and ServiceImport. [CoreDNS] brings
// them if nothing else does, so list this only to choose the version or source.
type CRDs struct {
	// Version is that of mcs-api, such as "0.5.2". It is required.
	Version string
	// Source is where the CRDs are. Nil means those of 0.5.2, which need no download.
	Source corbel.Source

	_ grow.Room
}

var _ corbel.Declarer = CRDs{}

// Declare offers the API.
func (CRDs) Declare(d *corbel.Declaration) { d.Provide(need.MCSAPI{}) }

// Render adds the CRDs as objects or, from a Source, as the manifest "mcs-api".
func (c CRDs) Render(s *corbel.Scope) error {
	version := strings.TrimPrefix(c.Version, "v")
	if c.Source != nil {
		return s.AddManifest(corbel.Manifest{Name: "mcs-api", Version: version, Source: c.Source})
	}
	if version != linked {
		return field.Invalid(field.NewPath("Version"), c.Version, `write "`+linked+`", or give the Source of another version's CRDs`)
	}
	return corbel.YAML{Text: string(crd.ServiceExportCRD) + "\n---\n" + string(crd.ServiceImportCRD)}.Render(s)
}

func requireAPI(d *corbel.Declaration) { d.RequireOr(need.MCSAPI{}, CRDs{Version: linked}) }

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: mcsv1beta1.GroupVersion.String(), Kind: kind}
}
