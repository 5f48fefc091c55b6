package yamldoc

import (
	"fmt"
	"strings"
)

// The limits of one file.
const (
	MaxBytes = 32 << 20
	MaxDepth = 200
	// MaxAliasNodes bounds what the aliases of one file may expand to.
	MaxAliasNodes = 200_000
	// MaxValues bounds the marks that can start a value, since each value costs far more than its text.
	MaxValues = 1_000_000
	// MaxDocuments counts empty ones too.
	MaxDocuments = 100_000
)

// ErrTooLarge refuses a file of more than [MaxBytes].
var ErrTooLarge = fmt.Errorf("larger than %d MiB; split the file", MaxBytes>>20)

var errTooDeep = fmt.Errorf("nested more than %d levels deep; flatten it, or remove an alias that refers to itself", MaxDepth)

// checkValues runs before any parser, which would have spent the memory by the time that it
// knew. So it cannot tell what is inside a string, and counts the marks there too.
func (c *converter) checkValues(text string) error {
	if len(text) <= MaxValues {
		return nil
	}
	count := 0
	for i := range len(text) {
		switch text[i] {
		case '-':
			if i+1 < len(text) && text[i+1] > ' ' && text[i+1] < 0x80 || i > 0 && text[i-1] == '-' {
				continue
			}
		case ':', ',', '[', '{', '?':
		default:
			continue
		}
		if count++; count > MaxValues {
			return c.errorAt(1+strings.Count(text[:i], "\n"), fmt.Errorf("more than %d keys and items by this line; split the file", MaxValues))
		}
	}
	return nil
}
