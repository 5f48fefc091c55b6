// Package inventory stores, in the cluster, what each owner has applied to it.
package inventory

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const (
	kind       = "Inventory"
	secretType = format.Group + "/inventory"
	dataKey    = "inventory.json.gz"
	// mostBytes bounds what a damaged Secret can unpack to.
	mostBytes = 256 << 20
)

// An Inventory is what one owner has in a cluster. Every later release must read it.
type Inventory struct {
	format.Header
	// Cluster is the name that the bundle gave the cluster.
	Cluster string  `json:"cluster,omitempty"`
	Entries []Entry `json:"entries"`
	// Previous is as much of what was last applied as the
	// checker needs to judge a change, as YAML.
	Previous string `json:"previous,omitempty"`
}

// An Entry is one object, release or amendment. It is written before the thing is.
type Entry struct {
	Ref corbel.Ref `json:"ref"`
	// From is the manifest or release that the object came out of.
	From corbel.Ref `json:"from,omitzero"`
	// Rank is its depth in the install order. Removal goes from the highest.
	Rank int `json:"rank,omitempty"`
	// Retain is why it is kept when it leaves the bundle.
	Retain string `json:"retain,omitempty"`
	// Borrowed objects were there first. Pruning gives up their fields, and deletes nothing.
	Borrowed bool `json:"borrowed,omitempty"`
	// Overwrote is set if we may have replaced a borrowed object's values. To
	// remove them would not bring the old ones back, so they stay.
	Overwrote bool `json:"overwrote,omitempty"`
	// Restricts marks a policy that denies traffic.
	Restricts bool `json:"restricts,omitempty"`
	// RetainParts says why objects of a release are kept, where their kind does not.
	RetainParts map[corbel.Ref]string `json:"retainParts,omitempty"`
	// Digest covers an object as it was sent, and the fields that we then owned.
	// Any change to such a field takes it from us, so a match proves that there is no drift.
	Digest string `json:"digest,omitempty"`
	// Settled are the fields of a release that the server changed as it took them.
	Settled []string `json:"settled,omitempty"`
	// Deferred are the fields that were filled in at apply time, whose values are not shown even once they are replaced.
	Deferred []corbel.Path `json:"deferred,omitempty"`
	// Amended is set for an amendment that has changed something.
	Amended *Amended `json:"amended,omitempty"`
}

// Amended is how to take an amendment back.
type Amended struct {
	corbel.Amendment
	// Original is the text of the field without it.
	Original string `json:"original"`
}

// A Store is the Secret that holds one owner's inventory. It is a Secret
// because Helm values may hold credentials.
type Store struct {
	Inventory
	name   string
	secret *corev1.Secret
	saved  []byte
}

// Name is that of an owner's Secret, and of its Lease.
func Name(owner string) string { return "corbel-" + owner }

// Load reads an owner's inventory, which is empty before its first apply.
func Load(ctx context.Context, secrets coreclient.SecretInterface, owner string) (*Store, error) {
	store := &Store{name: Name(owner), Inventory: Inventory{Header: format.New(kind)}}
	secret, err := secrets.Get(ctx, store.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return store, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the inventory: %w", err)
	}
	store.secret = secret
	if store.Inventory, store.saved, err = decode(secret); err != nil {
		return nil, err
	}
	return store, nil
}

// Clusters returns the names that a namespace's inventories give the cluster, by owner's Secret.
func Clusters(ctx context.Context, secrets coreclient.SecretInterface) (map[string]string, error) {
	list, err := secrets.List(ctx, metav1.ListOptions{FieldSelector: "type=" + secretType})
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, secret := range list.Items {
		// Another owner's damaged or newer inventory is no reason to stop.
		if other, _, err := decode(&secret); err == nil {
			names[secret.Name] = other.Cluster
		}
	}
	return names, nil
}

func decode(secret *corev1.Secret) (inventory Inventory, text []byte, err error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(secret.Data[dataKey]))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(unzipped, mostBytes))
	}
	var document any
	if err == nil {
		document, err = tree.From(json.RawMessage(text))
	}
	if err != nil {
		err = fmt.Errorf("%w; restore it, or delete it to start afresh with nothing to prune", err)
	} else {
		err = format.Decode(document, kind, &inventory)
	}
	if err != nil {
		return Inventory{}, nil, fmt.Errorf("read the inventory in Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return inventory, text, nil
}

// Version changes whenever the stored inventory does. It is empty if there is none.
func (s *Store) Version() string {
	if s.secret == nil {
		return ""
	}
	return s.secret.ResourceVersion
}

// Save writes the inventory if it has changed, and deletes it once it is empty.
func (s *Store) Save(ctx context.Context, secrets coreclient.SecretInterface) error {
	if len(s.Entries) == 0 {
		return s.delete(ctx, secrets)
	}
	slices.SortFunc(s.Entries, func(a, b Entry) int { return a.Ref.Compare(b.Ref) })
	text, err := json.Marshal(s.Inventory)
	if err != nil || bytes.Equal(text, s.saved) {
		return err
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(text)
	if err := errors.Join(err, zipper.Close()); err != nil {
		return err
	}
	if zipped.Len() > corev1.MaxSecretSize {
		return fmt.Errorf("the inventory of %d entries does not fit in a Secret; split the bundle between two owners", len(s.Entries))
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Type: secretType, Data: map[string][]byte{dataKey: zipped.Bytes()}}
	if s.secret == nil {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret.ObjectMeta = s.secret.ObjectMeta
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		// The write may have been retried after its answer was lost.
		if stored, getErr := secrets.Get(ctx, s.name, metav1.GetOptions{}); getErr == nil && bytes.Equal(stored.Data[dataKey], zipped.Bytes()) {
			secret, err = stored, nil
		}
	}
	if err != nil {
		return fmt.Errorf("write the inventory: %w", err)
	}
	s.secret, s.saved = secret, text
	return nil
}

func (s *Store) delete(ctx context.Context, secrets coreclient.SecretInterface) error {
	if s.secret == nil {
		return nil
	}
	if err := secrets.Delete(ctx, s.name, *metav1.NewRVDeletionPrecondition(s.Version())); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete the inventory: %w", err)
	}
	s.secret, s.saved = nil, nil
	return nil
}
