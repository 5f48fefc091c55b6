package gitops

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// SveltosProfile is Sveltos's ClusterProfile, which is no kin of the cluster inventory's.
var SveltosProfile = schema.GroupVersionKind{Group: "config.projectsveltos.io", Version: "v1beta1", Kind: "ClusterProfile"}

// SveltosSecretType is the type that a Secret must have for a profile to read objects from it.
const SveltosSecretType = "addons.projectsveltos.io/cluster-profile"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// SveltosChart returns an entry of a profile's helmCharts. Sveltos runs the values
// through Go's templates, so they are written in a way that those leave alone.
func SveltosChart(r corbel.Release) (tree.Map, error) {
	address, _, err := repositoryOf(r)
	// The name is one for all of Sveltos's profiles, so it must differ where the address does.
	_, location, _ := strings.Cut(address, "://")
	repository := strings.Trim(notInName.ReplaceAllString(strings.ToLower(location), "-"), "-")
	chart := tree.Map{
		"repositoryURL": address, "repositoryName": repository, "chartName": repository + "/" + r.Chart, "chartVersion": r.Version,
		"releaseName": r.Name, "releaseNamespace": r.Namespace,
		"options": tree.Map{"wait": true, "timeout": "10m", "upgradeOptions": tree.Map{"upgradeCRDs": true}},
	}
	if len(r.Values) > 0 {
		text, unwritable := yamldoc.Untemplated(tree.Map(r.Values))
		chart["values"], err = text, errors.Join(err, unwritable)
	}
	return chart, err
}
