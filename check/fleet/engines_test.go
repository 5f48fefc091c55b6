package fleet_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

type (
	engineCases = []ruletest.Case
	texts       = []string
)

func engineRule(t *testing.T, name string) []check.Rule {
	t.Helper()
	rules := slices.DeleteFunc(fleet.Rules(), func(r check.Rule) bool { return r.ID != "fleet/"+name })
	require.Len(t, rules, 1)
	return rules
}

// resource writes an object. Its name is "namespace/name", or just a name.
func resource(apiVersion, kind, name, rest string) string {
	namespace, name, found := strings.Cut(name, "/")
	if !found {
		namespace, name = "", namespace
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %q, namespace: %q}, %s}", apiVersion, kind, name, namespace, rest)
}

func fluxKustomization(name, spec string) string {
	return resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "spec: {"+spec+"}")
}

func fluxRelease(name, chart, spec string) string {
	return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "spec: {chart: {spec: {chart: "+chart+", version: 1.0.0}}, "+spec+"}")
}

func TestFluxDependsOn(t *testing.T) {
	ks, onA, onB := fluxKustomization, "dependsOn: [{name: a}]", "dependsOn: [{name: b}]"
	ruletest.Run(t, engineRule(t, "flux-depends-on"), engineCases{
		{Name: "itself", Input: texts{ks("x/a", onA)}, Want: texts{"^error .*cycle: a -> a"}},
		{Name: "releases", Input: texts{fluxRelease("x/a", "a", onB), fluxRelease("x/b", "b", onA)}, Want: texts{"a -> b -> a"}},
		{Name: "a diamond", Input: texts{ks("x/d", "dependsOn: [{name: b}, {name: c}]"), ks("x/b", onA), ks("x/c", onA), ks("x/a", "")}},
		{Name: "two clusters' folders", Input: texts{ks("x/a", onB), ks("x/b", ""), ks("x/a", ""), ks("x/b", onA)}},
		{Name: "an expression", Input: texts{ks("x/a", onB), ks("x/b", "dependsOn: [{name: a, readyExpr: 'true'}]")}},
		{Name: "elsewhere", Input: texts{ks("x/a", onB)}, Lacks: "--complete"},
		{Name: "nowhere", Input: texts{ks("x/a", onB)}, Complete: true, Want: texts{"^error .*x/b is not in"}},
		{Name: "a variable", Input: texts{ks("x/a", "dependsOn: [{name: '${first}'}]")}, Complete: true},
		{Name: "kustomize gives the namespace", Input: texts{ks("a", "dependsOn: [{name: b, namespace: z}]"), ks("b", "")}, Complete: true},
		{Name: "another namespace", Input: texts{ks("x/a", onB), ks("z/b", "")}, Want: texts{"^warning .*the namespace z"}},
		{Name: "another kind", Input: texts{ks("x/a", onB), fluxRelease("x/b", "b", "")}, Want: texts{"^warning .*only on another"}},
		{Name: "its folder may hold it", Input: texts{fluxRelease("x/a", "a", onB), ks("x/b", "")}, Lacks: "--complete"},
		{Name: "it does not", Input: texts{fluxRelease("x/a", "a", onB), ks("x/b", "")}, Complete: true, Want: texts{"^error .*only on another"}},
	})
}

func TestFluxReleaseName(t *testing.T) {
	ruletest.Run(t, engineRule(t, "flux-release-name"), engineCases{
		{Name: "prefixed", Input: texts{fluxRelease("x/web", "a", "targetNamespace: shop")}, Want: texts{"called shop-web"}},
		{Name: "no target", Input: texts{fluxRelease("x/web", "a", "")}},
		{Name: "overridden", Input: texts{fluxRelease("x/web", "a", "targetNamespace: shop, values: {fullnameOverride: web}")}},
		{Name: "a patch", Input: texts{resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x/web", "spec: {targetNamespace: shop}")}},
	})
}

func TestFluxCRDsStale(t *testing.T) {
	traefik, stack := fluxRelease("x/a", "traefik", ""), func(spec string) texts { return texts{fluxRelease("x/a", "kube-prometheus-stack", spec)} }
	parent := func(patch string) string {
		return fluxKustomization("x/all", "patches: [{target: {kind: HelmRelease}, patch: '"+patch+"'}]")
	}
	ruletest.Run(t, engineRule(t, "flux-crds-stale"), engineCases{
		{Name: "the default", Input: stack(""), Want: texts{"leaves its CRDs"}},
		{Name: "an unknown chart", Input: texts{fluxRelease("x/a", "podinfo", "")}},
		{Name: "on purpose", Input: stack("upgrade: {crds: Skip}")},
		{Name: "never installed", Input: stack("install: {crds: Skip}")},
		{Name: "switched off", Input: stack("values: {crds: {enabled: false}}")},
		{Name: "its job", Input: stack("values: {crds: {upgradeJob: {enabled: true}}}")},
		{Name: "unseen values", Input: stack("valuesFrom: [{kind: ConfigMap, name: a}]")},
		{Name: "a parent's patch", Input: texts{traefik, parent("[{op: add, path: /spec/upgrade/crds, value: CreateReplace}]")}},
		{Name: "another patch", Input: texts{traefik, parent("[{op: add, path: /spec/timeout, value: 1m}]")}, Want: texts{"chart traefik"}},
	})
}

func TestFluxKubeConfig(t *testing.T) {
	user := fluxKustomization("x/a", "kubeConfig: {secretRef: {name: spoke}}")
	secret := func(name, key, credentials string) string {
		config := `{current-context: a, contexts: [{name: a, context: {user: a}}], users: [{name: other, user: {client-key: /key}}, {name: a, user: {` + credentials + `}}]}`
		return resource("v1", "Secret", name, "data: {"+key+": "+base64.StdEncoding.EncodeToString([]byte(config))+"}")
	}
	ruletest.Run(t, engineRule(t, "flux-kubeconfig"), engineCases{
		{Name: "inline", Input: texts{user, secret("x/spoke", "value", "token: a")}},
		{Name: "the other default", Input: texts{user, secret("x/spoke", "value.yaml", "token: a")}},
		{Name: "made by hand", Input: texts{user}},
		{Name: "filled in later", Input: texts{user, resource("v1", "Secret", "x/spoke", "type: Opaque")}},
		{Name: "encrypted", Input: texts{user, resource("v1", "Secret", "x/spoke", "data: {value: 'ENC[AES256_GCM,data:a]'}")}},
		{Name: "a file", Input: texts{user, secret("x/spoke", "value", "client-key: /home/a/key")}, Want: texts{"^error .*client-key in a file"}},
		{Name: "vCluster's key", Input: texts{user, secret("x/spoke", "config", "token: a")}, Want: texts{`^error .*no key "value".*: config$`}},
		{Name: "another namespace", Input: texts{user, secret("z/spoke", "value", "")}, Want: texts{"^warning .*namespace z"}},
		{Name: "and only there", Input: texts{user, secret("z/spoke", "value", "")}, Complete: true, Want: texts{"^error "}},
		{Name: "copied", Input: texts{user, secret("z/spoke", "value", ""), fluxRelease("z/a", "reflector", "")}, Complete: true},
	})
}

func argoApplication(name, chart, helm, policy string) string {
	return resource("argoproj.io/v1alpha1", "Application", "argocd/"+name, fmt.Sprintf(
		"spec: {destination: {namespace: %s}, source: {repoURL: example.com/charts, chart: %s, targetRevision: 0.14.2, helm: {%s}}, syncPolicy: {%s}}", name, chart, helm, policy))
}

func argoSettings(data string) string {
	return resource("v1", "ConfigMap", "argocd/argocd-cm", "data: {"+data+"}")
}

func TestArgoValuesShadowed(t *testing.T) {
	const both = "{helm: {values: 'a: 1', valuesObject: {}}}"
	of := func(kind, spec string) texts {
		return texts{resource("argoproj.io/v1alpha1", kind, "argocd/a", "spec: {"+spec+"}")}
	}
	ruletest.Run(t, engineRule(t, "argo-values-shadowed"), engineCases{
		{Name: "the second source", Input: of("Application", "sources: [{}, "+both+"]"), Want: texts{`spec.sources\[1\].helm.values`}},
		{Name: "a source that is not read", Input: of("Application", "sources: [{}], source: "+both)},
		{Name: "a set", Input: of("ApplicationSet", "template: {spec: {source: "+both+"}}"), Want: texts{"spec.template.spec.source"}},
		{Name: "no values", Input: of("Application", "source: {helm: {values: '', valuesObject: {a: 1}}}")},
	})
}

const runnerController, scaleSet = "gha-runner-scale-set-controller", "gha-runner-scale-set"

func TestArgoLargeCRD(t *testing.T) {
	rules := engineRule(t, "argo-large-crd")
	ruletest.Run(t, rules, engineCases{
		{Name: "replaced", Input: texts{argoApplication("a", runnerController, "", "syncOptions: [Replace=true]")}},
		{Name: "without CRDs", Input: texts{argoApplication("a", runnerController, "skipCrds: true", "automated: {}")}},
		{Name: "another chart", Input: texts{argoApplication("a", "podinfo", "", "automated: {}")}},
	})
	for name, c := range map[string]struct {
		size            int
		policy, options string
		want            int
	}{
		"large":           {size: 262144, want: 1},
		"small":           {size: 260000},
		"by its parent":   {size: 262144, policy: "syncOptions: [ServerSideApply=true]"},
		"by its own word": {size: 262144, options: "Prune=false, ServerSideApply=true"},
	} {
		t.Run(name, func(t *testing.T) {
			b := ruletest.Read(t, argoApplication("a", "podinfo", "", c.policy), resource("v1", "ConfigMap", "x/big", "data: {a: "+strings.Repeat("a", c.size)+"}"))
			require.Len(t, b.Objects, 1)
			b.Objects[0].SetAnnotations(map[string]string{"argocd.argoproj.io/sync-options": c.options})
			assert.Empty(t, check.Run(b, check.Options{NoBuiltIn: true, Rules: rules}).Findings, "nothing says that Argo CD applies it")
			b.Objects[0].Origin.AppliedBy = corbel.Ref{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "a"}
			assert.Len(t, check.Run(b, check.Options{NoBuiltIn: true, Rules: rules}).Findings, c.want)
		})
	}
}

func TestArgoAppWaves(t *testing.T) {
	with := func(wave string, more ...string) texts {
		waved := strings.Replace(argoApplication("b", "b", "", ""), "metadata: {", "metadata: {annotations: {argocd.argoproj.io/sync-wave: '"+wave+"'}, ", 1)
		return append(more, argoApplication("a", "a", "", ""), waved)
	}
	const health = "resource.customizations.health.argoproj.io_Application: lua"
	ruletest.Run(t, engineRule(t, "argo-app-waves"), engineCases{
		{Name: "no settings", Input: with("1"), Lacks: "argocd-cm"},
		{Name: "one wave", Input: with("0", argoSettings(""))},
		{Name: "an earlier one", Input: with("-1", argoSettings("")), Want: texts{"no health check"}},
		{Name: "a patch has it", Input: with("1", argoSettings(""), argoSettings(health))},
		{Name: "the old form", Input: with("1", argoSettings("resource.customizations: 'argoproj.io/Application: {}'"))},
		{Name: "the chart", Input: with("1", ruletest.Helm("argo-cd", "10.1.1", "")), Want: texts{"configs.cm"}},
		{Name: "the chart has it", Input: with("1", ruletest.Helm("argo-cd", "10.1.1", "values: {configs: {cm: {"+health+"}}}"))},
		{Name: "unseen values", Input: with("1", ruletest.Helm("argo-cd", "10.1.1", "valuesFrom: [{kind: Secret, name: a}]")), Lacks: "argocd-cm"},
	})
}

func TestARCControllerAccount(t *testing.T) {
	set := func(helm string) texts { return texts{argoApplication("a", scaleSet, helm, "")} }
	const name = "{name: controllerServiceAccount.name, value: a}"
	ruletest.Run(t, engineRule(t, "arc-controller-account"), engineCases{
		{Name: "half", Input: set("parameters: [" + name + "]"), Want: texts{"controllerServiceAccount.namespace is not set"}},
		{Name: "parameters", Input: set("parameters: [" + name + ", {name: controllerServiceAccount.namespace, value: b}]")},
		{Name: "unseen values", Input: set("valueFiles: [a.yaml]")},
		{Name: "Flux can look", Input: texts{ruletest.Helm(scaleSet, "0.14.2", "")}},
	})
}

func TestARCLabelPropagation(t *testing.T) {
	with := func(flags string, more ...string) texts {
		return append(more, argoApplication("arc", runnerController, "valuesObject: {flags: {"+flags+"}}", ""), argoApplication("runners", scaleSet, "", ""))
	}
	server := func(tag string) string {
		return resource("apps/v1", "Deployment", "argocd/server", "spec: {template: {spec: {containers: [{image: 'quay.io/argoproj/argocd:"+tag+"'}]}}}")
	}
	byLabel := argoSettings("application.resourceTrackingMethod: label")
	ruletest.Run(t, engineRule(t, "arc-label-propagation"), engineCases{
		{Name: "no settings", Input: with(""), Lacks: "argocd-cm"},
		{Name: "no version", Input: with("", argoSettings("")), Lacks: "argocd-cm"},
		{Name: "2.14", Input: with("", argoSettings(""), server("v2.14.11")), Want: texts{"copies app.kubernetes.io/instance"}},
		{Name: "3.0", Input: with("", argoSettings(""), server("v3.0.0"))},
		{Name: "the chart of 2.14", Input: with("", ruletest.Helm("argo-cd", "7.9.1", "")), Want: texts{"copies argocd.argoproj.io/instance"}},
		{Name: "the chart of 3.0", Input: with("", ruletest.Helm("argo-cd", "8.0.0", ""))},
		{Name: "both marks", Input: with("", argoSettings("application.resourceTrackingMethod: annotation+label"))},
		{Name: "a prefix", Input: with("excludeLabelPropagationPrefixes: [app.kubernetes.io/inst]", byLabel)},
		{Name: "another's scale set", Input: with("watchSingleNamespace: other", byLabel)},
	})
}

func TestHelmChartConfigOrphan(t *testing.T) {
	config := func(name string) string { return resource("helm.cattle.io/v1", "HelmChartConfig", name, "spec: {}") }
	chart := resource("helm.cattle.io/v1", "HelmChart", "kube-system/cilium", "spec: {targetNamespace: net}")
	ruletest.Run(t, engineRule(t, "helmchartconfig-orphan"), engineCases{
		{Name: "k3s's", Input: texts{config("kube-system/traefik")}, Complete: true},
		{Name: "its own", Input: texts{config("kube-system/cilium"), chart}, Complete: true},
		{Name: "the target namespace", Input: texts{config("net/cilium"), chart}, Want: texts{"move it to kube-system$"}},
		{Name: "packaged", Input: texts{config("default/rke2-canal")}, Want: texts{"move it to kube-system, where"}},
		{Name: "elsewhere", Input: texts{config("kube-system/web")}, Lacks: "--complete"},
		{Name: "nowhere", Input: texts{config("kube-system/web")}, Complete: true, Want: texts{"^warning .*called web"}},
	})
}

func TestSveltosTemplate(t *testing.T) {
	const lib = "lib.projectsveltos.io/v1beta1"
	of := func(one, collect bool, template string) texts {
		return texts{
			resource(lib, "EventSource", "a", fmt.Sprintf("spec: {collectResources: %t}", collect)),
			resource(lib, "EventTrigger", "a", fmt.Sprintf("spec: {eventSourceName: a, oneForEvent: %t, helmCharts: [{values: %q}]}", one, template)),
		}
	}
	ruletest.Run(t, engineRule(t, "sveltos-template"), engineCases{
		{Name: "the cluster", Input: of(false, false, "{{ .Cluster.metadata.name }}")},
		{Name: "names only", Input: of(true, false, "{{ .MatchingResource.Name }}")},
		{Name: "all of them", Input: of(false, true, "{{ range .Resources }}{{ .Resource }}{{ end }}")},
		{Name: "all, one at a time", Input: of(true, true, "{{ range .Resources }}{{ end }}"), Want: texts{"set oneForEvent to false"}},
		{Name: "from inside a range", Input: of(false, true, "{{ range .Resources }}{{ upper $.Resource.kind }}{{ end }}"), Want: texts{"set oneForEvent to true"}},
		{Name: "guarded", Input: of(true, false, "{{ if .Resource }}{{ .Resource.kind }}{{ end }}")},
		{Name: "not guarded", Input: of(true, false, "{{ if .Resource.kind }}{{ end }}"), Want: texts{"collects nothing"}},
		{Name: "quoted for later", Input: of(false, false, "{{ `{{ .Resource }}` }}")},
		{Name: "the source is elsewhere", Input: of(true, false, "{{ .Resource.kind }}")[1:]},
	})
}
