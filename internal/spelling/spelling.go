// Package spelling finds what a mistyped name was meant to be. It is safe for concurrent use.
package spelling

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Nearest returns the choice that word is a likely slip for, or "".
func Nearest(word string, choices []string) string {
	best, least := "", min(len(word)/3, 3)+1
	for _, choice := range choices {
		if len(word)-len(choice) >= least {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	return best
}

// Slips yields each wanted name that is not among those present, with the unwanted one that is nearest to it.
func Slips(wanted, present []string) iter.Seq2[string, string] {
	unwanted := slices.DeleteFunc(slices.Clone(present), func(name string) bool { return slices.Contains(wanted, name) })
	return func(yield func(name, meant string) bool) {
		for _, name := range wanted {
			meant := Nearest(name, unwanted)
			isSlip := meant != "" && !slices.Contains(present, name)
			if isSlip && !yield(name, meant) {
				return
			}
		}
	}
}

// Hint ends a sentence about an unknown word with the nearest choice or, failing that, with all of them.
func Hint(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(choices) == 0 {
		return "remove it"
	}
	return "use one of " + strings.Join(choices, ", ")
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			hasPairs := i > 1 && j > 1
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case hasPairs && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
