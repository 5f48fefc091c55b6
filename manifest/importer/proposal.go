package importer

import (
	"fmt"
	"reflect"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A proposal is a typed block that may stand for some items. It is a block itself, under
// a name that leads from Render's output back to it.
type proposal struct {
	items []*item
	// block is a pointer for a chart block, whose values may yet change.
	block corbel.Block
	// second is a wordier block to try if that one does not fit. It may be nil.
	second corbel.Block
	// metadata has the labels and annotations for which the block has no field. It may be nil.
	metadata corbel.Block
	// values points to a chart block's raw values for each release.
	values map[corbel.Ref]*corbel.Values
	// pinned lists the defaults of the chart that the raw values restate, since the block would change them.
	pinned []string
}

func (p *proposal) value() corbel.Block {
	block, _ := reflect.TypeAssert[corbel.Block](reflect.Indirect(reflect.ValueOf(p.block)))
	return block
}

func (p *proposal) blocks() []corbel.Block {
	if p.metadata == nil {
		return []corbel.Block{p.value()}
	}
	return []corbel.Block{p.value(), p.metadata}
}

func (p *proposal) String() string { return fmt.Sprintf("%T for %s", p.value(), p.items[0].ref) }

func (p *proposal) Declare(d *corbel.Declaration) {
	if declarer, ok := p.block.(corbel.Declarer); ok {
		declarer.Declare(d)
	}
}

func (p *proposal) Render(s *corbel.Scope) error {
	for _, block := range p.blocks() {
		if err := block.Render(s); err != nil {
			return err
		}
	}
	return nil
}

// builders make the typed block for an object, by its group and kind. They need not
// be careful: a block that does not give its object back is not used.
var builders = map[string]func(corbel.Ref, tree.Map) corbel.Block{
	"GatewayClass.gateway.networking.k8s.io":      gatewayClass,
	"Gateway.gateway.networking.k8s.io":           gatewayBlock,
	"ListenerSet.gateway.networking.k8s.io":       listenerSet,
	"BackendTLSPolicy.gateway.networking.k8s.io":  backendTLSPolicy,
	"HTTPRoute.gateway.networking.k8s.io":         httpRoute,
	"GRPCRoute.gateway.networking.k8s.io":         grpcRoute,
	"TLSRoute.gateway.networking.k8s.io":          tlsRoute,
	"TCPRoute.gateway.networking.k8s.io":          tcpRoute,
	"UDPRoute.gateway.networking.k8s.io":          udpRoute,
	"Certificate.cert-manager.io":                 certificate,
	"StorageClass.storage.k8s.io":                 storageClass,
	"PersistentVolumeClaim":                       claim,
	"VolumeSnapshotClass.snapshot.storage.k8s.io": snapshotClass,
	"NetworkPolicy.networking.k8s.io":             networkPolicy,
	"CiliumLoadBalancerIPPool.cilium.io":          loadBalancerPool,
	"CiliumPodIPPool.cilium.io":                   podPool,
	"CiliumL2AnnouncementPolicy.cilium.io":        l2Announcement,
}

func (j *job) propose() {
	j.offer(j.istio())
	for _, it := range j.installs(func(it *item) bool { return it.typed == nil }) {
		switch build := builders[it.ref.GroupKind().String()]; {
		case it.release != nil:
			j.offer(j.install(it))
		case it.manifest != nil:
			j.offer(gatewayCRDs(it))
		case build != nil:
			block := build(it.ref, it.object)
			j.offer(&proposal{items: []*item{it}, block: block, second: closed(block), metadata: spareMetadata(it, block)})
		}
	}
}

func (j *job) offer(p *proposal) {
	if p == nil {
		return
	}
	j.proposals = append(j.proposals, p)
	for _, it := range p.items {
		it.typed = p
	}
}

// spareMetadata returns a block with what the typed one leaves out of an object's metadata. Render merges the two.
func spareMetadata(it *item, block corbel.Block) corbel.Block {
	metadata := copyOf(tree.As[tree.Map](it.object, "metadata"))
	for field, key := range map[string]string{"Labels": "labels", "Annotations": "annotations"} {
		if reflect.ValueOf(block).FieldByName(field).IsValid() || len(tree.As[tree.Map](metadata, key)) == 0 {
			delete(metadata, key)
		}
	}
	for _, key := range []string{defaultClass, defaultSnapshotClass, skipMasquerade} {
		if tree.As[string](metadata, "annotations", key) == "true" {
			remove(metadata, "annotations", key)
		}
	}
	for key := range metadata {
		if key != "name" && key != "namespace" {
			return asBlock(it.ref, tree.Map{"apiVersion": it.object["apiVersion"], "kind": it.object["kind"], "metadata": metadata})
		}
	}
	return nil
}
