package deploy

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// peerPatience bounds one request to a peer, so that one that is down delays nothing but its own values.
const peerPatience = 10 * time.Second

// A peer is another cluster, which is only read.
type peer struct {
	name string
	conn *kube.Conn
	lock sync.Mutex
	met  bool
}

// connectPeers sends no request.
func (r *run) connectPeers(ctx context.Context) error {
	r.peers = map[string]*peer{}
	var errs []error
	for _, value := range r.bundle.Deferred {
		name := value.Cluster
		if _, seen := r.peers[name]; seen || name == "" || name == r.bundle.Facts.Name {
			continue
		}
		if r.peers[name] = nil; r.Peers[name] == nil {
			errs = append(errs, failure(value.Into.Of, fmt.Errorf(
				"it needs %s, and no way to that cluster is given; use --peer-context %s=CONTEXT", sourceOf(value), name)))
			continue
		}
		config := kube.CopyConfig(r.Peers[name])
		config.Timeout = min(peerPatience, r.Timeout)
		conn, err := kube.Connect(ctx, config, kube.Options{Notify: func(string) {}})
		r.peers[name], errs = &peer{name: name, conn: conn}, append(errs, err)
	}
	return joinFailures(errs)
}

// meet learns the peer's APIs, and refuses a cluster that its inventories give another name.
func (p *peer) meet(ctx context.Context) (*kube.Conn, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.met {
		return p.conn, nil
	}
	if err := p.conn.Refresh(); err != nil {
		return nil, err
	}
	given, _ := inventory.Clusters(ctx, p.conn.Typed.CoreV1().Secrets(metav1.NamespaceSystem)) // A reader may have no right to.
	for _, secret := range tree.Keys(given) {
		if name := given[secret]; name != "" && name != p.name {
			return nil, reworded{
				fmt.Sprintf("inventory %s at %s is of cluster %q; choose another context for %s", secret, p.conn.Config.Host, name, p.name),
				[]error{ErrWrongCluster},
			}
		}
	}
	p.met = true
	return p.conn, nil
}
