package access_test

import (
	"context"
	"fmt"
	"log"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"

	"github.com/corbel-sdk/corbel/fleet/access"
)

func ExampleContexts() {
	ctx := context.Background()
	source := access.Contexts{Kubeconfig: "testdata/kubeconfig.yaml", Names: map[string]string{"prod-eu": "admin@prod-eu"}}
	config, err := source.Config(ctx, "prod-eu")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Host)
	// Output: https://prod-eu.example.com
}

func ExampleReadProviders() {
	providers, err := access.ReadProviders("testdata/providers.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(providers.Names())
	// Output: [secretreader aks]
}

func ExampleProviders_Config() {
	providers := access.Providers{{
		Name: "eks",
		Exec: clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "corbel-eks-auth", ProvideClusterInfo: true},
	}}
	profile := &v1alpha2.ClusterProfile{Status: v1alpha2.ClusterProfileStatus{AccessProviders: []v1alpha2.AccessProvider{
		{Name: "eks", Cluster: v1alpha2.Cluster{Server: "https://0123abcd.gr7.eu-west-1.eks.amazonaws.com"}},
	}}}
	config, err := providers.Config(profile)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Host, config.ExecProvider.Command)
	// Output: https://0123abcd.gr7.eu-west-1.eks.amazonaws.com corbel-eks-auth
}
