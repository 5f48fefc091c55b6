// Package gateway builds Gateway API's objects, as upstream's own Go types.
//
// A [Gateway] and a [ListenerSet] have listeners, to which routes of five kinds attach.
// The kinds that start with X follow upstream's experimental channel, and change with it.
//
// In a cluster, a [Gateway] takes the only class that is installed, its
// listeners admit the namespaces of the routes that name it, and references
// across namespaces get their ReferenceGrants. Each of those is the narrowest
// that works. On its own, a builder's Object method derives nothing.
package gateway
