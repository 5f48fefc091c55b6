// Package corbel describes a Kubernetes cluster's platform as Go values, and
// makes the pieces fit each other.
//
// # From a cluster to a bundle
//
// A [Cluster] states facts (its address ranges, its node pools) and lists
// blocks: plain structs such as cilium.Install or gateway.HTTPRoute.
// [Cluster.Render] turns it into a [Bundle] of objects and Helm releases. It
// uses no network, clock or randomness, and the order of the blocks does not
// matter. Every mistake is reported at once, as [Problems].
//
// A bundle is plain data, and the other packages work on it:
//
//   - check finds what will not work, before anything is installed;
//   - manifest writes it as YAML, and reads anyone's YAML into one;
//   - deploy installs it, in order;
//   - cli gives your program commands that do all three.
//
// [Get] and [List] read typed objects back out of it.
//
// # Blocks adapt to each other
//
// Render makes two passes. In the first, each [Declarer] says what it requires,
// wants and provides, as values of any type that implements [Need]. In the
// second, each [Block] renders into its [Scope], where [Demands] and [Offers]
// show it what the others declared.
//
// A block answers a need with an [Adaptation]: a field, a value and a [Cause].
// The bundle keeps each one as a [Derivation], so there is always an answer to
// "why is this set?". An adaptation never overrides what you wrote. If the two
// clash, Render fails and names both blocks.
//
// A block of your own is written exactly as the built-in ones are. This one
// requires a need, and derives a value from whichever block meets it:
//
//	func (Shop) Declare(d *corbel.Declaration) { d.Require(need.GatewayClass{}) }
//
//	func (shop Shop) Render(s *corbel.Scope) error {
//		var adaptations []corbel.Adaptation
//		for _, class := range corbel.Offers[need.GatewayClass](s) {
//			adaptations = append(adaptations, corbel.Default("gateway.class", class.Need.Name, class.Because("it is installed")))
//		}
//		return s.AddRelease(shop.Release, adaptations...)
//	}
//
// [Blocks] groups several, and [Declaration.Include] makes a block out of others.
//
// # Ways out
//
// When a typed field is missing:
//
//   - a chart block's raw [Values] are merged over its typed fields;
//   - a [Patch] edits any object of the bundle through its Go type;
//   - a [Release] installs any chart, a [Manifest] any published YAML, and
//     [YAML] and [Objects] any object. [WithNeeds] lets them take part in
//     composition.
//
// A builder also works with no cluster at all: its Object or Release method
// returns what you wrote, with nothing derived.
//
// # Running clusters
//
// [External] describes a block that something else installs, so that the rest
// adapt to it. [Mirror] sends every image and chart to your own registry.
// [Cluster.Namespace] confines an application team's bundle.
package corbel
