package volume

import (
	"slices"
	"strings"
)

// A baseline is the EBS bandwidth and IOPS that an instance sustains.
type baseline struct{ mbits, iops int }

// The figures are those of the EC2 user guide of June 2023.
var ceilings = []struct {
	families string
	sizes    map[string]baseline
}{
	{"t3 t4g", map[string]baseline{
		"nano": {43, 250}, "micro": {87, 500}, "small": {174, 1000}, "medium": {347, 2000}, "large": {695, 4000}, "xlarge": {695, 4000}, "2xlarge": {695, 4000},
	}},
	{"t3a", map[string]baseline{
		"nano": {45, 250}, "micro": {90, 500}, "small": {175, 1000}, "medium": {350, 2000}, "large": {695, 4000}, "xlarge": {695, 4000}, "2xlarge": {695, 4000},
	}},
	{"m5 m5d m5dn m5n r5 r5d r5dn r5n", map[string]baseline{
		"large": {650, 3600}, "xlarge": {1150, 6000}, "2xlarge": {2300, 12000}, "4xlarge": {4750, 18750},
		"8xlarge": {6800, 30000}, "12xlarge": {9500, 40000}, "16xlarge": {13600, 60000}, "24xlarge": {19000, 80000},
	}},
	{"m5a m5ad r5a r5ad", map[string]baseline{
		"large": {650, 3600}, "xlarge": {1085, 6000}, "2xlarge": {1580, 8333}, "4xlarge": {2880, 16000},
		"8xlarge": {4750, 20000}, "12xlarge": {6780, 30000}, "16xlarge": {9500, 40000},
	}},
	{"c5 c5d", map[string]baseline{
		"large": {650, 4000}, "xlarge": {1150, 6000}, "2xlarge": {2300, 10000}, "4xlarge": {4750, 20000},
		"9xlarge": {9500, 40000}, "12xlarge": {9500, 40000}, "18xlarge": {19000, 80000}, "24xlarge": {19000, 80000},
	}},
	{"r5b", map[string]baseline{
		"large": {1250, 5417}, "xlarge": {2500, 10833}, "2xlarge": {5000, 21667}, "4xlarge": {10000, 43333},
		"8xlarge": {20000, 86667}, "12xlarge": {30000, 130000}, "16xlarge": {40000, 173333}, "24xlarge": {60000, 260000},
	}},
	{"c6a m6a c6i c6id m6i m6id r6i r6id", map[string]baseline{
		"large": {650, 3600}, "xlarge": {1250, 6000}, "2xlarge": {2500, 12000}, "4xlarge": {5000, 20000}, "8xlarge": {10000, 40000},
		"12xlarge": {15000, 60000}, "16xlarge": {20000, 80000}, "24xlarge": {30000, 120000}, "32xlarge": {40000, 160000},
	}},
	{"c6g c6gd m6g m6gd r6g r6gd", map[string]baseline{
		"medium": {315, 2500}, "large": {630, 3600}, "xlarge": {1188, 6000}, "2xlarge": {2375, 12000},
		"4xlarge": {4750, 20000}, "8xlarge": {9500, 40000}, "12xlarge": {14250, 50000}, "16xlarge": {19000, 80000},
	}},
	{"c7g m7g r7g", map[string]baseline{
		"medium": {315, 2500}, "large": {630, 3600}, "xlarge": {1250, 6000}, "2xlarge": {2500, 12000},
		"4xlarge": {5000, 20000}, "8xlarge": {10000, 40000}, "12xlarge": {15000, 60000}, "16xlarge": {20000, 80000},
	}},
}

// Ceiling returns what all the EBS volumes of an instance sustain together.
func Ceiling(instanceType string) (Rate, bool) {
	family, size, _ := strings.Cut(instanceType, ".")
	for _, row := range ceilings {
		if b, known := row.sizes[size]; known && slices.Contains(strings.Fields(row.families), family) {
			return Rate{IOPS: b.iops, MiBps: float64(b.mbits) * 1e6 / 8 / (1 << 20)}, true
		}
	}
	return Rate{}, false
}
