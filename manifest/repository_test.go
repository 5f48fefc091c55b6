package manifest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
)

type files = map[string]string

const web = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: sidecar
          image: sidecar:1
        - name: web
          image: web:1
`

func objectIn(t *testing.T, b *corbel.Bundle, name string) corbel.Object {
	t.Helper()
	for _, o := range append(b.Objects, b.Existing.Objects...) {
		if o.Ref().String() == name {
			return o
		}
	}
	require.Failf(t, "no such object", "%s is not in %v", name, namesOf(b.Objects))
	return corbel.Object{}
}

// at returns a field's value and where it is written.
func at(o corbel.Object, field corbel.Path) string {
	value, _ := tree.Get(o.Object, tree.Split(field)...)
	return fmt.Sprintf("%s at %s", tree.Format(value), o.Origin.Position(field))
}

func valueAt(r corbel.Release, field corbel.Path) string {
	value, _ := r.Values.Get(field)
	return fmt.Sprintf("%s at %s", tree.Format(value), r.Origin.Position(field))
}

func unknownIn(b *corbel.Bundle) (fields []string) {
	for _, unknown := range b.Unknown {
		fields = append(fields, unknown.String())
	}
	return fields
}

func TestAnOverlayIsBuiltAndEachFieldIsWhereItIsWritten(t *testing.T) {
	inFolder(t, files{
		"base/kustomization.yaml": "resources: [web.yaml]\ncommonLabels: {app: web}", "base/web.yaml": "\ufeff" + strings.ReplaceAll(web, "\n", "\r\n"),
		"base/retired.yaml":      configMap("retired"),
		"tls/kustomization.yaml": "kind: Component\npatches:\n  - target: {kind: Deployment}\n    patch: |\n      - op: add\n        path: /spec/paused\n        value: true",
		"live/kustomization.yaml": "namespace: shop\nnamePrefix: live-\nbases: [../base]\ncomponents: [../tls]\npatchesStrategicMerge: [image.yaml]\n" +
			"configMapGenerator: [{name: settings, files: [app.conf], options: {disableNameSuffixHash: true}}]",
		"live/image.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      containers:\n        - name: web\n          image: web:2",
		"live/app.conf":   "a = 1",
	})
	var passed []string
	b, err := manifest.Reader{PassedOver: func(path string) { passed = append(passed, path) }}.Read(".")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"Deployment shop/live-web", "ConfigMap shop/live-settings"}, namesOf(b.Objects))
	assert.Equal(t, []string{"base/retired.yaml"}, passed)

	built := objectIn(t, b, "Deployment shop/live-web")
	for field, want := range map[corbel.Path]string{
		"spec.replicas":                          "1 at base/web.yaml:6",
		"spec.template.spec.containers[0].image": "web:2 at live/image.yaml:9", // A patch's own containers go first.
		"spec.template.spec.containers[1].image": "sidecar:1 at base/web.yaml:11",
		"spec.paused":                            "true at tls/kustomization.yaml:7",
		"metadata.namespace":                     "shop at live/kustomization.yaml:1",
		"spec.selector.matchLabels.app":          "web at base/web.yaml:5",
		"metadata.annotations":                   "null at base/web.yaml:3",
	} {
		assert.Equal(t, want, at(built, field))
	}
	assert.Equal(t, "a = 1 at live/app.conf:1", at(objectIn(t, b, "ConfigMap shop/live-settings"), "data[app.conf]"))
}

func TestHelmChartsAreReleases(t *testing.T) {
	inFolder(t, files{
		"kustomization.yaml": "namespace: net\nhelmCharts:\n  - name: cilium\n    repo: https://helm.cilium.io\n    version: 1.20.5\n    valuesFile: values.yaml\n" +
			"    valuesInline: {b: inline, c: inline}\n    additionalValuesFiles: [more.yaml]",
		"values.yaml": "a: file\nb: file", "more.yaml": "c: more",
	})
	release := mustRead(t, ".").Releases[0]
	assert.Equal(t, "Release net/cilium 1.20.5 https://helm.cilium.io", fmt.Sprint(release.Ref(), " ", release.Version, " ", release.Source))
	assert.Equal(t, []string{"file at values.yaml:1", "inline at kustomization.yaml:7", "more at more.yaml:1"}, []string{valueAt(release, "a"), valueAt(release, "b"), valueAt(release, "c")})
}

func TestKustomizeDownloadsNothingAndRunsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { assert.Fail(t, "downloaded", r.URL.Path) }))
	defer server.Close()
	inFolder(t, files{
		"web.yaml": web, "patch.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, data: {a: b}}",
		"plugin.yaml": "apiVersion: a/v1\nkind: A\nmetadata:\n  name: a\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: touch, args: [ran]}'",
		"kustomization.yaml": strings.ReplaceAll(`
namespace: shop
resources: [web.yaml, URL/all.yaml, "URL/repo.git//base?ref=v1.2.3"]
components: [URL/repo.git//component]
patches: [{path: patch.yaml}, {path: URL/patch.yaml}]
configMapGenerator: [{name: a, files: [URL/a.conf]}]
generators: [plugin.yaml]
transformers: [plugin.yaml, "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\nPath: URL/patch.yaml"]
openapi: {path: URL/openapi.json}
crds: [URL/crds.json]
`, "URL", server.URL),
	})
	b := mustRead(t, ".")
	assert.Equal(t, []string{"Deployment shop/web"}, namesOf(b.Objects))
	assert.NotEmpty(t, b.Manifests, "no rule takes what they hold for absent")
	assert.Contains(t, unknownIn(b), "Deployment shop/web", "and apply refuses what they may change")
	assert.NoFileExists(t, "ran")
}

func TestWhatNeedsAChartsObjectsIsLeftOutOfTheBuild(t *testing.T) {
	inFolder(t, files{"web.yaml": web, "kustomization.yaml": `
resources: [web.yaml]
helmCharts: [{name: db, repo: 'https://charts.example.com'}]
configMapGenerator: [{name: db, behavior: merge, literals: [a=b], options: {disableNameSuffixHash: true}}]
replacements: [{source: {kind: Service, name: db}, targets: [{select: {kind: Deployment}, fieldPaths: [metadata.name]}]}]
`})
	assert.Equal(t, []string{"Deployment web", "ConfigMap db"}, namesOf(mustRead(t, ".").Objects))
}

func TestABrokenKustomizationHidesNothingElse(t *testing.T) {
	doubling := files{"k0/kustomization.yaml": "resources: []"}
	for i := 1; i < 40; i++ {
		doubling[fmt.Sprintf("k%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../k%d, ../k%[1]d]", i-1)
	}
	for want, broken := range map[string]files{
		"a/kustomization.yaml:2: gone.yaml: there is no such file":               {"a/kustomization.yaml": "resources:\n  - gone.yaml"},
		"a/kustomization.yaml:1: not a valid kustomization":                      {"a/kustomization.yaml": "resources: web.yaml"},
		"a/web.yaml:1: not valid YAML":                                           {"a/kustomization.yaml": "namespace: a\nresources: [web.yaml]", "a/web.yaml": "a: ["},
		"it includes this kustomization in turn":                                 {"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"},
		"a/kustomization.yaml:1: ../../outside: the path leads out":              {"a/kustomization.yaml": "configMapGenerator: [{name: a, files: [../../outside]}]", ".git/HEAD": ""},
		"a/kustomization.yaml:1: kustomize cannot build it: no resource matches": {"a/kustomization.yaml": "patches: [{path: web.yaml}]\nresources: [c.yaml]", "a/web.yaml": web, "a/c.yaml": configMap("c")},
		"more than 5000 kustomizations":                                          doubling,
	} {
		t.Run(want, func(t *testing.T) {
			broken["sound.yaml"] = configMap("sound")
			inFolder(t, broken)
			b, err := manifest.Read(".")
			require.ErrorContains(t, err, want)
			assert.Contains(t, namesOf(b.Objects), "ConfigMap sound")
		})
	}
}

func fluxPath(name, path, more string) string {
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {path: '%s', sourceRef: {kind: GitRepository, name: flux-system}, %s}\n", name, path, more)
}

const fluxRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db}
spec:
  releaseName: db
  chartRef: {kind: OCIRepository, name: db}
  valuesFrom:
    - {kind: ConfigMap, name: db}
    - {kind: ConfigMap, name: db, valuesKey: size, targetPath: size}
    - {kind: Secret, name: elsewhere, targetPath: auth.password}
  values:
    inline: ${ZONE}
    size: 1
    replicas: "${COUNT}"
    host: db.${DOMAIN}
    shell: $${HOME} ${UNSET:=fallback}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: db}, spec: {url: 'oci://registry.example.com/charts/postgres', ref: {tag: 1.2.3}}}
`

func TestFluxIsFollowedToWhatItApplies(t *testing.T) {
	inFolder(t, files{
		"clusters/prod/flux-system/gotk-sync.yaml": fluxPath("flux-system", "./clusters/prod", ""),
		"clusters/prod/apps.yaml": fluxPath("apps", "./apps", "targetNamespace: shop, postBuild: {substitute: {ZONE: inline}, substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}]}") +
			fluxPath("vars", "./vars", "") + fluxPath("another-repository", "./deploy", ""),
		"vars/vars.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {ZONE: a, COUNT: '3'}}\n---\n" +
			"{apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {DOMAIN: 'ENC[AES256_GCM,data:x]'}, sops: {version: '3'}}",
		"apps/db/kustomization.yaml": "resources: [db.yaml]\nconfigurations: [names.yaml]\nconfigMapGenerator: [{name: db, files: [values.yaml], literals: [size=5]}]",
		"apps/db/names.yaml":         "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}]",
		"apps/db/db.yaml":            fluxRelease, "apps/db/values.yaml": "inline: file\nfromFile: true",
		"apps/pool.yaml": "{apiVersion: cilium.io/v2, kind: CiliumLoadBalancerIPPool, metadata: {name: pool}}",
	})
	for _, path := range []string{".", "clusters/prod"} {
		b := mustRead(t, path)
		assert.ElementsMatch(t, []string{"Release shop/db: auth.password", "Release shop/db: host", "HelmRelease shop/db: spec.values.host", "Secret flux-system/vars: stringData.DOMAIN"}, unknownIn(b))
		assert.Contains(t, namesOf(b.Objects), "Kustomization flux-system/another-repository", "Flux is still needed for it")
		assert.NotContains(t, objectIn(t, b, "Secret flux-system/vars").Object, "sops")
		assert.Equal(t, "Kustomization flux-system/apps", objectIn(t, b, "CiliumLoadBalancerIPPool pool").Origin.AppliedBy.String())

		require.Len(t, b.Releases, 1)
		release := b.Releases[0]
		assert.Equal(t, "postgres 1.2.3 oci://registry.example.com/charts", fmt.Sprint(release.Chart, " ", release.Version, " ", release.Source))
		assert.Equal(t, corbel.Values{"fromFile": true, "inline": "inline", "size": int64(5), "replicas": int64(3), "host": "db.${DOMAIN}", "shell": "${HOME} fallback"}, release.Values)
		assert.Equal(t, "true at apps/db/values.yaml:2", valueAt(release, "fromFile"))
		assert.Equal(t, "3 at apps/db/db.yaml:14", valueAt(release, "replicas"))
	}
}

func TestADefaultIsUnknownWhileASourceIs(t *testing.T) {
	inFolder(t, files{
		"sync.yaml":   fluxPath("apps", "./apps", "postBuild: {substituteFrom: [{kind: ConfigMap, name: elsewhere}]}"),
		"apps/a.yaml": configMap("a") + "data: {zone: '${ZONE:=a}'}\n---\n" + configMap("b") + "  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {zone: '${ZONE}'}",
	})
	assert.Equal(t, []string{"ConfigMap a: data.zone"}, unknownIn(mustRead(t, ".")))
}

func TestFluxsGeneratorsAreFollowed(t *testing.T) {
	inFolder(t, files{
		"cluster/artifacts.yaml": `{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: all},
		  spec: {artifacts: [{name: infra, copy: [{from: "@repo/platform/**", to: "@artifact/"}]}]}}`,
		"cluster/infra.yaml": strings.Replace(fluxPath("infra", "./network", "targetNamespace: net"), "GitRepository, name: flux-system", "ExternalArtifact, name: infra", 1),
		"cluster/teams.yaml": `apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: teams, namespace: flux-system}
spec:
  inputs: [{team: red, zones: [a, b]}, {team: blue, zones: []}]
  resources:
    - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: << inputs.team >>}, spec: {path: ./team, targetNamespace: << inputs.team >>}}
  resourcesTemplate: |
    <<- range $zone := inputs.zones >>
    ---
    {apiVersion: v1, kind: Namespace, metadata: {name: << printf "%s-%s" inputs.team $zone >>}}
    <<- end >>
`,
		"platform/network/a.yaml": configMap("a"), "team/b.yaml": configMap("b"),
	})
	b := mustRead(t, ".")
	assert.Contains(t, namesOf(b.Objects), "ConfigMap net/a")
	assert.Subset(t, namesOf(b.Existing.Objects), []string{"ConfigMap red/b", "ConfigMap blue/b", "Namespace red-a", "Namespace red-b"})
}

func TestATemplateThatDoesTooMuchGeneratesNothing(t *testing.T) {
	for _, template := range []string{
		`<< range 1000000000000 >><< end >>`, `<< indent 2000000000 "a" >>`, `<< printf "%999999d" 1 >>`, `<< define "a" >><< template "a" >><< end >><< template "a" >>`,
		`<< $a := "aa" >><< range 60 >><< $a = printf "%s%s" $a $a >><< end >>`, `<< env "HOME" >>`,
	} {
		b := mustParse(t, fmt.Sprintf("{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: a}, spec: {resourcesTemplate: %q}}", configMap("made")+"# "+template))
		assert.Empty(t, b.Existing.Objects, template)
	}
}

func TestArgoIsFollowedToWhatItApplies(t *testing.T) {
	inFolder(t, files{
		"argo/db.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: db, namespace: argocd}
spec:
  destination: {namespace: shop}
  sources:
    - repoURL: https://charts.example.com
      chart: postgres
      targetRevision: 1.2.3
      helm:
        ignoreMissingValueFiles: true
        valueFiles: [$values/values/one.yaml, $values/values/absent.yaml, $values/values/two.yaml]
        values: "ignored: true"
        valuesObject: {c: object, d: object}
        parameters: [{name: d, value: parameter}, {name: e, value: $ARGOCD_APP_NAME}]
    - {repoURL: 'https://git.example.com/fleet', ref: values}
    - {repoURL: 'https://git.example.com/fleet', path: plain, directory: {exclude: 'skip*'}}
`,
		"values/one.yaml": "a: one\nb: one", "values/two.yaml": "b: two\nc: two",
		"plain/a.yaml": configMap("a"),
		"argo/apps.yaml": `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - git: {directories: [{path: apps/*}, {path: apps/old, exclude: true}]}
          - list: {elements: [{tier: front}]}
  template:
    metadata: {name: '{{ .path.basename }}'}
    spec:
      source: {repoURL: 'https://git.example.com/fleet', path: '{{ .path.path }}'}
      destination: {namespace: '{{ .tier | upper | lower }}'}
`,
		"apps/web/web.yaml":    web,
		"apps/net/Chart.yaml":  "{apiVersion: v2, name: wrapper, version: 0.0.0, dependencies: [{name: cilium, version: 1.20.5, repository: 'https://helm.cilium.io'}]}",
		"apps/net/values.yaml": "cilium:\n  debug: true",
	})
	b := mustRead(t, ".")
	require.Len(t, b.Releases, 1)
	assert.Equal(t, corbel.Values{"a": "one", "b": "two", "c": "object", "d": "parameter"}, b.Releases[0].Values)
	assert.Equal(t, "two at values/two.yaml:1", valueAt(b.Releases[0], "b"))
	assert.Equal(t, []string{"Release shop/db: e"}, unknownIn(b))
	assert.ElementsMatch(t, []string{"ApplicationSet argocd/apps", "ConfigMap shop/a"}, namesOf(b.Objects))
	assert.Equal(t, "Application argocd/web", objectIn(t, b, "Deployment front/web").Origin.AppliedBy.String())

	require.Len(t, b.Existing.Releases, 1)
	assert.Equal(t, "cilium", b.Existing.Releases[0].Chart)
	assert.Equal(t, "true at apps/net/values.yaml:2", valueAt(b.Existing.Releases[0], "debug"))
}

func TestAPathInAnotherRepositoryIsNotFollowedIntoThisOne(t *testing.T) {
	for address, followed := range map[string]bool{"https://git.example.com/fork/Fleet": true, "https://git.example.com/other/project.git": false} {
		inFolder(t, files{
			".git/config": "[remote \"origin\"]\n\turl = git@git.example.com:team/fleet.git", "deploy/a.yaml": configMap("a"),
			"apps/argo.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {repoURL: '" + address + "', path: deploy}}}",
			"apps/flux.yaml": strings.Replace(fluxPath("b", "./deploy", ""), "name: flux-system}, ", "name: theirs}, ", 1) +
				"---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: theirs}, spec: {url: '" + address + "'}}",
		})
		for _, engine := range []string{"apps/argo.yaml", "apps/flux.yaml"} {
			assert.Equal(t, followed, slices.Contains(namesOf(mustRead(t, engine).Objects), "ConfigMap a"), "%s, %s", engine, address)
		}
	}
}

func TestAnEnginesOwnSettingsCount(t *testing.T) {
	inFolder(t, files{
		"app/kustomization.yaml": "resources: [web.yaml, more.yaml]\nvars: [{name: HOST}]", "app/web.yaml": web,
		"app/more.yaml": configMap("local") + "  annotations: {config.kubernetes.io/local-config: 'true'}\n---\n{apiVersion: a.example/v1, kind: Monitor, metadata: {name: m}, spec: {url: $(HOST)}}",
		"argo.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {destination: {namespace: shop},
		  source: {path: app, kustomize: {images: ['web:2', 'sidecar=example.com:5000/other@sha256:0'], replicas: [{name: web, count: '3'}]}}}}`,
		"flux.yaml": fluxPath("a", "./app", "prune: false, commonMetadata: {labels: {team: red}}"), "paused.yaml": fluxPath("a", "./app", "suspend: true"),
	})
	argo := mustRead(t, "argo.yaml")
	assert.Equal(t, []string{"Deployment shop/web", "Monitor shop/m"}, namesOf(argo.Objects))
	assert.JSONEq(t, `{"replicas": 3, "template": {"spec": {"containers": [{"name": "sidecar", "image": "example.com:5000/other@sha256:0"}, {"name": "web", "image": "web:2"}]}}}`,
		tree.Format(argo.Objects[0].Object["spec"]))
	assert.Equal(t, []string{"Monitor shop/m: spec.url"}, unknownIn(argo))

	flux := mustRead(t, "flux.yaml")
	assert.Equal(t, []string{"Deployment web", "Monitor m"}, namesOf(flux.Objects))
	assert.Equal(t, map[string]string{"team": "red"}, flux.Objects[0].GetLabels())
	assert.Len(t, flux.Retained, 2)
	assert.Empty(t, mustRead(t, "paused.yaml").Objects)
}

func TestASecretsValuesAreCheckedAndStayWhereTheyAre(t *testing.T) {
	b := mustParse(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {values.yaml: 'hook: hunter2'}}\n---\n"+
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {valuesFrom: [{kind: Secret, name: a}]}}")
	assert.Equal(t, corbel.Values{"hook": "hunter2"}, b.Releases[0].Values)
	assert.Empty(t, b.Releases[0].Origin.Position("hook").Text)
	_, err := manifest.Export(b, manifest.Flux{})
	require.ErrorContains(t, err, "from Secret a, which must stay there")
}

func TestClustersAreToldApart(t *testing.T) {
	application := func(name, destination string) string {
		return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {destination: {name: %s}, source: {path: common}}}\n", name, destination)
	}
	for name, c := range map[string]struct {
		files files
		paths []string
		want  map[string]string
	}{
		"overlays of one base": {
			files: files{"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a"), "b.yaml": configMap("b"),
				"red/kustomization.yaml": "resources: [../base]\nlabels: [{pairs: {a: red}}]", "blue/kustomization.yaml": "resources: [../base]"},
			want: map[string]string{"blue": "a b", "red": "a b"},
		},
		"one base for two tenants": {
			files: files{"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a"),
				"red/kustomization.yaml": "resources: [../base]\nnamespace: red", "blue/kustomization.yaml": "resources: [../base]\nnamespace: blue"},
			want: map[string]string{"": "a a"},
		},
		"a file that two parts share": {
			files: files{"a.yaml": configMap("a"), "red/kustomization.yaml": "resources: [../a.yaml]", "blue/kustomization.yaml": "resources: [../a.yaml]"},
			want:  map[string]string{"": "a"},
		},
		"folders of clusters, with nothing in common": {
			files: files{"clusters/east/a.yaml": configMap("a"), "clusters/west/b.yaml": configMap("b"), "clusters/common/c.yaml": configMap("c")},
			want:  map[string]string{"east": "a c", "west": "b c"},
		},
		"environments of several apps": {
			files: files{"x/dev/a.yaml": configMap("a"), "x/prod/b.yaml": configMap("b"), "y/dev/c.yaml": configMap("c"), "y/prod/d.yaml": configMap("d")},
			want:  map[string]string{"dev": "a c", "prod": "b d"},
		},
		"paths given side by side": {
			files: files{"dev/a.yaml": configMap("a"), "prod/a.yaml": configMap("a") + "data: {}"}, paths: []string{"dev", "prod"},
			want: map[string]string{"": "a a"},
		},
		"what Flux does not apply": {
			files: files{"clusters/east/sync.yaml": fluxPath("apps", "./one", ""), "clusters/west/sync.yaml": fluxPath("apps", "./two", ""),
				"one/a.yaml": configMap("a"), "two/b.yaml": configMap("b"), "archive/c.yaml": configMap("c")},
			want: map[string]string{"east": "a", "west": "b", "(rest)": "c"},
		},
		"an app that is commented out": {
			files: files{"sync.yaml": fluxPath("apps", "./apps", ""), "apps/kustomization.yaml": "resources:\n  - on/a.yaml\n  # - off/a.yaml",
				"apps/on/a.yaml": configMap("a"), "apps/off/a.yaml": configMap("a") + "data: {old: old}"},
			want: map[string]string{"repository": "a", "(rest)": "a"},
		},
		"a copy beside what was bootstrapped": {
			files: files{"clusters/east/gotk/sync.yaml": fluxPath("flux-system", "./clusters/east/live", ""), "clusters/east/live/a.yaml": configMap("a"), "clusters/east/copy/b.yaml": configMap("b")},
			want:  map[string]string{"east": "a", "(rest)": "b"},
		},
		"a file for each cluster": {
			files: files{"boot/dev.yaml": fluxPath("root", "./one", ""), "boot/live.yaml": fluxPath("root", "./two", ""), "one/a.yaml": configMap("a"), "two/b.yaml": configMap("b")},
			want:  map[string]string{"dev": "a", "live": "b"},
		},
		"only overlays, and folders that merely end in an environment": {
			files: files{"x/overlays/default/a.yaml": configMap("a"), "y/overlays/ambient/b.yaml": configMap("b"), "acme-staging/c.yaml": configMap("c"), "acme-prod/d.yaml": configMap("d")},
			want:  map[string]string{"": "a b c d"},
		},
		"one object that two apps state": {
			files: files{"x/a.yaml": configMap("a") + "  namespace: shop", "y/a.yaml": configMap("a") + "  namespace: shop"},
			want:  map[string]string{"": "a"},
		},
		"two spellings of an environment": {
			files: files{"x/overlays/prod/a.yaml": configMap("a"), "x/overlays/dev/b.yaml": configMap("b"), "y/envs/production/c.yaml": configMap("c")},
			want:  map[string]string{"dev": "b", "prod": "a c"},
		},
		"a hub with one spoke": {
			files: files{"apps.yaml": application("a", "east"), "common/a.yaml": configMap("a"), "own.yaml": configMap("own")},
			want:  map[string]string{"(hub)": "own", "east": "a"},
		},
		"a hub's destinations": {
			files: files{"apps.yaml": application("a", "east") + application("b", "west"), "common/a.yaml": configMap("a"), "own.yaml": configMap("own")},
			want:  map[string]string{"(hub)": "own", "east": "a", "west": "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inside := files{}
			for path, text := range c.files {
				inside["repository/"+path] = text
			}
			inFolder(t, inside)
			t.Chdir("repository")
			if c.paths == nil {
				c.paths = []string{"."}
			}
			clusters, err := manifest.Reader{}.ReadClusters(c.paths...)
			require.NoError(t, err)
			got := map[string]string{}
			for _, cluster := range clusters {
				var names []string
				for _, o := range cluster.Bundle.Objects {
					names = append(names, o.GetName())
				}
				slices.Sort(names)
				got[cluster.Name] = strings.Join(names, " ")
			}
			assert.Equal(t, c.want, got)
			if _, err := manifest.Read(c.paths...); len(c.want) > 1 {
				require.ErrorContains(t, err, "holds several clusters")
			}
		})
	}
}

// FuzzRead holds that no kustomization, object or pointer to them makes the reader panic.
func FuzzRead(f *testing.F) {
	f.Add("namespace: a\nresources: [objects.yaml]\npatches: [{target: {kind: Deployment}, patch: '[{\"op\": \"remove\", \"path\": \"/spec\"}]'}]", web)
	f.Add("resources: [objects.yaml]\nhelmCharts: [{name: a, valuesInline: {a: b}}]", fluxRelease+fluxPath("self", "./app", "postBuild: {substitute: {ZONE: a}}"))
	f.Add("resources: [objects.yaml]", "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: a}, spec: {generators: [{git: {directories: [{path: '*'}]}}], "+
		"template: {metadata: {name: '{{path}}'}, spec: {source: {path: '{{path}}', helm: {parameters: [{name: a.b, value: c}]}}}}}}")
	f.Fuzz(func(t *testing.T, kustomization, objects string) {
		inFolder(t, files{".git/HEAD": "", "app/kustomization.yaml": kustomization, "app/objects.yaml": objects})
		clusters, _ := manifest.Reader{}.ReadClusters(".")
		require.NotEmpty(t, clusters)
		for _, cluster := range clusters {
			for _, o := range cluster.Bundle.Objects {
				require.NotEmpty(t, o.Origin.Position("metadata.name").File)
			}
		}
	})
}

func TestManyBuildsGiveWhatEachWould(t *testing.T) {
	repository, want := files{"base/web.yaml": web}, []string(nil)
	for i := range 40 {
		name := fmt.Sprint("team-", i)
		repository["sync.yaml"] += fluxPath(name, "./base", "targetNamespace: "+name+", patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}'}]")
		want = append(want, "Deployment "+name+"/web")
	}
	inFolder(t, repository)
	b := mustRead(t, ".")
	assert.Equal(t, want, namesOf(b.Objects))
	assert.Equal(t, "2 at sync.yaml:200", at(b.Objects[39], "spec.replicas"))
}

// Kubectl reads YAML 1.1, and kustomize 1.2.
func TestAnUnquotedYesIsTextOnlyForKustomize(t *testing.T) {
	object := "apiVersion: a/v1\nkind: A\nmetadata: {name: a}\nspec:\n  'a: b': yes\n  flow: {c: no, on: true}\n  list:\n    - on\n    - false"
	inFolder(t, files{"plain/a.yaml": object, "listed/kustomization.yaml": "resources: [../plain/a.yaml]", "built/kustomization.yaml": "resources: [../listed]\nnamespace: a"})
	assert.JSONEq(t, `{"a: b": true, "flow": {"c": false, "true": true}, "list": [true, false]}`, tree.Format(mustRead(t, "plain").Objects[0].Object["spec"]))
	for _, dir := range []string{"listed", "built"} {
		assert.JSONEq(t, `{"a: b": "yes", "flow": {"c": "no", "on": true}, "list": ["on", false]}`, tree.Format(mustRead(t, dir).Objects[0].Object["spec"]))
	}
}
