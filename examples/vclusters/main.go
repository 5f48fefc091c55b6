// Command vclusters gives three teams a virtual cluster each, on one RKE2 cluster:
// with pools of their own, closed to each other, and one with its own Gateways.
//
// With no arguments it checks the cluster and says who reaches whom. With some it is
// the corbel command over the cluster: try "why".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/explain"
)

func main() {
	// A real cluster keeps its plan in a file, so that no range moves: see examples/tenants.
	plan, err := planner.Allocate(nil)
	if err != nil {
		log.Fatal(err)
	}
	if len(os.Args) > 1 {
		cli.Main(lab(plan))
	}
	if err := tour(os.Stdout, plan); err != nil {
		log.Fatal(err)
	}
}

func tour(out io.Writer, plan cni.AddressPlan) error {
	cluster := lab(plan)
	if (cli.App{Clusters: []corbel.Cluster{cluster}, Stdout: out}).Run(context.Background(), "check", "--fail-on", "warning") != 0 {
		return errors.New("the cluster does not pass its check")
	}
	bundle, err := cluster.Render()
	if err != nil {
		return err
	}
	fmt.Fprintln(out)
	a, b, _ := tenants(plan)
	for _, question := range []struct {
		text string
		call explain.Call
	}{
		{"team b's pods to team a's", explain.Call{From: b.Workloads(), To: a.Workloads(), Port: 80}},
		{"team b's pods to team a's API server", explain.Call{From: b.Workloads(), To: a.ControlPlane(), Port: 8443}},
		{"team a's pods to their own API server", explain.Call{From: a.Workloads(), To: a.ControlPlane(), Port: 8443}},
		{"team b's pods to the host's", explain.Call{From: b.Workloads(), Host: explain.APIServer, Port: 6443}},
		{"team a's control plane to the host's", explain.Call{From: a.ControlPlane(), Host: explain.APIServer, Port: 6443}},
	} {
		verdict, err := explain.Reach(bundle, question.call)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-39s %s\n", question.text, summary(verdict))
	}
	fmt.Fprintf(out, "\nTeam a's kubeconfig is in the Secret %s.\nIts Service default/nginx is %s on the host.\n", a.KubeconfigSecret().Name, a.HostName("default", "nginx"))
	return nil
}

func summary(verdict explain.Verdict) string {
	switch {
	case verdict.Allowed == nil:
		return "unknown without " + verdict.Lacks
	case *verdict.Allowed:
		return "allowed"
	}
	return "denied"
}
