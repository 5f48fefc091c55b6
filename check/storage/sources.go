package storage

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var dataSourceMismatch = rule.Rule{
	ID:       "storage/data-source-mismatch",
	Severity: rule.Error,
	Doc: `A snapshot, a restore or a clone does not fit its source.

A copy is made by one driver, in one namespace and one volume mode, and is no smaller than its source. A restore does not inherit the source's class.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		for _, s := range m.Snapshots {
			if s.Class != nil && s.Claim != nil && known(s.Class.Driver, s.Claim.Driver()) && s.Class.Driver != s.Claim.Driver() {
				p.Report(rule.Finding{
					At: s.At("spec.volumeSnapshotClassName"), Message: fmt.Sprintf("class %s is for %s, but %s is of %s", s.Class.Name, s.Class.Driver, s.Claim, s.Claim.Driver()),
					Why: "the snapshot is never taken", Fix: "name a snapshot class of " + s.Claim.Driver(), Related: []rule.Related{s.Class.At("driver").Note("the class")},
				})
			}
		}
		for _, c := range m.Claims {
			if c.Waits() && !c.Partial {
				checkSource(p, m, c)
			}
		}
	},
}

// An origin is what a claim copies. An empty field is unknown.
type origin struct {
	at           rule.Location
	driver, mode string
	size         resource.Quantity
	// guessed says that the size is that of a claim, which may have grown since its snapshot.
	guessed bool
}

func sourceOf(c *model.Claim) (corbel.Ref, corbel.Path) {
	if from := c.Spec.DataSourceRef; from != nil {
		return corbel.Ref{Group: ptr.Deref(from.APIGroup, ""), Kind: from.Kind, Namespace: ptr.Deref(from.Namespace, c.Namespace), Name: from.Name}, "spec.dataSourceRef"
	}
	if from := c.Spec.DataSource; from != nil {
		return corbel.Ref{Group: ptr.Deref(from.APIGroup, ""), Kind: from.Kind, Namespace: c.Namespace, Name: from.Name}, "spec.dataSource"
	}
	return corbel.Ref{}, ""
}

func originOf(m *model.Model, ref corbel.Ref) *origin {
	if c := m.Claim(ref); c != nil {
		return &origin{at: c.At(""), driver: c.Driver(), mode: c.Mode(), size: c.Size()}
	}
	s := m.Snapshot(ref)
	if s == nil {
		return nil
	}
	o := &origin{at: s.At(""), driver: s.Driver, mode: s.Mode, size: s.RestoreSize}
	if o.size.IsZero() && s.Claim != nil {
		o.size, o.guessed = s.Claim.Size(), true
	}
	return o
}

func checkSource(p *rule.Pass, m *model.Model, c *model.Claim) {
	ref, field := sourceOf(c)
	from, size := originOf(m, ref), c.Size()
	f := rule.Finding{At: c.At(field), Why: "the claim stays Pending"}
	switch {
	case ref.Kind == volume.SnapshotKind.Kind && ref.Group == "":
		f.Message, f.Why, f.Fix = "the source is a VolumeSnapshot with no apiGroup", "nothing is restored", "set apiGroup to "+volume.SnapshotGroup
	case ref.GroupKind() == volume.ClaimKind && volume.TraitsOf(c.Driver()).NoClones:
		f.Message, f.Fix = c.Driver()+" makes no clones", "remove the source, and copy the files"
	case from == nil:
		checkNamespace(p, c, ref, f)
		return
	case known(from.driver, c.Driver()) && from.driver != c.Driver():
		f.At, f.Message = c.At("spec.storageClassName"), fmt.Sprintf("%s is of %s, and its source is of %s", c, c.Driver(), from.driver)
		f.Fix = "name a class of " + from.driver
	case from.mode != "" && from.mode != c.Mode():
		f.At, f.Message, f.Fix = c.At("spec.volumeMode"), fmt.Sprintf("%s has volumeMode %s, and its source has %s", c, c.Mode(), from.mode), "set volumeMode to "+from.mode
	case size.Sign() > 0 && size.Cmp(from.size) < 0:
		f.At, f.Message = c.At("spec.resources.requests.storage"), fmt.Sprintf("%s asks for %s, and its source has %s", c, &size, &from.size)
		if f.Fix = "ask for at least " + from.size.String(); from.guessed {
			f.Severity = rule.Warning
		}
	default:
		return
	}
	if from != nil {
		f.Related = []rule.Related{from.at.Note("the source")}
	}
	p.Report(f)
}

// checkNamespace finds a source that the input has only in another namespace.
func checkNamespace(p *rule.Pass, c *model.Claim, ref corbel.Ref, f rule.Finding) {
	if _, found := p.Object(ref); found || ref.Namespace != c.Namespace {
		return
	}
	for _, other := range p.Objects(ref.GroupKind()) {
		// The namespace of an object that states none is often set later, by kustomize.
		stated := known(c.Namespace, other.GetNamespace()) && c.Namespace != "default" && other.GetNamespace() != "default"
		if other.GetName() == ref.Name && other.Ref() != c.Ref && (stated || p.Complete()) {
			f.Message = fmt.Sprintf("%s %s is in namespace %s, and %s is in %s", ref.Kind, ref.Name, other.GetNamespace(), c, c.Namespace)
			f.Fix, f.Related = "make the claim in its source's namespace", []rule.Related{rule.At(other, "").Note("the source")}
			absent(p, f, true)
			return
		}
	}
}
