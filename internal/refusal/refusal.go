// Package refusal words the refusal of a bundle whose check found errors, for one cluster and for a fleet.
package refusal

import (
	"errors"
	"fmt"

	"github.com/corbel-sdk/corbel/check"
)

// ErrFindings is deploy.ErrFindings.
var ErrFindings = errors.New("the check found errors")

// Of returns nil for a report with no errors.
func Of(report check.Report) error {
	found := report.AtLeast(check.Error)
	if len(found) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %d, the first being %s at %s; mend or silence them, or use --ignore-findings",
		ErrFindings, len(found), found[0].Rule, found[0].At.Subject())
}
