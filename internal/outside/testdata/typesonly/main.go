package main

import (
	"fmt"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func main() { fmt.Println(&gatewayv1.HTTPRoute{}) }
