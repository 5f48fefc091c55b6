// Package nearest finds the word that a mistyped one was meant to be.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

// Fold drops case and separators, the commonest slips in a key.
func Fold(word string) string {
	return separators.Replace(strings.ToLower(word))
}

// Word returns the first of the candidates that are closest to word, if it is
// close enough to be a slip of the hand.
func Word(word string, candidates []string) (string, bool) {
	folded := Fold(word)
	best, bestDistance := "", min(len(folded)/3, 2)+1
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(folded, Fold(candidate))
		if distance == 2 && swapped(folded, Fold(candidate)) {
			distance = 1
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// Slip is a stricter [Word], for names that people choose, where a likeness is to be
// taken for a fault: "team-a" and "team-b", or "db1" and "db2", are two names and no slip.
func Slip(name string, candidates []string) (string, bool) {
	for _, candidate := range candidates {
		if candidate != name && isSlip(name, candidate) {
			return candidate, true
		}
	}
	return "", false
}

func isSlip(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < 3 || len(b)-len(a) > 1 {
		return false
	}
	start, inA, inB := difference(a, b)
	switch {
	case strings.ContainsAny(inA+inB, "0123456789"):
		return false
	case inA == "" || Fold(a) == Fold(b) || swapped(a, b):
		return true
	}
	// One wrong letter counts only well inside a word, as a series differs at an end.
	const inside = 2
	return len(inB) == 1 && start >= inside && start+inside < len(b) && !strings.ContainsAny(b[start-inside:start+inside+1], "-.")
}

// difference returns what is left of two words without their common start and end.
func difference(a, b string) (start int, inA, inB string) {
	for a != "" && b != "" && a[0] == b[0] {
		start, a, b = start+1, a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return start, a, b
}

// swapped reports whether two words differ only in the order of two neighbouring letters.
func swapped(a, b string) bool {
	_, a, b = difference(a, b)
	return len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// Longer returns the first candidate that is the name with more words before or after it, as "aws-alb" is for "alb".
func Longer(name string, candidates []string) (string, bool) {
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, name+"-") || strings.HasSuffix(candidate, "-"+name) {
			return candidate, true
		}
	}
	return "", false
}
