package fleet

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func accessRules() []rule.Rule { return []rule.Rule{profileNoProvider} }

const offersField = "status.accessProviders"

// inventoryProfile is not Sveltos's kind of the same name.
var inventoryProfile = schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ClusterProfile"}

var profileNoProvider = rule.Rule{
	ID:       "fleet/profile-no-provider",
	Severity: rule.Error,
	Doc: `A ClusterProfile offers no access provider that the local provider file has.

The names come from --clusterprofile-provider-file. Without it, a profile that has only the older credentialProviders is a warning,
since clients before cluster-inventory-api v0.2.0 read that. A profile that offers nothing yet is reported only with --complete.`,
	Run: func(p *rule.Pass) {
		for _, profile := range p.Objects(inventoryProfile) {
			checkOffers(p, profile)
		}
	},
}

func checkOffers(p *rule.Pass, profile corbel.Object) {
	offers, local := tree.As[[]any](profile.Object, "status", "accessProviders"), p.AccessProviders()
	finding := rule.Finding{At: rule.At(profile, offersField), Why: "no client can be built for the cluster"}
	switch {
	case p.Unknown(profile.Ref(), offersField) || p.Partial(profile.Ref(), offersField):
		return
	case len(offers) == 0 && len(tree.As[[]any](profile.Object, "status", "credentialProviders")) > 0:
		finding.At = rule.At(profile, "status.credentialProviders")
		finding.Message = "the profile has only credentialProviders, which cluster-inventory-api v0.2.0 and corbel do not read"
		finding.Fix = "have its cluster manager fill status.accessProviders too"
		if local == nil {
			finding.Severity = rule.Warning
		}
	case len(offers) == 0:
		// A cluster manager writes the status later, so files seldom have it.
		if local == nil || !p.Complete() {
			return
		}
		finding.Message, finding.Fix = "the profile offers no access provider", "have its cluster manager fill status.accessProviders; credentialProviders is not read"
	case local == nil:
		p.Lacks("the provider file for ClusterProfiles")
		return
	default:
		var offered []string
		finding.Fix = "add one of them to the provider file"
		for i, offer := range offers {
			name := tree.As[string](offer, "name")
			if name == "" || slices.Contains(local, name) || p.Unknown(profile.Ref(), corbel.Path(fmt.Sprintf("%s[%d].name", offersField, i))) {
				return
			}
			if meant, found := nearest.Word(name, local); found {
				finding.Fix = fmt.Sprintf("if the provider file's %q is meant for %q, give them one name", meant, name)
			}
			offered = append(offered, name)
		}
		finding.Message = fmt.Sprintf("the profile offers %q, and the provider file has %q", offered, local)
	}
	p.Report(finding)
}
