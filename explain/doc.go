// Package explain says, offline, what a cluster will do with traffic.
//
// [Request] follows one request through Gateway API: the listener, route, rule,
// filters, policies and backends that it gets, and why each rival lost. It goes
// by the specification, and by the known departures of the Gateway's
// implementation. For many requests, make a [Router] once.
//
// [Reach] says whether one workload can call another, through network policy of
// every kind, mutual TLS and a mesh's authorization, and names the rule that
// decides at each layer. For many calls, or for the whole [Matrix], make a [Network] once.
package explain
