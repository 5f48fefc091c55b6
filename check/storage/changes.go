package storage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var resize = rule.Rule{
	ID:       "storage/resize",
	Severity: rule.Error,
	Doc: `A claim shrinks, or grows where its class does not allow that.

It runs only against a previous bundle.`,
	Run: func(p *rule.Pass) {
		if p.Previous() == nil {
			return
		}
		for _, c := range model.Of(p.Input).Claims {
			old := model.Of(p.Previous()).Claim(c.Ref)
			if old == nil || c.Partial {
				continue
			}
			was, now, least := old.Size(), c.Size(), old.Size()
			// An expansion that failed may be taken back.
			if capacity := old.Status.Capacity.Storage(); !capacity.IsZero() && capacity.Cmp(was) < 0 {
				least = *capacity
			}
			f := rule.Finding{At: c.At("spec.resources.requests.storage"), Why: "the API server refuses the update"}
			switch {
			case was.IsZero() || now.IsZero():
				continue
			case now.Cmp(least) < 0:
				f.Message, f.Fix = fmt.Sprintf("%s shrinks from %s to %s", c, &least, &now), "put it back; to shrink, copy the data to a new claim"
			case now.Cmp(was) <= 0:
				continue
			case c.ClassName != nil && *c.ClassName == "":
				f.Message, f.Fix = fmt.Sprintf("%s grows from %s to %s, and has no class to expand it", c, &was, &now), "put it back, and grow only the storage and its volume"
			case c.Class == nil:
				p.Lacks(lacksRest)
				continue
			case !c.Class.Expands && c.ClassName != nil: // The default class may not be the one that it got.
				f.Message = fmt.Sprintf("%s grows from %s to %s, and class %s does not allow expansion", c, &was, &now, c.Class.Name)
				f.Fix, f.Related = "set allowVolumeExpansion to true, if the driver can expand", []rule.Related{c.Class.At("allowVolumeExpansion").Note("its class")}
			default:
				continue
			}
			p.Report(f)
		}
	},
}

var pruneData = rule.Rule{
	ID:       "storage/prune-data",
	Severity: rule.Error,
	Doc: `A claim, a volume or a snapshot leaves the files, or the Namespace or the CRD that holds one does.

Flux and Argo CD delete what leaves Git, unless it was annotated beforehand. It is an error where the data is known to go with it, and a note where it is known to stay. corbel's own apply retains all of these. It runs only against a previous bundle.`,
	Run: func(p *rule.Pass) {
		previous := p.Previous()
		if previous == nil || p.Facts().Name != "" { // A Cluster's bundle carries its retention.
			return
		}
		stakes := stakesOf(previous)
		for _, object := range previous.All() {
			ref := object.Ref()
			stake, holdsData := stakes[ref]
			if _, stays := p.Object(ref); stays || !holdsData || guarded(object) || len(object.GetOwnerReferences()) > 0 {
				continue
			}
			p.Report(rule.Finding{
				Severity: stake, At: rule.At(object, ""), Message: fmt.Sprintf("%s is in the previous input and not in this one", ref), Why: consequences[stake],
				Fix: "put it back, or first annotate it with kustomize.toolkit.fluxcd.io/prune: disabled or argocd.argoproj.io/sync-options: Prune=false",
			})
		}
	},
}

var consequences = map[rule.Severity]string{
	rule.Error:   "a prune deletes it, and the data with it",
	rule.Warning: "a prune deletes it, and the data too unless its policy is Retain",
	rule.Info:    "a prune deletes it; the data is retained, and must be bound again by hand",
}

// stakesOf says how bad the loss of each object that holds data would be.
func stakesOf(in *rule.Input) map[corbel.Ref]rule.Severity {
	stakes := map[corbel.Ref]rule.Severity{}
	note := func(policy string, refs ...corbel.Ref) {
		severity := rule.Warning
		switch policy {
		case "Delete", "Recycle":
			severity = rule.Error
		case "Retain":
			severity = rule.Info
		}
		for _, ref := range refs {
			stakes[ref] = max(stakes[ref], severity)
		}
	}
	namespace := func(name string) corbel.Ref { return corbel.Ref{Kind: gvk.Namespace.Kind, Name: name} }
	crd := func(plural string) corbel.Ref {
		return corbel.Ref{Group: gvk.CRD.Group, Kind: gvk.CRD.Kind, Name: plural + "." + volume.SnapshotGroup}
	}
	m := model.Of(in)
	for _, v := range m.Volumes {
		note(reclaimOf(v), corbel.Ref{Kind: volume.VolumeKind.Kind, Name: v.Name})
	}
	for _, c := range m.Claims {
		switch {
		case strings.Contains(string(c.At("").Field), ".ephemeral."):
		case c.Volume != nil:
			note(reclaimOf(c.Volume), c.Ref, namespace(c.Namespace))
		case c.Provisioned():
			note(c.Class.Reclaim, c.Ref, namespace(c.Namespace))
		default:
			note("", c.Ref, namespace(c.Namespace))
		}
	}
	note("", crd("volumesnapshots"), crd("volumesnapshotcontents"))
	for _, s := range m.Snapshots {
		note(s.Deletion, s.Ref, namespace(s.Ref.Namespace), crd("volumesnapshots"))
	}
	for _, content := range in.Objects(volume.SnapshotContentKind) {
		note(tree.As[string](content.Object, "spec", "deletionPolicy"), content.Ref(), crd("volumesnapshotcontents"))
	}
	return stakes
}

func reclaimOf(v *model.Volume) string {
	return string(cmp.Or(v.Spec.PersistentVolumeReclaimPolicy, "Retain"))
}

func guarded(object corbel.Object) bool {
	const flux = "kustomize.toolkit.fluxcd.io/prune"
	annotations := object.GetAnnotations()
	argo := annotations["argocd.argoproj.io/sync-options"]
	return annotations[flux] == "disabled" || object.GetLabels()[flux] == "disabled" || annotations["helm.sh/resource-policy"] == "keep" ||
		strings.Contains(argo, "Prune=false") || strings.Contains(argo, "Prune=confirm")
}
