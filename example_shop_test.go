package corbel_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/need"
)

// Shop is a chart that makes its own Gateway.
type Shop struct{ Release corbel.Release }

func (Shop) Declare(d *corbel.Declaration) { d.Require(need.GatewayClass{}) }

func (shop Shop) Render(s *corbel.Scope) error {
	var adaptations []corbel.Adaptation
	for _, class := range corbel.Offers[need.GatewayClass](s) {
		adaptations = append(adaptations, corbel.Default("gateway.class", class.Need.Name, class.Because("it is installed")))
	}
	return s.AddRelease(shop.Release, adaptations...)
}

// Team is made of other blocks, and renders nothing itself.
type Team struct{ Name string }

func (t Team) Declare(d *corbel.Declaration) {
	d.Include(corbel.Namespace{Name: t.Name, PodSecurity: corbel.RestrictedPods}, Shop{corbel.Release{
		Name: "shop", Namespace: t.Name, Chart: "shop", Version: "1.0.0", Source: corbel.Repository("https://charts.example.com"),
	}})
}

func (Team) Render(*corbel.Scope) error { return nil }

func ExampleDeclaration_Include() {
	bundle, err := corbel.Cluster{Name: "demo", Provided: []corbel.Need{need.GatewayClass{Name: "cloud"}}, Blocks: []corbel.Block{Team{"red"}}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	release, err := bundle.Release("red/shop")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Values.Get("gateway.class"))
	// Output: cloud true
}
