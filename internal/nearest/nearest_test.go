package nearest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/nearest"
)

func TestWord(t *testing.T) {
	for word, want := range map[string]string{"Host-Network": "hostNetwork", "replcias": "replicas", "replica": "replicas", "ip": "", "volumes": "", "": ""} {
		got, found := nearest.Word(word, []string{"id", "hostNetwork", "replicas"})
		assert.Equal(t, want, got, word)
		assert.Equal(t, want != "", found, word)
	}
}

func TestWordTakesASwapForOneSlip(t *testing.T) {
	got, _ := nearest.Word("fsat", []string{"slow", "fast"})
	assert.Equal(t, "fast", got)
}

func TestSlip(t *testing.T) {
	names := []string{"web", "prod", "team-a", "db1", "payments", "us-east", "ui"}
	for name, want := range map[string]string{
		"wbe": "web", "prd": "prod", "prodd": "prod", "paymants": "payments", "teama": "team-a",
		"web": "", "wed": "", "web2": "", "team-b": "", "team": "", "db2": "", "us-west": "", "iu": "", "": "",
	} {
		got, _ := nearest.Slip(name, names)
		assert.Equal(t, want, got, name)
	}
}
