//go:build e2e

package apply_test

import (
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
)

func TestLifecycle(t *testing.T) {
	routed := with(platform, shop.Route("www", "web"))
	first := with(routed, shop.Page(corbel.Values{"page": "first"}))
	second := with(routed, shop.Page(corbel.Values{"page": "second"}))
	broken := with(routed, shop.Page(corbel.Values{"page": "third", "probe": "/missing"}))

	testenv.Test(t,
		emptyCluster(),
		firstApply(first),
		secondApply(first),
		upgrade(second),
		failedUpgrade(broken, second),
		drift(second),
		outsideBackend(second),
		tuning(second),
		liveCheck(),
		prune(second),
		deletion(second),
	)
}
