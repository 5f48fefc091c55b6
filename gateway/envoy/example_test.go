package envoy_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/need"
)

// The block brings Gateway API's CRDs, as nothing else here does.
func ExampleInstall() {
	bundle, err := corbel.Cluster{
		Name:     "demo",
		Provided: []corbel.Need{need.LoadBalancer{}},
		Blocks:   []corbel.Block{envoy.Install{Version: "1.9.1"}},
	}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range bundle.Manifests {
		fmt.Println(m.Name, m.Version)
	}
	// Output:
	// envoy-gateway-crds 1.9.1
	// gateway-api 1.6.3
}

// The hash is that of "htpasswd -nbs foo bar".
func ExampleUsers() {
	secret, err := envoy.Users("shop", "users", map[string]string{"foo": "bar"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", secret.Data[".htpasswd"])
	// Output: foo:{SHA}Ys23Ag/5IOWqZCw9QGaVDdHwH00=
}

// Lua is off by default, so the policy switches it on.
func ExampleExtensionPolicy() {
	bundle, err := corbel.Cluster{Name: "demo", Provided: []corbel.Need{need.LoadBalancer{}}, Blocks: []corbel.Block{
		envoy.Install{Version: "1.9.1"},
		envoy.ExtensionPolicy{
			Name: "hide-server", Namespace: "edge", Targets: []gateway.Target{{Kind: gateway.KindGateway, Name: "public"}},
			Lua: []envoy.Lua{{Code: `function envoy_on_response(handle) handle:headers():remove("x-powered-by") end`}},
		},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range bundle.Derivations {
		if d.WidensAccess {
			fmt.Printf("%s, for %s\n", d.Path, d.By)
		}
	}
	// Output: config.envoyGateway.extensionApis.enableLua, for envoy.ExtensionPolicy edge/hide-server
}
