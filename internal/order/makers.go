package order

import (
	"cmp"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Makes returns the Secret that a controller makes out of the item, if there is one.
func (i Item) Makes() (secret corbel.Ref, makes bool) {
	if i.Release != nil || len(i.Objects) == 0 {
		return secret, false
	}
	secret = corbel.Ref{Kind: gvk.Secret.Kind, Namespace: i.Ref.Namespace}
	switch spec := tree.As[tree.Map](i.Objects[0].Object, "spec"); i.Ref.GroupKind().String() {
	case "Certificate.cert-manager.io":
		secret.Name = tree.As[string](spec, "secretName")
	case "ExternalSecret.external-secrets.io":
		secret.Name = cmp.Or(tree.As[string](spec, "target", "name"), i.Ref.Name)
	case "SealedSecret.bitnami.com":
		secret.Name = cmp.Or(tree.As[string](spec, "template", "metadata", "name"), i.Ref.Name)
	}
	return secret, secret.Name != ""
}

// afterSecretMakers puts pods after what their Secrets are made from. A chart that has not been opened may use any beside it.
func (o *Order) afterSecretMakers() {
	for n, item := range o.items {
		if secret, makes := item.Makes(); makes {
			o.all([]Node{Node(n)}, o.where(func(user Node) bool {
				other := o.items[user]
				return other.Ref.Namespace == secret.Namespace && (other.Opaque && other.Release != nil || other.RunsPods() && other.Uses(secret))
			}), "its pods may use the Secret")
		}
	}
}
