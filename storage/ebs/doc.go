// Package ebs installs the driver of Amazon EBS, builds its classes and volumes, and sizes them.
//
// A volume is a disk in one zone, which one node mounts. A [Class] is encrypted gp3
// unless it says otherwise, and on EKS Auto Mode takes the driver that is built in there.
//
// [Prices.Cheapest] finds the [Disk] that serves a [Demand], within the [Ceiling] of its instance.
package ebs
