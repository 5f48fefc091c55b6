package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATerminalGetsOurColoursAndNobodyElsesControls(t *testing.T) {
	var screen, pipe strings.Builder
	terminal := &printer{w: &screen, terminal: true, colour: true}
	terminal.line(terminal.paint(red, "a\x1b[0m") + " \x1b[2J")
	terminal.write("b: \u202e\n")
	assert.Equal(t, "\x1b[1;31m"+`a\x1b[0m`+"\x1b[0m "+`\x1b[2J`+"\n"+`b: \u202e`+"\n", screen.String())

	(&printer{w: &pipe}).write("b: \u202e\n")
	assert.Equal(t, "b: \u202e\n", pipe.String(), "a document reaches a pipe unchanged")
}
