package sveltos

import (
	"strings"

	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The names of an event. Use them in any text of an [EventTrigger]'s blocks and releases, as in
// "cert-manager-" + ResourceName. Each is a valid name, so a block checks and renders as usual;
// the trigger then puts Sveltos's expression in its place. A block that hashes or encodes one loses it.
const (
	// ResourceName and ResourceNamespace are those of the object that matched.
	ResourceName      = "zzresourcezz"
	ResourceNamespace = "zzresourcenszz"
	// ClusterName and ClusterNamespace are those of the cluster that has that object.
	ClusterName      = "zzclusterzz"
	ClusterNamespace = "zzclusternszz"
)

// quoted ends a text so that it is written in quotes, which keep a cluster called "no" or "1" a string.
const quoted = "zzquotedzz"

var asTemplate = func() func(string) string {
	pairs := []string{quoted + `\x7B\x7B`, ""}
	for name, path := range map[string]string{
		ResourceName: ".Resource.metadata.name", ResourceNamespace: ".Resource.metadata.namespace",
		ClusterName: ".Cluster.metadata.name", ClusterNamespace: ".Cluster.metadata.namespace",
	} {
		pairs = append(pairs, "{"+name, `\x7B{{ `+path+" }}", name, "{{ "+path+" }}")
	}
	return strings.NewReplacer(pairs...).Replace
}()

// quoteNames prepares a tree for yamldoc.Untemplated, which quotes whatever holds two braces.
func quoteNames(content tree.Map) tree.Map {
	return tree.As[tree.Map](gitops.Rewrite(content, func(text string) string {
		if asTemplate(text) != text {
			return text + quoted + "{{"
		}
		return text
	}))
}
