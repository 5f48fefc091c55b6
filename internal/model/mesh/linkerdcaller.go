package mesh

import (
	"cmp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// authenticates reports whether a call meets one of a Linkerd policy's references.
func authenticates(in *rule.Input, reference any, namespace string, call Call) match.Truth {
	ref := corbel.Ref{
		Group: LinkerdGroup, Kind: tree.As[string](reference, "kind"),
		Namespace: cmp.Or(tree.As[string](reference, "namespace"), namespace), Name: tree.As[string](reference, "name"),
	}
	switch meshed := match.If(call.Account.Name != ""); ref.Kind {
	case "ServiceAccount":
		return meshed.And(match.Equal(ref.Name, call.Account.Name)).And(match.Equal(ref.Namespace, call.Account.Namespace))
	case "Namespace":
		return meshed.And(match.Equal(ref.Name, call.Account.Namespace))
	}
	object, found := in.Object(ref)
	switch {
	case !found:
		return match.If(!in.Complete()).And(match.Maybe(ref.String()))
	case ref.Kind == "NetworkAuthentication":
		return inNetworks(in, tree.As[[]any](object.Object, "spec", "networks"), call)
	}
	return hasIdentity(in, tree.Texts(object.Object, "spec", "identities"), call).Or(
		match.Some(tree.As[[]any](object.Object, "spec", "identityRefs"), func(identity any) match.Truth {
			if kind := tree.As[string](identity, "kind"); kind != "ServiceAccount" && kind != "Namespace" {
				return match.No
			}
			return authenticates(in, identity, ref.Namespace, call)
		}))
}

func inNetworks(in *rule.Input, networks []any, call Call) match.Truth {
	return match.Some(networks, func(network any) match.Truth {
		has := func(text string) match.Truth { return inRange(in, text, call.From) }
		return has(tree.As[string](network, "cidr")).And(match.Some(tree.Texts(network, "except"), has).Not())
	})
}

func hasIdentity(in *rule.Input, patterns []string, call Call) match.Truth {
	return match.If(call.Account.Name != "").And(match.Some(patterns, func(pattern string) match.Truth {
		if match.IsVariable(pattern) {
			return match.Unreadable(pattern)
		}
		// With no control plane to say otherwise, the policy knows its namespace and domain best.
		_, rest, _ := strings.Cut(pattern, ".serviceaccount.identity.")
		for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
			if domain := install.Written("identityTrustDomain").Default(linkerdValue(in, "clusterDomain", "cluster.local").Text()); domain.Known {
				rest = install.Namespace + "." + domain.Text()
			}
		}
		return match.If(wildcard(pattern, call.Account.Name+"."+call.Account.Namespace+".serviceaccount.identity."+rest))
	}))
}

// admitsClient judges by the client of a ServerAuthorization.
func admitsClient(in *rule.Input, client tree.Map, namespace string, call Call) match.Truth {
	networks := tree.As[[]any](client, "networks")
	known := match.If(tree.As[bool](client, "unauthenticated") || tree.As[bool](client, "meshTLS", "unauthenticatedTLS") && call.Account.Name != "")
	known = known.Or(hasIdentity(in, tree.Texts(client, "meshTLS", "identities"), call))
	for _, account := range tree.As[[]any](client, "meshTLS", "serviceAccounts") {
		known = known.Or(authenticates(in, tree.Overlay(tree.As[tree.Map](account), tree.Map{"kind": "ServiceAccount"}), namespace, call))
	}
	return known.And(match.If(len(networks) == 0).Or(inNetworks(in, networks, call)))
}
