// Package aws installs Amazon's two implementations of Gateway API, the Load
// Balancer Controller and VPC Lattice's, and builds their configuration.
package aws
