package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/golden"
)

// TestMain lets the test run its own binary as the program.
func TestMain(m *testing.M) {
	if os.Getenv("QUICKSTART") != "" {
		main()
	}
	m.Run()
}

func TestWhatTheREADMEShows(t *testing.T) {
	program := exec.CommandContext(t.Context(), os.Args[0], "why", "cilium")
	program.Env = append(os.Environ(), "QUICKSTART=run")
	output, err := program.CombinedOutput()
	require.NoError(t, err, string(output))
	golden.Match(t, "testdata/why.golden", "$ go run . why cilium\n"+string(output))
}
