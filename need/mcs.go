package need

// MCSAPI is the CRDs of Multi-Cluster Services.
type MCSAPI struct{}

// Need describes it.
func (MCSAPI) Need() string { return "the CRDs of Multi-Cluster Services" }

// MCSController is something that turns each ServiceExport into a ServiceImport
// and its EndpointSlices, in every cluster of the set.
type MCSController struct{}

// Need describes it.
func (MCSController) Need() string { return "a controller of Multi-Cluster Services" }
