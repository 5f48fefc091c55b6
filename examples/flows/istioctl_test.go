//go:build upstream

package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/istiotest"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestIstioctlFindsNothing(t *testing.T) {
	assert.Empty(t, istiotest.Analyze(t, blocktest.Render(t, cluster())))

	dangling := istio.VirtualService{Name: "a", Namespace: "shop", Hosts: []string{"api"}, Routes: []istio.Route{{To: []istio.Destination{{Host: "api", Subset: "absent"}}}}}
	assert.Contains(t, fmt.Sprint(istiotest.Analyze(t, blocktest.Render(t, cluster(), dangling))), "IST0101", "it can find something")
}
