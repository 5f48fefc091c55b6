package corbel

import (
	corev1 "k8s.io/api/core/v1"
)

// A Bundle is everything to install on one cluster, as plain data. It comes
// from [Cluster.Render], or from files through package manifest. You may edit
// it, with any Go value that JSON can hold.
type Bundle struct {
	// Facts are what is known of the cluster that the bundle belongs to.
	Facts Facts
	// Owner tells apart bundles that share a cluster. See [Cluster.Owner].
	Owner string
	// Namespace, if set, is the only one that the bundle touches.
	Namespace string
	// Mirror is where images come from. Render has applied it to all that it
	// can see; deploy applies it to what charts and manifests turn out to hold.
	Mirror Mirror

	// Objects are applied as they stand.
	Objects []Object
	// Releases are installed with Helm.
	Releases []Release
	// Manifests are fetched, and their objects applied.
	Manifests []Manifest
	// NodeFiles belong on the nodes' disks. Getting them there is up to you.
	NodeFiles []NodeFile
	// Amendments change objects that something else owns.
	Amendments []Amendment
	// Existing is known to the checker and never installed.
	Existing Existing

	// Edges order the install, beyond what references between objects imply.
	Edges []Edge
	// Restrictions deny traffic that flowed before. They are applied after
	// everything else and removed before it, so that allows are always in place.
	Restrictions []Ref
	// Retained lists what is never removed unless asked for by name.
	Retained []Retention
	// Flows are the connections that must keep working.
	Flows []Flow
	// Derivations explain every value that the user did not write.
	Derivations []Derivation
	// Unknown lists the values that cannot be known from the input.
	Unknown []Unknown
	// Deferred lists the values that are read from a cluster at apply time.
	Deferred []Deferred
}

// Existing is what a cluster has that its bundle does not install: the output
// of [External] blocks, and objects that only state facts, such as a Node or a
// KubeletConfiguration.
type Existing struct {
	Objects  []Object
	Releases []Release
}

// An Edge says that First must be ready before Then is applied.
type Edge struct {
	First Ref    `json:"first"`
	Then  Ref    `json:"then"`
	Why   string `json:"why,omitempty"`
}

// A Retention keeps something in the cluster after it leaves the bundle.
type Retention struct {
	Of  Ref    `json:"of"`
	Why string `json:"why"`
}

// A Flow declares that one workload calls another.
type Flow struct {
	// From is zero for a caller outside the cluster.
	From Workload `json:"from,omitzero"`
	// To is zero if Host is set, which is a DNS name outside the cluster.
	To   Workload `json:"to,omitzero"`
	Host string   `json:"host,omitempty"`
	// Port is the one that To's pods listen on, not their Service's.
	Port int32 `json:"port"`
	// Protocol is TCP if empty.
	Protocol corev1.Protocol `json:"protocol,omitempty"`
	// Methods and Paths narrow an HTTP flow. Empty means all.
	Methods []string `json:"methods,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

// A Workload names a Deployment, StatefulSet or the like.
type Workload struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String returns the form "namespace/name".
func (w Workload) String() string { return Ref{Namespace: w.Namespace, Name: w.Name}.qualifiedName() }

// Unknown marks a field, with all below it, as having a value that the bundle
// does not hold. No rule fires on it, and deploy refuses to guess it.
type Unknown struct {
	FieldRef
	// UnlessSet narrows the mark to the keys that are absent. It describes
	// values laid over others that cannot be seen, as with Flux's valuesFrom.
	UnlessSet bool   `json:"unlessSet,omitempty"`
	Why       string `json:"why"`
	// Undefined is a variable in the field that an engine must fill in, and that nothing defines.
	Undefined string `json:"undefined,omitempty"`
}

// Deferred names a value that exists only at run time, such as a token or an
// address. The bundle holds where to read it, and never the value.
type Deferred struct {
	Into FieldRef `json:"into"`
	From FieldRef `json:"from"`
	// Cluster is where to read From. Empty means the bundle's own cluster.
	Cluster string `json:"cluster,omitempty"`
	// Placeholder is the part of Into's text that the value replaces. Empty means the whole field.
	Placeholder string `json:"placeholder,omitempty"`
	// Decode says that From is in base64, as a Secret's data is, and Into is not.
	Decode bool `json:"decode,omitempty"`
}
