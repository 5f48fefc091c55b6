package schema

import (
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Rules within the API server's cost limits can still run for a minute, where those of real
// objects take a millisecond. Time is counted in ticks, so that a pause of the whole process is only one.
const (
	tick      = 100 * time.Millisecond
	mostTicks = 5
)

// stopped ends each of the library's messages about cost, and is all that tells them from the others.
const stopped = "no further validation rules will be run"

func isOverCost(err *field.Error) bool { return strings.Contains(err.Detail, stopped) }

// runRules takes content that nothing else will use: one long match cannot be interrupted, and is left to end by itself.
func (v *validator) runRules(content tree.Map) field.ErrorList {
	rules, done := v.rules(), make(chan field.ErrorList, 1)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		errs, _ := rules.Validate(ctx, nil, v.root.Structural, content, nil, celconfig.RuntimeCELCostBudget)
		done <- errs
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for range mostTicks {
		select {
		case errs := <-done:
			return errs
		case <-ticker.C:
		}
	}
	return field.ErrorList{field.InternalError(nil, errors.New(stopped))}
}
