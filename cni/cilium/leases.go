package cilium

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Leases time the election of the node that announces each Service at layer 2.
// Shorter ones fail over sooner, and cost more calls to the API server.
type Leases struct {
	// Duration is how long the others wait for a silent leader. Zero means 15 seconds.
	Duration time.Duration
	// RenewDeadline is how often a leader renews. Zero means 5 seconds.
	RenewDeadline time.Duration
	// RetryPeriod is how soon it tries again. Zero means 2 seconds.
	RetryPeriod time.Duration
}

func (l Leases) withDefaults() Leases {
	return Leases{cmp.Or(l.Duration, 15*time.Second), cmp.Or(l.RenewDeadline, 5*time.Second), cmp.Or(l.RetryPeriod, 2*time.Second)}
}

// QPS returns the calls a second that an agent makes for the leases of some Services.
func (l Leases) QPS(services int) float64 {
	return float64(services) / l.withDefaults().RenewDeadline.Seconds()
}

// Failover returns how long an address is unreachable after its node fails.
func (l Leases) Failover() (least, most time.Duration) {
	l = l.withDefaults()
	return l.Duration - l.RenewDeadline, l.Duration + l.RenewDeadline
}

func (l Leases) set(v fit.Values, errs *valid.Errors) {
	// The agent would put other times in their place, with only a line in its log.
	switch at, full := field.NewPath("Leases"), l.withDefaults(); {
	case full.Duration < time.Second || full.Duration <= full.RenewDeadline:
		errs.Invalid(at.Child("Duration"), full.Duration.String(), "must be a second or more, and longer than RenewDeadline, %s", full.RenewDeadline)
	case full.RetryPeriod < 0:
		errs.Invalid(at.Child("RetryPeriod"), full.RetryPeriod.String(), "must not be negative")
	case full.RenewDeadline <= full.RetryPeriod*6/5:
		errs.Invalid(at.Child("RenewDeadline"), full.RenewDeadline.String(), "must be more than 1.2 times RetryPeriod, %s", full.RetryPeriod)
	}
	for key, d := range map[corbel.Path]time.Duration{"leaseDuration": l.Duration, "leaseRenewDeadline": l.RenewDeadline, "leaseRetryPeriod": l.RetryPeriod} {
		if d != 0 {
			v.Set("l2announcements."+key, d.String())
		}
	}
}

// A RateLimit bounds an agent's calls to the API server.
type RateLimit struct {
	// QPS is the calls a second.
	QPS int
	// Burst is the calls at once. Zero means twice QPS.
	Burst int
}

const qpsKey, burstKey corbel.Path = "k8sClientRateLimit.qps", "k8sClientRateLimit.burst"

func (r RateLimit) set(v fit.Values, errs *valid.Errors) {
	errs.NotNegative(field.NewPath("RateLimit", "QPS"), r.QPS)
	if r.Burst < 0 || r.Burst != 0 && r.Burst < r.QPS {
		errs.Invalid(field.NewPath("RateLimit", "Burst"), r.Burst, "must be at least QPS")
	}
	v.Optional(qpsKey, r.QPS)
	v.Optional(burstKey, cmp.Or(r.Burst, 2*r.QPS))
}

const (
	// defaultQPS is also what is kept for the agent's other work.
	defaultQPS = 10
	// mostGuessed keeps a huge pool from lifting the limit altogether.
	mostGuessed = 1000
)

// announcedServices returns how many Services may hold a lease, and the first block to announce any.
func (f fitting) announcedServices() (services int, by string) {
	unsized := false
	for _, demand := range f.announcements() {
		services, by = cidr.Sum(services, min(demand.Need.services, cidr.Many)), cmp.Or(by, demand.By)
		unsized = unsized || demand.Need.services == 0
	}
	if !unsized {
		return services, by
	}
	addresses := 0
	for _, offer := range corbel.Offers[loadBalancerAddresses](f.scope) {
		addresses = cidr.Sum(addresses, offer.Need.count)
	}
	return max(services, min(addresses, mostGuessed)), by
}

func (f fitting) toLeases() {
	services, by := f.announcedServices()
	var leases Leases
	leases.RenewDeadline, _ = time.ParseDuration(f.Text("l2announcements.leaseRenewDeadline")) // Unset is zero.
	needed := leases.QPS(services)
	if needed <= defaultQPS/2 || f.Has(qpsKey) {
		return
	}
	qps := int(math.Ceil(needed)) + defaultQPS
	cause := corbel.Cause{By: by, Why: fmt.Sprintf("%d Services renew a lease every %s, and other calls keep their %d a second",
		services, leases.withDefaults().RenewDeadline, defaultQPS)}
	f.Default(qpsKey, qps, cause)
	f.Default(burstKey, 2*qps, cause)
}
