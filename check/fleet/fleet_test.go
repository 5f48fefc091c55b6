package fleet_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, fleet.Rules()...) }
