package volume

// Lustre is the make of an FSx for Lustre file system, in the words of a class's parameters.
type Lustre struct {
	// Deployment is empty for SCRATCH_1.
	Deployment string
	HDD        bool
	// Throughput is in MB/s for each TiB.
	Throughput int
}

// Throughputs lists those that the deployment may have. Scratch has no choice.
func (l Lustre) Throughputs() []int {
	switch {
	case l.Deployment == "PERSISTENT_2":
		return []int{125, 250, 500, 1000}
	case l.Deployment == "PERSISTENT_1" && l.HDD:
		return []int{12, 40}
	case l.Deployment == "PERSISTENT_1":
		return []int{50, 100, 200}
	}
	return nil
}

// Capacity is the size in GiB that the driver makes for a request.
func (l Lustre) Capacity(gib int) int {
	step := 2400
	if l.Deployment == "" || l.Deployment == "SCRATCH_1" {
		step = 3600
	}
	switch {
	case l.HDD && l.Throughput == 12:
		step = 6000
	case l.HDD:
		step = 1800
	case gib < step:
		step = 1200
	}
	return (max(gib, 1) + step - 1) / step * step
}
