// Package vcluster gives each tenant a virtual cluster, with addresses of its own
// and a network that the other tenants cannot reach.
//
// A vCluster isolates the API and nothing else: its pods run on the host's nodes,
// in one namespace. A [Tenant] is therefore the chart together with the pools and
// the policies of that namespace.
package vcluster
