// Command spokes is a hub whose Flux and Sveltos set up every spoke that is registered with it.
//
// A spoke gets three folders of Git, and cert-manager and Kyverno at the versions of its environment.
// To add one, list it here, give the repository its three folders, and make the Secret
// NAME/NAME-sveltos-kubeconfig with the key "kubeconfig", which serves both engines.
// It is the corbel command over the hub: try "check" and "render".
package main

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/fleet/flux"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
)

var (
	repository = flux.GitRepository{Name: "fleet", URL: "https://github.com/example/fleet", Revision: flux.Branch("main")}
	kubeConfig = flux.Kubeconfig{Secret: sveltos.ResourceName + "-sveltos-kubeconfig", Key: "kubeconfig"}
	onHub      = corbel.Label("type", "mgmt")
)

func spoke(name, environment string) sveltos.Cluster {
	return sveltos.Cluster{Name: name, Namespace: name, Key: kubeConfig.Key, Labels: map[string]string{
		"type": "spoke", "environment": environment, "cert-manager": "required", "kyverno": "required",
	}}
}

func bootstrap() sveltos.EventTrigger {
	trigger := sveltos.EventTrigger{
		Name: "bootstrap-spoke-cluster", Clusters: onHub,
		Source: sveltos.EventSource{Name: "detect-spoke-cluster", Labels: map[string]string{"type": "spoke"}},
	}
	var before []flux.Dependency
	for _, folder := range []string{"tenants", "infra-controllers", "apps"} {
		trigger.Blocks = append(trigger.Blocks, flux.Kustomization{
			Name: folder, Namespace: sveltos.ResourceNamespace, Source: repository, Path: "./clusters/" + sveltos.ResourceName + "/" + folder,
			Prune: true, DependsOn: before, Kubeconfig: kubeConfig,
		})
		before = []flux.Dependency{{Name: folder}}
	}
	return trigger
}

func addon(chart string, source corbel.Repository, production, others string, values corbel.Values) sveltos.EventTrigger {
	at := func(version string) []corbel.Block {
		return []corbel.Block{flux.HelmRelease{
			Name: chart + "-" + sveltos.ResourceName, Namespace: sveltos.ResourceNamespace, Kubeconfig: kubeConfig,
			Release: corbel.Release{Name: chart, Namespace: chart, Chart: chart, Version: version, Source: source, Values: values},
		}}
	}
	return sveltos.EventTrigger{
		Name: "deploy-" + chart, Clusters: onHub,
		Source: sveltos.EventSource{Name: "detect-cluster-requiring-" + chart, Labels: map[string]string{chart: "required"}},
		Cases:  []sveltos.Case{{Labels: map[string]string{"environment": "production"}, Blocks: at(production)}},
		Blocks: at(others),
	}
}

func hub() corbel.Cluster {
	return corbel.Cluster{Name: "hub", Kubernetes: "1.35", Distribution: corbel.Kind, Blocks: []corbel.Block{
		flux.Install{Version: "2.18.3"},
		sveltos.Install{Version: "1.12.8", Labels: onHub.Labels},
		repository,
		spoke("staging", "staging"),
		spoke("production", "production"),
		bootstrap(),
		addon("cert-manager", "https://charts.jetstack.io", "v1.18.6", "v1.19.4", corbel.Values{"crds": corbel.Values{"enabled": true, "keep": true}}),
		addon("kyverno", "https://kyverno.github.io/kyverno", "3.6.3", "3.7.1", nil),
	}}
}

func main() { cli.Main(hub()) }
