package ebs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/storage/ebs"
)

func gib(n int) resource.Quantity { return resource.MustParse(fmt.Sprint(n, "Gi")) }

func gp2(size int) ebs.Disk { return ebs.Disk{Type: ebs.GP2, Size: gib(size)} }

func describe(d ebs.Disk) string { return fmt.Sprint(d.Type, " ", &d.Size, " ", d.IOPS, " ", d.MiBps) }

func prices(t *testing.T, region string) ebs.Prices {
	t.Helper()
	p, known := ebs.ListPrices(region)
	require.True(t, known)
	return p
}

func TestGP2(t *testing.T) {
	for size, iops := range map[int]int{10: 100, 100: 300, 334: 1002, 6000: 16000} {
		assert.Equal(t, iops, gp2(size).Sustained().IOPS, size)
	}
	for size, seconds := range map[int]int{10: 1862, 100: 2000, 500: 3600, 1000: 0} {
		lasts, _ := gp2(size).Burst()
		assert.Equal(t, time.Duration(seconds)*time.Second, lasts, size)
	}
	_, refills := gp2(100).Burst()
	assert.Equal(t, 18000*time.Second, refills)
	assert.Equal(t, 600, gp2(100).DrainedIOPS(120*time.Second, 120*time.Second))
	assert.Equal(t, 3000, gp2(100).DrainedIOPS(time.Second, time.Hour))
	for size, speed := range map[int]float64{100: 128, 170: 128, 171: 250, 1000: 250} {
		assert.InDelta(t, speed, gp2(size).Peak().MiBps, 0, size)
	}
	assert.Less(t, gp2(333).Sustained().MiBps, 250.0)
	assert.InDelta(t, 250, gp2(334).Sustained().MiBps, 0)
	assert.Equal(t, "gp3 100Gi 3000 128", describe(gp2(100).AsGP3()))
	assert.Equal(t, "gp3 2000Gi 6000 250", describe(gp2(2000).AsGP3()))
}

func TestGP3Limits(t *testing.T) {
	for size, iops := range map[int]int{1: 3000, 10: 5000, 160: 80000} {
		require.NoError(t, ebs.Disk{Size: gib(size), IOPS: iops}.Validate())
		require.ErrorContains(t, ebs.Disk{Size: gib(size), IOPS: iops + 1}.Validate(), "IOPS")
	}
	for iops, speed := range map[int]int{3000: 750, 4000: 1000, 8000: 2000, 9000: 2000} {
		require.NoError(t, ebs.Disk{Size: gib(100), IOPS: iops, MiBps: speed}.Validate())
		require.ErrorContains(t, ebs.Disk{Size: gib(100), IOPS: iops, MiBps: speed + 1}.Validate(), "MiBps")
	}
}

func TestLatency(t *testing.T) {
	assert.InDelta(t, 0.1067, gp2(100).Sustained().Latency(32).Seconds(), 0.00005)
	assert.InDelta(t, 0.0107, gp2(100).Peak().Latency(32).Seconds(), 0.00005)
}

func TestCeilings(t *testing.T) {
	for instance, want := range map[string]string{
		"m5.large": "3600 IOPS and 77.5 MiB/s", "m5.xlarge": "6000 IOPS and 137.1 MiB/s", "m5.2xlarge": "12000 IOPS and 274.2 MiB/s", "m5.4xlarge": "18750 IOPS and 566.2 MiB/s",
	} {
		ceiling, known := ebs.Ceiling(instance)
		require.True(t, known)
		assert.Equal(t, want, ceiling.String())
	}
	ceiling, _ := ebs.Ceiling("m5.xlarge")
	disk := ebs.Disk{Size: gib(100)}
	assert.Equal(t, ebs.Speed{IOPS: 3000, MiBps: 125}, ebs.Together(ceiling, disk))
	assert.Equal(t, 6000, ebs.Together(ceiling, disk, disk, disk).IOPS)
	_, known := ebs.Ceiling("m.large")
	assert.False(t, known)
}

func TestCost(t *testing.T) {
	for want, disk := range map[string]ebs.Disk{
		"11.40": gp2(100), "114.00": gp2(1000), "9.12": {Size: gib(100)},
		"26.22": {Size: gib(100), IOPS: 6000}, "14.82": {Size: gib(100), MiBps: 250}, "31.92": {Size: gib(100), IOPS: 6000, MiBps: 250},
	} {
		cost, err := prices(t, "ap-northeast-2").Cost(disk)
		require.NoError(t, err)
		assert.Equal(t, want+" USD a month (ap-northeast-2, 2026-09)", cost.String())
	}

	own := ebs.Prices{Region: "here", Date: "today", Currency: "EUR", Rates: map[ebs.Type]ebs.Rate{ebs.IO2: {GiB: 1, IOPS: 3, IOPSOver32000: 2, IOPSOver64000: 1}}}
	cost, err := own.Cost(ebs.Disk{Type: ebs.IO2, Size: gib(100), IOPS: 70000})
	require.NoError(t, err)
	assert.Equal(t, ebs.Cost{Monthly: 100 + 32000*3 + 32000*2 + 6000, Currency: "EUR", Region: "here", Date: "today"}, cost)

	_, err = ebs.Prices{Rates: map[ebs.Type]ebs.Rate{ebs.GP2: {GiB: math.NaN()}}}.Cost(ebs.Disk{})
	for _, field := range []string{"Region", "Date", "Size", "Rates[gp2]", "Rates[gp3]"} {
		assert.ErrorContains(t, err, field+": ")
	}
}

func TestCheapest(t *testing.T) {
	for want, demand := range map[string]ebs.Demand{
		"gp3 1Gi 3000 125":     {Size: resource.MustParse("1M")},
		"gp3 32Gi 16000 125":   {Size: gib(10), IOPS: 16000},
		"gp3 100Gi 4000 1000":  {Size: gib(100), MiBps: 1000},
		"io2 100Gi 100000 0":   {Size: gib(10), IOPS: 100000},
		"io2 12Gi 12000 0":     {Size: gib(10), MiBps: 3000},
		"sc1 125Gi 0 0":        {Size: gib(100), Sequential: true},
		"st1 2560Gi 0 0":       {Size: gib(2000), MiBps: 100, Sequential: true},
		"gp3 2000Gi 3000 125":  {Size: gib(2000), MiBps: 100},
		"gp3 1000Gi 3000 250":  {Size: gib(1000), IOPS: 3000, MiBps: 250},
		"gp3 20000Gi 3000 125": {Size: gib(20000), Sequential: true},
	} {
		disk, _, err := prices(t, "us-east-1").Cheapest(demand)
		require.NoError(t, err, want)
		assert.Equal(t, want, describe(disk))
	}

	discounted := prices(t, "us-east-1")
	discounted.Rates[ebs.GP2] = ebs.Rate{GiB: 0.001}
	disk, _, err := discounted.Cheapest(ebs.Demand{Size: gib(100), IOPS: 3000})
	require.NoError(t, err)
	assert.Equal(t, "gp2 1000Gi 0 0", describe(disk), "no burst counts")
	assert.InDelta(t, 0.10, prices(t, "us-east-1").Rates[ebs.GP2].GiB, 0, "the list is not changed")
}

func TestWhatNoVolumeServes(t *testing.T) {
	ceiling, _ := ebs.Ceiling("m5.xlarge")
	for want, demand := range map[string]ebs.Demand{
		"IOPS: Invalid value: 6001: the instance has 6000 to spare": {Size: gib(1), IOPS: 6001, Ceiling: ceiling},
		"MiBps: Invalid value: 120: the instance has 117.1":         {Size: gib(1), MiBps: 120, Ceiling: ceiling, Beside: ebs.Speed{MiBps: 20}},
		"sustains 256001 IOPS":                                      {Size: gib(1), IOPS: 256001},
		"at 65537 GiB":                                              {Size: gib(65537)},
		"stripe":                                                    {Size: resource.MustParse("9Ei"), IOPS: math.MaxInt, MiBps: math.MaxInt},
		"Size: Required":                                            {},
	} {
		_, _, err := prices(t, "us-east-1").Cheapest(demand)
		assert.ErrorContains(t, err, want)
	}
}

// Whatever is chosen is valid and serves, and no disk near it that serves costs less.
func TestCheapestAgainstItsNeighbours(t *testing.T) {
	p, random := prices(t, "us-east-1"), rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It only picks cases.
	upTo := func(most float64) int { return int(math.Pow(most, random.Float64())) }
	for range 300 {
		size := upTo(65536)
		demand := ebs.Demand{Size: gib(size), IOPS: upTo(256000), MiBps: upTo(4000), Sequential: random.IntN(2) == 0}
		serves := func(d ebs.Disk) bool {
			suits := demand.Sequential || d.Type != ebs.ST1 && d.Type != ebs.SC1
			return suits && d.Validate() == nil && d.Size.Cmp(demand.Size) >= 0 && d.Sustained().IOPS >= demand.IOPS && d.Sustained().MiBps >= float64(demand.MiBps)
		}
		disk, cost, err := p.Cheapest(demand)
		require.NoError(t, err)
		require.True(t, serves(disk), "%s for %+v", describe(disk), demand)
		for kind := range p.Rates {
			has := int(disk.Size.Value() >> 30)
			for _, size := range []int{size, has - 1, has, 2 * has} {
				for _, speed := range [][2]int{{0, 0}, {demand.IOPS, 0}, {demand.IOPS, demand.MiBps}, {disk.IOPS - 1, disk.MiBps}, {disk.IOPS, disk.MiBps - 1}} {
					if other := (ebs.Disk{Type: kind, Size: gib(size), IOPS: speed[0], MiBps: speed[1]}); serves(other) {
						price, err := p.Cost(other)
						require.NoError(t, err)
						require.GreaterOrEqual(t, price.Monthly, cost.Monthly-0.005, "%s beats %s", describe(other), describe(disk))
					}
				}
			}
		}
	}
}
