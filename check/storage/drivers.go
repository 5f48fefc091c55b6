package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var noDriver = rule.Rule{
	ID:       "storage/no-driver",
	Severity: rule.Error,
	Doc: `The driver of a class or of a volume is not in the input.

A CSIDriver object, a release, a pod or the distribution shows that one is there. Add-ons leave no trace in Git, so this is an error only with --complete, and a warning if the input lists other drivers.`,
	Run: func(p *rule.Pass) {
		m, installed, seen := model.Of(p.Input), model.InstalledIn(p.Input), map[string]bool{}
		judge := func(provisioner string, at rule.Location) {
			driver := volume.DriverOf(provisioner)
			// Any other provisioner is a program that registers nowhere.
			if seen[driver] || !known(driver) || !strings.Contains(driver, "csi") || strings.Contains(driver, "/") || installed.Has(driver) {
				return
			}
			seen[driver] = true
			finding := rule.Finding{
				At: at, Message: fmt.Sprintf("the driver %s is not in the input", driver),
				Why: "without it no volume is made or mounted, and pods stay Pending", Fix: "install it or, if an add-on has, list its CSIDriver",
			}
			if driver != provisioner {
				finding.Message += ", and Kubernetes hands it the work of " + provisioner
			}
			if installed.Listed != nil {
				finding.Related = []rule.Related{installed.Listed.Note("the input lists other drivers")}
			}
			absent(p, finding, installed.Listed != nil)
		}
		for _, class := range m.Classes {
			switch {
			case class.Provisioner == "kubernetes.io/nfs":
				p.Report(rule.Finding{
					At: class.At("provisioner"), Message: "Kubernetes has no provisioner kubernetes.io/nfs",
					Why: "its claims stay Pending", Fix: "install the NFS CSI driver and use " + volume.NFS,
				})
			case class.Provisioner != volume.InTreeEBS || len(class.Claims) > 0: // Every EKS cluster has such a class, used or not.
				judge(class.Provisioner, class.At("provisioner"))
			}
		}
		for _, v := range m.Volumes {
			judge(v.Driver(), v.At("spec.csi.driver"))
		}
	},
}

const roleAnnotation = "eks.amazonaws.com/role-arn"

var noIdentity = rule.Rule{
	ID:       "storage/no-identity",
	Severity: rule.Warning,
	Doc: `The controller of an AWS driver is given no IAM role.

Pod Identity and the nodes' own role cannot be seen offline. So this is a warning only where the input gives other accounts their roles by annotation, and otherwise a note.`,
	Run: func(p *rule.Pass) {
		for _, install := range chart.All(p.Input) {
			if !slices.Contains([]string{volume.EBS, volume.EFS, volume.FSx}, model.DriverOf(install)) {
				continue
			}
			role := install.Written("controller.serviceAccount.annotations[" + roleAnnotation + "]")
			if !role.Off() || hasOtherCredentials(p, install) {
				continue
			}
			finding := rule.Finding{
				Severity: rule.Info, At: role.At, Message: fmt.Sprintf("the controller of %s has no IAM role in the input", model.DriverOf(install)),
				Why: "unless Pod Identity or its node gives it one, AWS refuses to make its volumes", Fix: "set the annotation to a role's ARN, or make a Pod Identity association",
			}
			if other, found := roleElsewhere(p); found {
				finding.Severity, finding.Related = rule.Warning, []rule.Related{other.Note("this one gets its role by annotation")}
			}
			p.Report(finding)
		}
	},
}

func hasOtherCredentials(p *rule.Pass, install chart.Install) bool {
	for _, key := range []corbel.Path{"controller.env", "controller.envFrom", "controller.podAnnotations", "awsAccessSecret", "controller.volumes"} {
		if install.Get(key).Set {
			return true
		}
	}
	if install.Get("controller.serviceAccount.create").Is("false") || install.Get("controller.create").Is("false") || install.Get("nodeComponentOnly").On() {
		return true
	}
	return slices.ContainsFunc(p.All(), func(o corbel.Object) bool {
		return o.GetKind() == "PodIdentityAssociation" || o.GetName() == "aws-secret" && o.GetNamespace() == install.Namespace
	})
}

func roleElsewhere(p *rule.Pass) (rule.Location, bool) {
	for _, object := range p.All() {
		if object.GetKind() == "ServiceAccount" && object.GetAnnotations()[roleAnnotation] != "" {
			return rule.At(object, corbel.Path(tree.Join("metadata", "annotations", roleAnnotation))), true
		}
	}
	for _, release := range p.Releases() {
		if strings.Contains(tree.Format(release.Values), roleAnnotation) {
			return rule.AtValue(release, ""), true
		}
	}
	return rule.Location{}, false
}
