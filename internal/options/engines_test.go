package options

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/arc"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/fleet/flux"
	"github.com/corbel-sdk/corbel/fleet/rke2"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
)

const (
	engineGit      = "https://example.com/fleet"
	engineRegistry = corbel.OCI("oci://example.com/charts")
)

var (
	engineMirror     = corbel.Cluster{Mirror: corbel.Mirror{Registry: "r.example.com", PullSecrets: []string{"pull"}}}
	engineDeployment = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	engineAccount    = []corbel.Block{corbel.Objects{&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "shop"}}}}
)

func delivered() corbel.Release {
	return corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0+a", Source: engineRegistry}
}

var _ = cover("fleet/flux",
	row{
		name: "install",
		blocks: []corbel.Block{flux.Install{
			Version: "2.18.3", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), ImageAutomation: true, Multitenant: true, Values: corbel.Values{"logLevel": "debug"},
		}},
		want: pairs{"Release b/a: multitenancy": "{enabled: true}", "Release b/a: imageReflectionController": "{create: true}", "Release b/a: crds.annotations": "{helm.sh/resource-policy: keep}"},
	},
	row{
		name: "operator", cluster: engineMirror,
		blocks: []corbel.Block{
			flux.Operator{Version: "0.49.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Values: corbel.Values{"logLevel": "debug"}},
			flux.Instance{Version: "0.49.0", Flux: "2.8.5", Name: "c", Namespace: "b", Source: corbel.Dir("chart"), Multitenant: true, Values: corbel.Values{"nameOverride": "d"}},
		},
		want: pairs{"Release b/c: instance.distribution.version": "2.8.5", "Release b/c: instance.distribution.registry": "r.example.com/ghcr.io/fluxcd"},
	},
	row{
		name: "sources",
		blocks: []corbel.Block{
			flux.GitRepository{Name: "a", Namespace: "shop", URL: engineGit, Revision: flux.Branch("main"), Secret: "git", Interval: time.Hour},
			flux.GitRepository{Name: "b", URL: engineGit, Revision: flux.Commit("abc")},
			flux.GitRepository{Name: "c", URL: engineGit, Revision: flux.SemVer("1.x")},
			flux.OCIRepository{Name: "a", Namespace: "shop", URL: "oci://example.com/a", Revision: flux.Tag("v1"), MediaType: "a/b", Secret: "pull", Interval: time.Hour},
			flux.OCIRepository{Name: "b", URL: "oci://example.com:5000/a", Revision: flux.Digest("sha256:a")},
		},
		want: pairs{
			"GitRepository shop/a: spec":            "{url: '" + engineGit + "', ref: {branch: main}, secretRef: {name: git}, interval: 1h}",
			"OCIRepository shop/a: spec":            "{url: 'oci://example.com/a', ref: {tag: v1}, layerSelector: {mediaType: a/b}, secretRef: {name: pull}, interval: 1h}",
			"GitRepository flux-system/c: spec.ref": "{semver: 1.x}", "OCIRepository flux-system/b: spec.ref": "{digest: 'sha256:a'}",
		},
	},
	row{
		name: "kustomizations",
		blocks: []corbel.Block{
			flux.Kustomization{Name: "a", Source: flux.OCIRepository{Name: "a"}},
			flux.Kustomization{Name: "b", Source: flux.OCIRepository{Name: "a"}, NoWait: true},
			flux.Kustomization{
				Name: "c", Namespace: "shop", Source: flux.GitRepository{Name: "a"}, Path: "./apps", TargetNamespace: "web", Prune: true,
				DependsOn:  []flux.Dependency{{Name: "a", Namespace: "flux-system", Ready: "dep.status.ok"}},
				WaitFor:    []flux.Awaited{{Kind: engineDeployment, Namespace: "web", Name: "a"}},
				Health:     []flux.Health{{Kind: engineDeployment, Ready: "status.a", Failed: "status.b"}},
				Substitute: map[string]string{"region": "eu"}, SubstituteFrom: []flux.VariablesSource{{Store: flux.ConfigMap("more"), Optional: true}},
				Kubeconfig: flux.Kubeconfig{Secret: "spoke", Key: "config"}, ServiceAccount: "deployer", Interval: time.Hour, Timeout: 90 * time.Second, RetryInterval: 3 * time.Minute,
			},
		},
		want: pairs{
			"Kustomization flux-system/a: spec.wait": "true", "Kustomization flux-system/a: spec.prune": "false", "Kustomization flux-system/b: spec.wait": "null",
			"Kustomization shop/c: spec": `{sourceRef: {kind: GitRepository, name: a, namespace: flux-system}, path: ./apps, targetNamespace: web, prune: true,
				dependsOn: [{name: a, namespace: flux-system, readyExpr: dep.status.ok}], healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: web, name: a}],
				healthCheckExprs: [{apiVersion: apps/v1, kind: Deployment, current: status.a, failed: status.b}],
				postBuild: {substitute: {region: eu}, substituteFrom: [{kind: ConfigMap, name: more, optional: true}]},
				kubeConfig: {secretRef: {name: spoke, key: config}}, serviceAccountName: deployer, interval: 1h, timeout: 1m30s, retryInterval: 3m}`,
		},
	},
	row{
		name: "releases",
		blocks: []corbel.Block{
			flux.HelmRelease{Name: "a", Namespace: "shop", Release: delivered(), Drift: flux.ReportDrift},
			flux.HelmRelease{
				Name: "b", Namespace: "shop", Release: delivered(), ChartRef: true, Secret: "pull", DependsOn: []flux.Dependency{{Name: "a"}},
				ValuesFrom: []flux.ValuesSource{{Store: flux.Secret("db"), Key: "password", Path: "db.password", Optional: true}}, Kubeconfig: flux.Kubeconfig{Secret: "spoke"},
				ServiceAccount: "deployer", Drift: flux.CorrectDrift, SkipCRDs: true, Rollbacks: 3, History: 2, Interval: time.Hour, Timeout: time.Minute,
			},
		},
		want: pairs{
			"HelmRelease shop/a: spec.install": "{createNamespace: true, crds: CreateReplace, strategy: {name: RetryOnFailure}}", "HelmRepository shop/a: spec.type": "oci",
			"OCIRepository shop/b: spec.url": "oci://example.com/charts/podinfo", "OCIRepository shop/b: spec.ref.tag": "6.14.0_a",
			"HelmRelease shop/b: spec": `{chartRef: {kind: OCIRepository, name: b}, releaseName: web, targetNamespace: shop, storageNamespace: shop, dependsOn: [{name: a}],
				valuesFrom: [{kind: Secret, name: db, valuesKey: password, targetPath: db.password, optional: true}], kubeConfig: {secretRef: {name: spoke}},
				serviceAccountName: deployer, driftDetection: {mode: enabled}, maxHistory: 2, interval: 1h, timeout: 1m,
				install: {crds: Skip, strategy: {name: RemediateOnFailure}, remediation: {retries: 3}},
				upgrade: {crds: Skip, strategy: {name: RemediateOnFailure}, remediation: {retries: 3}}}`,
		},
	},
)

func generating(name string, generator argo.Generator, want string) row {
	template := argo.Application{Name: argo.Param("name"), Sources: []argo.Source{argo.Git{URL: engineGit}}}
	return row{
		name: name, blocks: []corbel.Block{argo.ApplicationSet{Name: "a", Namespace: "cd", Generators: []argo.Generator{generator}, Template: template}},
		want: pairs{"ApplicationSet cd/a: spec.generators[0]": want, "ApplicationSet cd/a: spec.syncPolicy": "{preserveResourcesOnDeletion: true}"},
	}
}

var _ = cover("fleet/argo",
	row{
		name: "install, and steps",
		blocks: []corbel.Block{
			argo.Install{Version: "10.1.1", Name: "a", Namespace: "cd", Source: corbel.Dir("chart"), Host: "cd.example.com", Values: corbel.Values{"dex": corbel.Values{"enabled": false}}},
			argo.ApplicationSet{
				Name: "a", Generators: []argo.Generator{argo.List{{"env": "test"}}}, Steps: argo.Steps{Label: "env", Values: []string{"test", "live"}},
				Template: argo.Application{Name: argo.Param("env"), Labels: map[string]string{"env": argo.Param("env")}, Sources: []argo.Source{argo.Git{URL: engineGit}}, Cascade: true},
			},
		},
		want: pairs{
			"Release cd/a: global.domain": "cd.example.com", "Release cd/a: configs.params": "{applicationsetcontroller.enable.progressive.syncs: true}",
			"ApplicationSet cd/a: spec.strategy.rollingSync.steps[1]": "{matchExpressions: [{key: env, operator: In, values: [live]}]}", "ApplicationSet cd/a: spec.syncPolicy": "null",
			"ApplicationSet cd/a: spec.template.metadata": "{name: '{{ .env }}', labels: {env: '{{ .env }}'}, finalizers: [resources-finalizer.argocd.argoproj.io]}",
		},
	},
	row{
		name: "applications",
		blocks: []corbel.Block{
			argo.Application{
				Name: "a", Namespace: "cd", Project: "shop", Wave: -1, Prune: true, LateCRDs: true,
				Sources: []argo.Source{argo.Chart{Release: delivered(), SkipCRDs: true, ValueFiles: []argo.Git{{URL: engineGit, Path: "a.yaml"}, {URL: engineGit, Path: "b.yaml"}}}},
				Ignore:  []argo.Fields{{Kind: engineDeployment.GroupKind(), Name: "web", Pointers: []string{"/spec/replicas"}, Managers: []string{"keda"}}},
			},
			argo.Application{
				Name: "b", Manual: true, Sources: []argo.Source{argo.Git{URL: engineGit, Revision: "v1", Path: "apps", Recurse: true}},
				Destination: argo.Destination{Cluster: "edge", Namespace: "shop"},
			},
			argo.Application{Name: "c", Sources: []argo.Source{argo.Git{URL: engineGit}}, Destination: argo.Destination{Server: "https://edge.example.com"}},
		},
		want: pairs{
			"Application cd/a: spec.sources": `[{repoURL: example.com/charts, chart: podinfo, targetRevision: 6.14.0+a,
				helm: {releaseName: web, skipCrds: true, valueFiles: [$values/a.yaml, $values/b.yaml]}}, {repoURL: '` + engineGit + `', targetRevision: HEAD, ref: values}]`,
			"Application cd/a: spec.syncPolicy.syncOptions": "[CreateNamespace=true, PruneLast=true, RespectIgnoreDifferences=true, ServerSideApply=true, SkipDryRunOnMissingResource=true]",
			"Application cd/a: metadata.annotations":        "{argocd.argoproj.io/sync-wave: '-1'}",
			"Application cd/a: spec.destination":            "{server: 'https://kubernetes.default.svc', namespace: shop}",
			"Application argocd/b: spec.source":             "{repoURL: '" + engineGit + "', targetRevision: v1, path: apps, directory: {recurse: true}}",
			"Application argocd/b: spec.destination":        "{name: edge, namespace: shop}", "Application argocd/b: spec.syncPolicy.automated": "null",
		},
	},
	generating("every cluster", argo.Clusters{Selector: corbel.All()}, "{clusters: {selector: {}}}"),
	generating("folders", argo.Folders{URL: engineGit, Revision: "v1", Include: []string{"a/*"}, Exclude: []string{"a/b"}},
		"{git: {repoURL: '"+engineGit+"', revision: v1, directories: [{path: a/*}, {path: a/b, exclude: true}]}}"),
	generating("pull requests", argo.PullRequests{Owner: "a", Repository: "b", Labels: []string{"preview"}, Secret: "github"},
		"{pullRequest: {github: {owner: a, repo: b, labels: [preview], tokenRef: {secretName: github, key: token}}}}"),
	generating("matrix", argo.Matrix{argo.List{{"a": "b"}}, argo.Files{URL: engineGit, Revision: "v1", Include: []string{argo.Param("a") + "/*"}, Exclude: []string{"c"}}},
		"{matrix: {generators: [{list: {elements: [{a: b}]}}, {git: {repoURL: '"+engineGit+"', revision: v1, files: [{path: '{{ .a }}/*'}, {path: c, exclude: true}]}}]}}"),
	generating("merge", argo.Merge{Keys: []string{"name"}, Generators: []argo.Generator{argo.Clusters{Selector: corbel.Label("a", "b")}, argo.List{{"name": "c"}}}},
		"{merge: {mergeKeys: [name], generators: [{clusters: {selector: {matchLabels: {a: b}}}}, {list: {elements: [{name: c}]}}]}}"),
)

var _ = cover("fleet/sveltos",
	row{
		name: "install", cluster: engineMirror,
		blocks: []corbel.Block{
			sveltos.Install{
				Version: "1.13.0", Name: "a", Source: corbel.Dir("chart"), Labels: map[string]string{"a": "b", "c": "d"}, Agentless: true, Telemetry: true,
				Values: corbel.Values{"kubernetesClusterDomain": "a.local"},
			},
			sveltos.Cluster{Name: "a", Namespace: "shop", Labels: map[string]string{"a": "b"}, Secret: "a", Key: "config", Paused: true},
		},
		want: pairs{
			"Release projectsveltos/a: registerMgmtClusterJob.registerMgmtCluster.extraArgs": "{labels: 'a=b,c=d'}", "Release projectsveltos/a: global.registry": "r.example.com/docker.io",
			"SveltosCluster shop/a: spec": "{kubeconfigName: a, kubeconfigKeyName: config, paused: true}",
		},
	},
	row{
		name: "profiles",
		blocks: []corbel.Block{
			sveltos.Profile{Name: "a", Clusters: corbel.All(), Releases: []corbel.Release{delivered()}, Mode: sveltos.Once},
			sveltos.Profile{Name: "b", Namespace: "shop", Clusters: corbel.Label("a", "b"), Blocks: engineAccount, DependsOn: []string{"c"}, Mode: sveltos.CorrectDrift, Withdraw: true},
		},
		want: pairs{
			"ClusterProfile a: spec.stopMatchingBehavior": "LeavePolicies", "ClusterProfile a: spec.clusterSelector.matchExpressions[0].operator": "DoesNotExist",
			"ClusterProfile a: spec.helmCharts[0].releaseName": "web",
			"Profile shop/b: spec": `{clusterSelector: {matchLabels: {a: b}}, dependsOn: [c], syncMode: ContinuousWithDriftDetection, stopMatchingBehavior: WithdrawPolicies,
				policyRefs: [{kind: ConfigMap, namespace: shop, name: profile-b}]}`,
		},
	},
	row{
		name: "events",
		blocks: []corbel.Block{
			sveltos.EventSource{Name: "a", Kind: engineDeployment, Namespace: "shop", Labels: map[string]string{"a": "b"}, If: "resource.spec.replicas > 1"},
			sveltos.EventTrigger{Name: "a", Source: sveltos.EventSource{Name: "b"}, Clusters: corbel.All(), Releases: []corbel.Release{delivered()}, Blocks: engineAccount},
			sveltos.EventTrigger{
				Name: "b", Source: sveltos.EventSource{Name: "b"}, Clusters: corbel.Label("a", "b"), Destination: corbel.Label("c", "d"),
				Cases: []sveltos.Case{{Labels: map[string]string{"a": "b"}, Blocks: engineAccount}}, DependsOn: []string{"c"}, Mode: sveltos.DryRun, Withdraw: true,
			},
		},
		want: pairs{
			"EventSource a: spec": `{collectResources: true, resourceSelectors: [{group: apps, version: v1, kind: Deployment, namespace: shop,
				labelFilters: [{key: a, operation: Equal, value: b}], evaluateCEL: [{name: if, rule: resource.spec.replicas > 1}]}]}`,
			"EventTrigger a: spec.oneForEvent": "false", "ConfigMap projectsveltos/eventtrigger-b: metadata.annotations": "{projectsveltos.io/instantiate: ok}",
			"EventTrigger b: spec": `{eventSourceName: b, oneForEvent: true, sourceClusterSelector: {matchLabels: {a: b}}, destinationClusterSelector: {matchLabels: {c: d}},
				dependsOn: [c], syncMode: DryRun, stopMatchingBehavior: WithdrawPolicies, policyRefs: [{kind: ConfigMap, namespace: projectsveltos, name: eventtrigger-b}]}`,
		},
	},
)

var _ = cover("fleet/rke2", row{
	name: "a chart and its configuration",
	blocks: []corbel.Block{
		rke2.HelmChart{
			Release: delivered(), Namespace: "shop", Secret: "pull", ValuesFrom: []rke2.ValuesSource{{Secret: "a", Keys: []string{"b"}}},
			Bootstrap: true, OnFailure: rke2.Reinstall, Timeout: time.Minute,
		},
		rke2.HelmChartConfig{Name: "web", Namespace: "shop", Values: corbel.Values{"a": 1}, OnFailure: rke2.Retry},
		rke2.HelmChartConfig{Name: "rke2-coredns", Version: "1.45.200", ValuesFrom: []rke2.ValuesSource{{Secret: "a", Keys: []string{"b"}}}},
	},
	want: pairs{
		"HelmChart shop/web: spec": `{chart: 'oci://example.com/charts/podinfo', version: 6.14.0+a, targetNamespace: shop, createNamespace: true, dockerRegistrySecret: {name: pull},
			valuesSecrets: [{name: a, keys: [b]}], bootstrap: true, failurePolicy: reinstall, timeout: 1m}`,
		"HelmChartConfig shop/web: spec": `{valuesContent: "a: 1\n", failurePolicy: retry}`, "HelmChartConfig kube-system/rke2-coredns: spec.failurePolicy": "abort",
	},
})

var _ = cover("fleet/arc",
	row{
		name: "with Helm", cluster: engineMirror,
		blocks: []corbel.Block{
			arc.Controller{
				Version: "0.14.2", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Replicas: 2, Watch: "ci", Drain: true, Values: corbel.Values{"priorityClassName": "high"},
			},
			arc.ScaleSet{
				Version: "0.14.2", Name: "c", Namespace: "ci", Source: corbel.Dir("chart"), URL: "https://github.com/a", Secret: "github", Group: "linux", Min: 1, Max: 2,
				Image: "example.com/runner:1", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("2")}},
				Containers: arc.Pods{Size: resource.MustParse("5Gi"), Class: "fast"}, Values: corbel.Values{"runnerScaleSetName": "d"},
			},
		},
		want: pairs{
			"Release b/a: flags": "{logLevel: info, watchSingleNamespace: ci, updateStrategy: eventual}", "Release ci/c: controllerServiceAccount": "{name: a-gha-rs-controller, namespace: b}",
			"Release ci/c: containerMode":            "{type: kubernetes, kubernetesModeWorkVolumeClaim: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 5Gi}}}}",
			"Release ci/c: template.spec.containers": "[{name: runner, image: 'r.example.com/example.com/runner:1', command: [/home/runner/run.sh], resources: {requests: {cpu: '2'}}}]",
		},
	},
	row{
		name: "the controller through Argo CD", cluster: corbel.Cluster{Provided: []corbel.Need{argo.Installed{Namespace: "cd", Label: "example.com/app"}}},
		blocks: []corbel.Block{arc.Controller{Version: "0.10.1", ExcludeLabels: []string{"argocd.argoproj.io/"}, Argo: &argo.Application{}}},
		want: pairs{
			"Application cd/arc: spec.source.helm.valuesObject.flags.excludeLabelPropagationPrefixes": "[argocd.argoproj.io/, app.kubernetes.io/instance, example.com/app]",
		},
	},
	row{
		name: "a team's scale set",
		blocks: []corbel.Block{arc.ScaleSet{
			Version: "0.10.1", Name: "a", URL: "https://github.com/a", Secret: "github", Containers: arc.DockerInDocker{},
			ControllerServiceAccount: types.NamespacedName{Namespace: "b", Name: "c"}, Argo: &argo.Application{},
		}},
		want: pairs{"Release arc-runners/a: containerMode": "{type: dind}", "Application argocd/a: spec.source.helm.valuesObject.controllerServiceAccount": "{name: c, namespace: b}"},
	},
)
