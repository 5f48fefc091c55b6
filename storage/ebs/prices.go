package ebs

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Prices are those of one region at one time. Write your own, or change those of [ListPrices].
type Prices struct {
	// Region and Date are required, and go with every cost.
	Region, Date string
	// Currency is empty for "USD".
	Currency string
	// Rates has the types that are on offer.
	Rates map[Type]Rate
}

// A Rate is what one type costs for a month.
type Rate struct {
	// GiB is the price of each GiB.
	GiB float64
	// IOPS and MiBps are the prices of each that is provisioned, beyond the 3000 and the 125 that GP3 includes.
	IOPS, MiBps float64
	// IOPSOver32000 and IOPSOver64000 are the prices of further IOPS. Zero means the same as those before.
	IOPSOver32000, IOPSOver64000 float64
}

// ListPrices returns the prices that come with corbel, which are those of "us-east-1" and "ap-northeast-2". Mind their Date.
func ListPrices(region string) (prices Prices, known bool) {
	switch region {
	case "us-east-1":
		return Prices{Region: region, Date: "2024", Rates: map[Type]Rate{
			GP3: {GiB: 0.08, IOPS: 0.005, MiBps: 0.04},
			GP2: {GiB: 0.10},
			IO2: {GiB: 0.125, IOPS: 0.065, IOPSOver32000: 0.0455, IOPSOver64000: 0.03185},
			IO1: {GiB: 0.125, IOPS: 0.065},
			ST1: {GiB: 0.045},
			SC1: {GiB: 0.015},
		}}, true
	case "ap-northeast-2":
		return Prices{Region: region, Date: "2026-09", Rates: map[Type]Rate{
			GP3: {GiB: 0.0912, IOPS: 0.0057, MiBps: 0.0456},
			GP2: {GiB: 0.114},
		}}, true
	}
	return Prices{}, false
}

// A Cost is what a disk costs, where and when.
type Cost struct {
	// Monthly is in Currency.
	Monthly float64
	// Currency, Region and Date are those of the [Prices].
	Currency, Region, Date string
}

// String returns a form such as "9.12 USD a month (ap-northeast-2, 2026-09)".
func (c Cost) String() string {
	return fmt.Sprintf("%.2f %s a month (%s, %s)", c.Monthly, c.Currency, c.Region, c.Date)
}

// Cost returns what a disk costs.
func (p Prices) Cost(d Disk) (Cost, error) {
	var errs valid.Errors
	p.check(&errs)
	errs.Include(d.Validate())
	disk := d.facts()
	if _, priced := p.Rates[Type(disk.Type)]; !priced {
		errs.Required(field.NewPath("Rates").Key(disk.Type), "add the type's prices")
	}
	if err := errs.Err(); err != nil {
		return Cost{}, err
	}
	return p.cost(disk), nil
}

func (p Prices) cost(d volume.Disk) Cost {
	rate, free := p.Rates[Type(d.Type)], volume.Disk{}
	if d.Type == string(GP3) {
		free = volume.Disk{IOPS: volume.BaseIOPS, MiBps: volume.BaseMiBps}
	}
	between := func(from, to int) float64 { return float64(max(min(d.IOPS, to)-from, 0)) }
	monthly := float64(d.GiB)*rate.GiB + float64(max(d.MiBps-free.MiBps, 0))*rate.MiBps +
		between(free.IOPS, 32000)*rate.IOPS +
		between(32000, 64000)*cmp.Or(rate.IOPSOver32000, rate.IOPS) +
		between(64000, d.IOPS)*cmp.Or(rate.IOPSOver64000, rate.IOPSOver32000, rate.IOPS)
	return Cost{Monthly: monthly, Currency: cmp.Or(p.Currency, "USD"), Region: p.Region, Date: p.Date}
}

func (p Prices) check(errs *valid.Errors) {
	if p.Region == "" {
		errs.Required(field.NewPath("Region"), "say where the prices hold")
	}
	if p.Date == "" {
		errs.Required(field.NewPath("Date"), `say when the prices held, such as "2026-09"`)
	}
	for _, kind := range tree.Keys(p.Rates) {
		at, rate := field.NewPath("Rates").Key(string(kind)), p.Rates[kind]
		valid.RequiredOneOf(errs, at, kind, types...)
		// This is false of NaN too.
		if sound := min(rate.GiB, rate.IOPS, rate.MiBps, rate.IOPSOver32000, rate.IOPSOver64000) >= 0; !sound {
			errs.Invalid(at, fmt.Sprintf("%+v", rate), "no price may be negative")
		}
	}
}
