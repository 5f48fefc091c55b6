package explain

import "github.com/corbel-sdk/corbel"

// An Answer is what becomes of a request.
type Answer struct {
	// Status is the one that the gateway answers with, or 200 if any share of such
	// requests is passed on. It is zero if the connection is refused. Policies and
	// backends may yet answer otherwise.
	Status int `json:"status"`
	// Why explains a request that is not passed on.
	Why string `json:"why,omitempty"`

	// Gateway and Route are written "namespace/name".
	Gateway string `json:"gateway,omitempty"`
	// Implementation is empty if it is not known, and the specification alone is followed.
	Implementation string `json:"implementation,omitempty"`
	// Listener is the name of one of the Gateway's, or of ListenerSet's.
	Listener    string `json:"listener,omitempty"`
	ListenerSet string `json:"listenerSet,omitempty"`
	Route       string `json:"route,omitempty"`
	Kind        string `json:"kind,omitempty"`
	// Rule counts from zero. It is nil if there is no Route.
	Rule *int `json:"rule,omitempty"`
	// Match is the one of the rule's that the request met.
	Match string `json:"match,omitempty"`
	// Undecided is whether a rival is just as good, so that the order of creation or chance decides.
	Undecided bool `json:"undecided,omitempty"`

	// Filters describe the rule's, in order.
	Filters []string `json:"filters,omitempty"`
	// Location is where a redirect leads.
	Location string `json:"location,omitempty"`
	// Host and Path are what the backends see.
	Host string `json:"host,omitempty"`
	Path string `json:"path,omitempty"`
	// Policies are those on the way, narrowest first.
	Policies []Policy  `json:"policies,omitempty"`
	Backends []Backend `json:"backends,omitempty"`

	// Rivals are the other rules whose host and path match.
	Rivals []Rival `json:"rivals,omitempty"`
	// Notes say what was assumed.
	Notes []string `json:"notes,omitempty"`
}

// A Backend gets a share of the requests.
type Backend struct {
	// Kind is empty for a Service.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Port      int32  `json:"port"`
	Weight    int32  `json:"weight"`
	// Percent is its weight's share of all.
	Percent float64 `json:"percent"`
	// Refused is the controller's reason, if it gets nothing. Its Percent is answered with 500.
	Refused string `json:"refused,omitempty"`
	// Filters describe those that are for this backend alone.
	Filters []string `json:"filters,omitempty"`
}

// A Policy is attached to something on the request's way.
type Policy struct {
	Policy corbel.Ref `json:"policy"`
	Target corbel.Ref `json:"target"`
	// ReplacedBy is the narrower or older policy that holds instead, if there is one.
	ReplacedBy corbel.Ref `json:"replacedBy,omitzero"`
}

// A Rival is a rule that did not get the request.
type Rival struct {
	Route string `json:"route"`
	Kind  string `json:"kind"`
	Rule  int    `json:"rule"`
	Match string `json:"match"`
	Why   string `json:"why"`
	// Tied is whether it may get the request after all. See [Answer.Undecided].
	Tied bool `json:"tied,omitempty"`
}
