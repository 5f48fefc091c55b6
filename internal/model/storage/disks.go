package storage

import (
	"cmp"
	"strings"

	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Disk is the EBS volume that some settings ask for, with where each part of it is set.
type Disk struct {
	volume.Disk
	TypeIs, IOPSIs, PerGiBIs, MiBpsIs Parameter
	// Raised says that the driver raises too few IOPS to the minimum.
	Raised bool
}

// DiskOf lays attributes, which may be nil, over a class. A zero size is unknown. It is
// false if the class is not of EBS, or the type is not known.
func DiskOf(class *Class, attributes *Attributes, gib int) (Disk, bool) {
	layers := []Settings{class.Settings}
	if attributes != nil && attributes.Provisioner == volume.DriverOf(class.Provisioner) {
		layers = append(layers, attributes.Settings)
	}
	fallback := "gp3"
	if class.Provisioner == volume.InTreeEBS { // The default was gp2, and is the driver's since migration.
		fallback = ""
	}
	d, ok := diskOf(layers, fallback, gib)
	d.Raised = class.Provisioner == volume.InTreeEBS || class.Get("allowAutoIOPSPerGBIncrease").Is(true)
	if d.Raised && d.IOPS > 0 {
		d.IOPS = max(d.IOPS, volume.EBSLimits[d.Type].MinIOPS)
	}
	return d, ok
}

// Disk is what the attributes say by themselves. It is false unless they give a type.
func (a *Attributes) Disk() (Disk, bool) { return diskOf([]Settings{a.Settings}, "", 0) }

// Disk is the EBS volume that the claim's class makes.
func (c *Claim) Disk() (Disk, bool) {
	if named := c.Spec.VolumeAttributesClassName; !c.Provisioned() || c.Attributes == nil && named != nil && *named != "" {
		return Disk{}, false
	}
	return DiskOf(c.Class, c.Attributes, max(volume.GiB(c.Size()), 0))
}

func diskOf(layers []Settings, fallback string, gib int) (Disk, bool) {
	if !volume.IsEBS(layers[0].Provisioner) {
		return Disk{}, false
	}
	get := func(key string) Parameter {
		p := layers[0].Get(key)
		if top := layers[len(layers)-1].Get(key); top.Set {
			p = top
		}
		return p
	}
	d := Disk{TypeIs: get("type"), IOPSIs: get("iops"), PerGiBIs: get("iopsPerGB"), MiBpsIs: get("throughput")}
	d.Disk = volume.Disk{
		Type: strings.ToLower(cmp.Or(d.TypeIs.Text, fallback)), GiB: gib, IOPS: cmp.Or(d.IOPSIs.Number(), d.PerGiBIs.Number()*gib), MiBps: d.MiBpsIs.Number(),
	}
	_, known := volume.EBSLimits[d.Type]
	return d, known && d.IOPSIs.Known() && d.PerGiBIs.Known() && d.MiBpsIs.Known()
}

// IOPSFrom is the parameter that the IOPS come from.
func (d Disk) IOPSFrom() Parameter {
	if d.PerGiBIs.Set && !d.IOPSIs.Set {
		return d.PerGiBIs
	}
	return d.IOPSIs
}

// Lustre is the make of the file systems of an FSx class. It is false if that is not known.
func (c *Class) Lustre() (volume.Lustre, bool) {
	deployment, medium, throughput := c.Get("deploymentType"), c.Get("storageType"), c.Get("perUnitStorageThroughput")
	l := volume.Lustre{Deployment: deployment.Text, HDD: medium.Text == "HDD", Throughput: throughput.Number()}
	return l, c.Provisioner == volume.FSx && deployment.Known() && throughput.Known() && (l.HDD || medium.Text == "SSD" || !medium.Set)
}
