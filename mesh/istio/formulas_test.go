package istio_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestRetries(t *testing.T) {
	assert.Equal(t, 2, istio.Retry{Attempts: 3, Timeout: 3 * time.Second}.FullTries(7*time.Second))
	assert.Equal(t, 3, istio.Retry{Attempts: 2, Timeout: time.Second}.FullTries(4*time.Second))
	assert.Equal(t, 3, istio.RetryBudget{}.Retries(10))
	assert.Equal(t, 40, istio.RetryBudget{}.Retries(200))
}

func TestOutliers(t *testing.T) {
	assert.Equal(t, 2*time.Minute, istio.Outliers{}.EjectedFor(4))
	assert.Equal(t, 5*time.Minute, istio.Outliers{}.EjectedFor(12))
	assert.Equal(t, 10*time.Minute, istio.Outliers{Ejection: 10 * time.Minute}.EjectedFor(2))
	assert.Equal(t, 0, istio.Outliers{MaxPercent: 10}.Ejectable(3))
	assert.Equal(t, 1, istio.Outliers{MaxPercent: 10}.Ejectable(10))
	assert.Equal(t, 2, istio.Outliers{}.Ejectable(5))
}

func TestLocalLimitAddsUp(t *testing.T) {
	assert.InDelta(t, 20, istio.LocalRateLimit{Requests: 50, Per: 10 * time.Second}.PerSecond(4), 0)
}

func TestFootprint(t *testing.T) {
	for footprint, want := range map[istio.Footprint][2]int64{{Sidecars: 120}: {12000, 15360}, {AmbientNodes: 8, Waypoints: 3}: {2700, 5280}} {
		requests := footprint.Requests()
		assert.Equal(t, want, [2]int64{requests.Cpu().MilliValue(), requests.Memory().Value() >> 20})
	}
}

func TestPrincipal(t *testing.T) {
	assert.Equal(t, istio.Principal("cluster.local/ns/shop/sa/cart"), istio.ServiceAccount{Namespace: "shop", Name: "cart"}.Principal("cluster.local"))
}
