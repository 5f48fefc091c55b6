package importer

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/gateway/traefik"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/storage"
	"github.com/corbel-sdk/corbel/storage/ebs"
	"github.com/corbel-sdk/corbel/storage/efs"
	"github.com/corbel-sdk/corbel/storage/fsx"
	"github.com/corbel-sdk/corbel/storage/nfs"
	"github.com/corbel-sdk/corbel/storage/s3"
)

// A chartBlock is a block that installs one release.
type chartBlock interface {
	corbel.Block
	Release() (corbel.Release, error)
}

// publisher returns where the typed block for a chart gets it, or nil.
func publisher(release corbel.Release) corbel.Source {
	chart := catalog.Identify(release)
	if chart.IsIstio() {
		if releases, _ := (istio.Sidecars{Version: release.Version}).Releases(); len(releases) > 0 {
			return releases[0].Source
		}
	}
	for _, block := range []chartBlock{cilium.Install{}, envoy.Install{}, traefik.Install{}, ebs.Install{}, efs.Install{}, fsx.Install{}, s3.Install{}, nfs.Install{}} {
		if usual, _ := block.Release(); usual.Chart == release.Chart { // It lacks a version, and says the rest.
			return usual.Source
		}
	}
	return nil
}

// liftInto starts a block off with the release's identity, less what the block assumes.
func liftInto(it *item, block chartBlock, name, namespace *string, source *corbel.Source, values *corbel.Values) lifter {
	usual, _ := block.Release() // The trial reports it.
	*name, *namespace = unless(it.release.Name, usual.Name), unless(it.release.Namespace, usual.Namespace)
	*source = unless(it.release.Source, usual.Source)
	return lifter{
		proposal: &proposal{items: []*item{it}, block: block, values: map[corbel.Ref]*corbel.Values{it.ref: values}},
		values:   it.release.Values,
		releases: func() ([]corbel.Release, error) {
			release, err := block.Release()
			return []corbel.Release{release}, err
		},
	}
}

// install returns the typed block for a release, or nil.
func (j *job) install(it *item) *proposal {
	const role = ".serviceAccount.annotations[eks.amazonaws.com/role-arn]"
	var l lifter
	switch version := it.release.Version; catalog.Identify(*it.release) {
	case catalog.Cilium:
		l = ciliumInstall(it)
	case catalog.EnvoyGateway:
		return j.envoyInstall(it)
	case catalog.Traefik:
		b := &traefik.Install{Version: version}
		if l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values); !l.on("providers.kubernetesGateway.enabled") {
			j.note(it, "it is not a traefik.Install: that serves Gateway API, and this release does not")
			return nil
		}
		lift(l, &b.Class, "gatewayClass.name")
		lift(l, &b.ServiceType, "service.spec.type")
		lift(l, &b.Replicas, "deployment.replicas")
	case catalog.EBS:
		b := &ebs.Install{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
		lift(l, &b.Role, "controller"+role)
		lift(l, &b.Region, "controller.region")
		lift(l, &b.Tags, "controller.extraVolumeTags")
		lift(l, &b.Metrics, "controller.enableMetrics")
		lift(l, &b.AttachLimit, "node.volumeAttachLimit")
	case catalog.EFS:
		b := &efs.Install{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
		lift(l, &b.Role, "controller"+role)
		lift(l, &b.Tags, "controller.tags")
		lift(l, &b.DeleteFiles, "controller.deleteAccessPointRootDir")
	case catalog.FSx:
		b := &fsx.Install{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
		lift(l, &b.Role, "controller"+role)
		lift(l, &b.Region, "controller.region")
		lift(l, &b.Tags, "controller.extraTags")
	case catalog.MountpointS3:
		b := &s3.Install{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
		lift(l, &b.Role, "node"+role)
	case catalog.NFS:
		b := &nfs.Install{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
	case catalog.SnapshotController:
		b := &storage.SnapshotController{Version: version}
		l = liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
	default:
		return nil
	}
	return l.finish()
}

func (j *job) envoyInstall(it *item) *proposal {
	const config = "config.envoyGateway."
	crds := j.byRef[corbel.Manifest{Name: "envoy-gateway-crds"}.Ref()]
	if crds == nil {
		j.note(it, "it is not an envoy.Install: that installs the CRDs from a manifest, in place of the chart's")
		return nil
	}
	b := &envoy.Install{Version: it.release.Version}
	l := liftInto(it, b, &b.Name, &b.Namespace, &b.Source, &b.Values)
	if b.CRDSource = crds.manifest.Source; b.CRDSource == corbel.URL("https://github.com/envoyproxy/gateway/releases/download/"+b.Version+"/envoy-gateway-crds.yaml") {
		b.CRDSource = nil
	}
	for _, class := range j.installs(func(it *item) bool { return it.is(gvk.GatewayClass) }) {
		if tree.As[string](class.object, "spec", "controllerName") == string(envoy.Controller) {
			if b.Class = unless(class.ref.Name, "envoy"); b.Class == "" {
				break
			}
		}
	}
	lift(l, &b.Backends, config+"extensionApis.enableBackend")
	lift(l, &b.Patches, config+"extensionApis.enableEnvoyPatchPolicy")
	lift(l, &b.Lua, config+"extensionApis.enableLua")
	lift(l, &b.Redis, config+"rateLimit.backend.redis.url")
	choose(l, &b.BesideGateways, text(l.values, config+"provider.kubernetes.deploy.type") == "GatewayNamespace")
	return l.finish()
}
