// Package storage builds classes, claims, snapshots and volumes for any driver.
// Its folders install drivers, and build their classes and existing volumes.
//
// Defaults lose no data and bind in the right zone: a [Class] retains its volumes
// and waits for a pod before it makes one, and a [SnapshotClass] retains its snapshots.
//
// A [Claim] grows when its Size does, changes speed with its Attributes, and starts as
// a copy with From. [Attach] mounts it in a workload, and so too a claim for each
// replica, scratch space or an [Image].
package storage
