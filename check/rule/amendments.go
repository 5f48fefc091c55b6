package rule

import "github.com/corbel-sdk/corbel"

// Amendments returns the changes that apply makes to objects that the input may not hold.
func (in *Input) Amendments() []corbel.Amendment { return in.bundle.Amendments }

// AtAmendment returns the place of an amendment.
func AtAmendment(amendment corbel.Amendment) Location {
	return locate(amendment.Ref(), amendment.Origin, nil, "")
}
