// Command addons gives cert-manager to each cluster that is labelled as requiring it.
//
// Flux installs Sveltos on the management cluster. When a cluster is registered with the label,
// Sveltos writes a HelmRelease for it, and Flux installs the chart there with the cluster's kubeconfig.
// It is the corbel command over that cluster: try "check" and "render".
package main

import (
	"log"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/fleet/flux"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
)

func certManager() sveltos.EventTrigger {
	return sveltos.EventTrigger{
		Name:     "deploy-cert-manager",
		Source:   sveltos.EventSource{Name: "detect-cluster-requiring-cert-manager", Labels: map[string]string{"cert-manager": "required"}},
		Clusters: corbel.Label("type", "mgmt"),
		Blocks: []corbel.Block{flux.HelmRelease{
			Name: "cert-manager-" + sveltos.ResourceName, Namespace: sveltos.ResourceNamespace,
			Kubeconfig: flux.Kubeconfig{Secret: sveltos.ResourceName + "-sveltos-kubeconfig", Key: "kubeconfig"},
			Interval:   15 * time.Minute, Rollbacks: 3,
			Release: corbel.Release{
				Name: "cert-manager", Namespace: "cert-manager", Chart: "cert-manager", Version: "v1.16.5",
				Source: corbel.Repository("https://charts.jetstack.io"),
				Values: corbel.Values{"crds": corbel.Values{"enabled": true, "keep": true}},
			},
		}},
	}
}

func cluster() (corbel.Cluster, error) {
	release, err := sveltos.Install{Version: "1.13.0", Labels: map[string]string{"type": "mgmt"}}.Release()
	return corbel.Cluster{Name: "mgmt", Kubernetes: "1.35", Distribution: corbel.RKE2, Blocks: []corbel.Block{
		flux.Install{Version: "2.18.3"},
		corbel.WithNeeds{
			Block:    flux.HelmRelease{Name: "projectsveltos", Release: release, Interval: 30 * time.Minute},
			Provides: []corbel.Need{sveltos.Installed{}},
		},
		certManager(),
	}}, err
}

func main() {
	c, err := cluster()
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(c)
}
