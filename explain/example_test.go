package explain_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRequest() {
	bundle, err := manifest.Read("testdata/shop.yaml")
	if err != nil {
		log.Fatal(err)
	}
	answer, err := explain.Request(bundle, explain.Query{URL: "http://eu.shop.test/cart/sum"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Status, answer.Route, answer.Backends[0].Name)
	fmt.Println(answer.Rivals[0].Match, "lost:", answer.Rivals[0].Why)
	// Output:
	// 200 app/eu eu
	// Exact /cart/sum lost: the winner has a narrower host name
}

func ExampleReach() {
	bundle, err := manifest.Read("testdata/closed.yaml")
	if err != nil {
		log.Fatal(err)
	}
	web, db := corbel.Workload{Namespace: "shop", Name: "web"}, corbel.Workload{Namespace: "shop", Name: "db"}
	verdict, err := explain.Reach(bundle, explain.Call{From: web, To: db, Port: 5432})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range verdict.Steps {
		fmt.Println(step.Verdict, step.Why)
	}
	// Output:
	// allow no policy closes the egress of shop/web to this
	// deny the policy closes the ingress of shop/db, and no rule allows this
}
