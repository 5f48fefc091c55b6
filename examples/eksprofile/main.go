// Command eksprofile lists the pods of an EKS cluster that it knows only by its
// ClusterProfile on a hub.
//
//	go install ./cmd/corbel-eks-auth
//	go run ./examples/eksprofile -hub CONTEXT -clusterprofile-provider-file examples/eksprofile/cp-creds.json
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/corbel-sdk/corbel/fleet/access"
)

func main() {
	file := flag.String("clusterprofile-provider-file", "cp-creds.json", "the plugins that a profile may choose among")
	hub := flag.String("hub", "hub", "the hub's kubeconfig context")
	namespace := flag.String("namespace", "default", "the inventory's namespace")
	cluster := flag.String("cluster", "my-cluster-1", "the ClusterProfile's name")
	flag.Parse()
	if err := listPods(os.Stdout, *file, *hub, *namespace, *cluster); err != nil {
		log.Fatal(err)
	}
}

func listPods(out io.Writer, file, hubContext, namespace, cluster string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	providers, err := access.ReadProviders(file)
	if err != nil {
		return err
	}
	hub, err := access.Contexts{}.Config(ctx, hubContext)
	if err != nil {
		return err
	}
	config, err := access.Profiles{Hub: hub, Namespace: namespace, Providers: providers}.Config(ctx, cluster)
	if err != nil {
		return err
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	pods, err := client.Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("list the pods of %s: %w", cluster, err)
	}
	for _, pod := range pods.Items {
		fmt.Fprintln(out, pod.Name)
	}
	return nil
}
