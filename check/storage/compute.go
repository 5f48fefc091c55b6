package storage

import (
	"fmt"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

const ec2 = "ec2"

var computeNames = map[string]string{cluster.AutoMode: "Auto Mode", cluster.Fargate: "Fargate", cluster.Hybrid: "hybrid nodes", ec2: "nodes outside Auto Mode"}

var wrongCompute = rule.Rule{
	ID:       "storage/wrong-compute",
	Severity: rule.Error,
	Doc: `A volume's driver does not run on the nodes that its pod can have.

Auto Mode's nodes have an EBS driver of their own, and no other node has that one. Fargate mounts only existing EFS volumes. A class that no claim uses gets a warning.`,
	Run: func(p *rule.Pass) {
		m, everywhere := model.Of(p.Input), computeOf(p, model.Nodes(p.Input))
		if len(everywhere) == 0 && cluster.Of(p.Input).Distribution == corbel.EKSAutoMode {
			everywhere = []string{cluster.AutoMode}
		}
		for _, class := range m.Classes {
			finding, wrong := misplaced(p, volume.DriverOf(class.Provisioner), true, everywhere)
			if len(class.Claims) == 0 {
				// Every EKS cluster has an in-tree class, used or not.
				finding.Severity, wrong = rule.Warning, wrong && class.Provisioner != volume.InTreeEBS
			}
			if wrong {
				finding.At = class.At("provisioner")
				p.Report(finding)
			}
		}
		for _, c := range m.Claims {
			if _, wrong := misplaced(p, c.Driver(), true, everywhere); wrong && c.Provisioned() {
				continue // Its class has the finding.
			}
			for _, use := range c.Uses {
				pod := &use.Workload.Pod
				compute := computeOf(p, model.Candidates(p.Input, &pod.Spec))
				switch chosen := pod.Spec.NodeSelector[cluster.ComputeTypeLabel]; {
				case computeNames[chosen] != "":
					compute = []string{chosen}
				case pod.Labels["eks.amazonaws.com/fargate-profile"] != "":
					compute = []string{cluster.Fargate}
				case len(model.Nodes(p.Input)) == 0:
					compute = everywhere
				}
				if finding, wrong := misplaced(p, c.Driver(), c.Provisioned(), compute); wrong {
					finding.At, finding.Related = use.At, []rule.Related{c.At("").Note("its volume is of " + c.Driver())}
					p.Report(finding)
				}
			}
		}
	},
}

func computeOf(p *rule.Pass, machines []cluster.Machines) (kinds []string) {
	facts := cluster.Of(p.Input)
	for _, m := range machines {
		switch {
		case m.Labels[cluster.ComputeTypeLabel] != "":
			kinds = append(kinds, m.Labels[cluster.ComputeTypeLabel])
		case m.Node == nil && facts.Distribution == corbel.EKSAutoMode:
			kinds = append(kinds, cluster.AutoMode)
		default:
			kinds = append(kinds, ec2)
		}
	}
	return kinds
}

func misplaced(p *rule.Pass, driver string, dynamic bool, compute []string) (rule.Finding, bool) {
	finding := rule.Finding{Why: "the volume is never mounted, and the pod never starts", Fix: "run the pod on an EC2 node, or use an existing EFS volume"}
	wrong := all(compute, func(kind string) bool {
		switch driver {
		case volume.EBS, volume.InstanceStore:
			return kind == cluster.AutoMode || kind == cluster.Fargate || kind == cluster.Hybrid
		case volume.AutoEBS: // Auto Mode starts its nodes on demand, so where it is on there may be none yet.
			return kind != cluster.AutoMode && (kind != ec2 || !model.InstalledIn(p.Input).Drivers[driver])
		case volume.EFS:
			return kind == cluster.Fargate && dynamic
		}
		return kind == cluster.Fargate && (driver == volume.FSx || driver == volume.S3)
	})
	if !wrong {
		return finding, false
	}
	finding.Message = fmt.Sprintf("volumes of %s cannot be mounted on %s", driver, computeNames[compute[0]])
	switch {
	case driver == volume.EFS:
		finding.Message = "EFS volumes cannot be provisioned for Fargate"
	case driver == volume.EBS && compute[0] == cluster.AutoMode:
		finding.Fix = "use the provisioner " + volume.AutoEBS
	case driver == volume.AutoEBS && compute[0] == ec2:
		finding.Fix = "use the provisioner " + volume.EBS + ", or add Auto Mode's nodes"
	}
	return finding, true
}
