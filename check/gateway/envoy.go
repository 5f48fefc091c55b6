package gateway

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func envoyObjects(p *rule.Pass, kind string) []corbel.Object {
	return p.Objects(schema.GroupKind{Group: model.EnvoyGroup, Kind: kind})
}

var envoyFeatureOff = rule.Rule{
	ID:       "gateway/eg-feature-off",
	Severity: rule.Error,
	Doc: `An object needs a part of Envoy Gateway that is off by default: Backend, EnvoyPatchPolicy, Lua or global rate limits.

Each is switched on under config.envoyGateway in the chart's values.`,
	Run: func(p *rule.Pass) {
		const config = "config.envoyGateway."
		for _, feature := range []struct {
			kind       string
			field, key corbel.Path
		}{
			{"Backend", "spec", "extensionApis.enableBackend"},
			{"EnvoyPatchPolicy", "spec", "extensionApis.enableEnvoyPatchPolicy"},
			{"EnvoyExtensionPolicy", "spec.lua", "extensionApis.enableLua"},
			{"BackendTrafficPolicy", "spec.rateLimit.global", "rateLimit.backend"},
		} {
			for _, envoy := range model.Envoy.Installs(p.Input) {
				for _, object := range envoyObjects(p, feature.kind) {
					value := envoy.Get(config + feature.key)
					if _, used := tree.Get(object.Object, tree.Split(feature.field)...); used && value.Off() && (feature.field != "spec.lua" || luaNeedsSwitch(envoy)) {
						p.Report(rule.Finding{
							At: rule.At(object, feature.field), Message: fmt.Sprintf("this needs %s%s", config, feature.key),
							Why: "Envoy Gateway does not apply it", Fix: "set that in the release", Related: related(value.At, "it belongs here"),
						})
					}
				}
			}
		}
	},
}

// luaNeedsSwitch is false where the older key, disableLua, may leave Lua on.
func luaNeedsSwitch(envoy chart.Install) bool {
	disabled := envoy.Get("config.envoyGateway.extensionApis.disableLua")
	return disabled.On() || disabled.Known && disabled.Value == nil
}

var envoyBasicAuth = rule.Rule{
	ID:       "gateway/eg-basic-auth-secret",
	Severity: rule.Error,
	Doc: `A SecurityPolicy's Secret of users has no key .htpasswd, or a hash that is not {SHA}.

Envoy reads no other hash, and htpasswd makes another unless it is given -s.`,
	Run: func(p *rule.Pass) {
		for _, policy := range envoyObjects(p, "SecurityPolicy") {
			secret, found := p.Object(gatewayref.Resolve(tree.As[tree.Map](policy.Object, "spec", "basicAuth", "users"), gvk.Secret, policy.GetNamespace()))
			if !found || secret.Object["sops"] != nil || p.Unknown(secret.Ref(), corbel.Path(tree.Join("data", ".htpasswd"))) {
				continue
			}
			decoded, err := base64.StdEncoding.DecodeString(tree.As[string](secret.Object, "data", ".htpasswd"))
			users := cmp.Or(tree.As[string](secret.Object, "stringData", ".htpasswd"), string(decoded))
			if fault := usersFault(users); fault != "" && err == nil && !model.IsVariable(users) {
				p.Report(rule.Finding{
					At: rule.At(policy, "spec.basicAuth.users"), Message: fmt.Sprintf("%s %s", secret.Ref(), fault), Why: "the policy is invalid, and its routes answer 500",
					Fix: "put the output of htpasswd -ns USER under the key .htpasswd", Related: related(rule.At(secret, ""), "it is here"),
				})
			}
		}
	},
}

func usersFault(users string) string {
	if strings.TrimSpace(users) == "" {
		return "has no key .htpasswd"
	}
	for i, line := range strings.Split(users, "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !strings.Contains(line, ":{SHA}") {
			return fmt.Sprintf("has no {SHA} hash on line %d", i+1)
		}
	}
	return ""
}

var envoyOverrides = rule.Rule{
	ID:       "gateway/eg-policy-overrides",
	Severity: rule.Warning,
	Doc: `A route's policy replaces its Gateway's and lacks a part of it, or two of a kind have one target.

Of one kind of policy, Envoy Gateway applies only the narrowest. So a route's CORS switches off the Gateway's authentication. Of two on one target it applies only the older.`,
	Run: func(p *rule.Pass) {
		policies, seen := model.PoliciesOf(p.Input), map[[2]corbel.Ref]bool{}
		reportRivalPolicies(p, policies)
		eachParent(p, func(route *model.Route, a *model.Attachment) {
			for _, own := range policies.On(route.Ref(), "") {
				for _, l := range a.Listeners {
					for _, wider := range policies.Above(l) {
						lost := lostParts(own.Policy, wider.Policy)
						if a.Refused == "" && own.Replaces(wider) && lost != "" && once(seen, [2]corbel.Ref{own.Policy.Ref(), wider.Policy.Ref()}) {
							p.Report(rule.Finding{
								At: rule.At(own.Policy, own.Path), Message: fmt.Sprintf("on %s this replaces %s", route.Ref(), wider.Policy.Ref()),
								Why: "the route loses its " + lost, Fix: "set mergeType: StrategicMerge", Related: related(rule.At(wider.Policy, wider.Path), "it is here"),
							})
						}
					}
				}
			}
		})
	},
}

func reportRivalPolicies(p *rule.Pass, policies *model.Policies) {
	type place struct {
		kind    schema.GroupKind
		on      corbel.Ref
		section string
	}
	oldest := map[place]model.Target{}
	for _, target := range policies.All {
		where := place{target.Policy.Ref().GroupKind(), target.To, target.Section}
		if older, taken := oldest[where]; !taken {
			oldest[where] = target
		} else if older.Replaces(target) && target.To.Namespace != "" { // Otherwise the two may get different namespaces.
			p.Report(rule.Finding{
				At: rule.At(target.Policy, target.Path), Message: fmt.Sprintf("%s is on %s too", older.Policy.Ref(), target.To),
				Why: with("only the one that is created first holds", gatewayv1.PolicyReasonConflicted), Fix: "merge the two", Related: related(rule.At(older.Policy, older.Path), "it is here"),
			})
		}
	}
}

func lostParts(own, wider corbel.Object) string {
	kept := tree.As[tree.Map](own.Object, "spec")
	return strings.Join(slices.DeleteFunc(tree.Keys(tree.As[tree.Map](wider.Object, "spec")), func(part string) bool {
		return strings.HasPrefix(part, "target") || kept[part] != nil
	}), ", ")
}
