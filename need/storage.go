package need

// CSIDriver is a driver that makes and mounts volumes. List one in
// Cluster.Provided where a cloud's add-on installs it.
type CSIDriver struct {
	// Name is the driver's, such as "ebs.csi.aws.com".
	Name string
}

// Need describes it.
func (n CSIDriver) Need() string { return "the storage driver " + n.Name }

// VolumeSnapshots is the snapshot CRDs together with their controller.
type VolumeSnapshots struct{}

// Need describes it.
func (VolumeSnapshots) Need() string { return "the snapshot CRDs and their controller" }
