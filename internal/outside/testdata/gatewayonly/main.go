package main

import (
	"fmt"

	"github.com/corbel-sdk/corbel/gateway"
)

func main() {
	route, err := gateway.HTTPRoute{
		Name: "shop", Namespace: "shop",
		Parents: []gateway.Parent{{Name: "public"}},
		Rules:   []gateway.Rule{gateway.Prefix("/").To(gateway.Service("web", 80))},
	}.Object()
	fmt.Println(route.Kind, err)
}
