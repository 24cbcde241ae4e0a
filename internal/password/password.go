// Package password finds the passwords in text that a user wrote, for messages that quote such text.
// It is safe for concurrent use.
package password

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Each pattern's group is a password: before a URL's host, as its parameter, or as an option in SQL,
// whose name may be misspelt.
var patterns = []*regexp.Regexp{
	regexp.MustCompile(`://[^:/\s']*:(\S*)@`),
	regexp.MustCompile(`(?i)password=((?:[^&\s']|'')*)`),
	regexp.MustCompile(`(?i)'[\w.-]*(?:pas+wo?r?d|auth\.user-info|auth\.token)'\s*=?\s*'((?:[^']|'')*)`),
}

var variable = regexp.MustCompile(`^"?\$\{[\w-]+\}"?;?$`)

// Masked returns text with a star for each character of a password, so that positions in it hold.
func Masked(text string) string {
	for _, pattern := range patterns {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			password := match[at[2]:at[3]]
			if variable.MatchString(password) {
				return match
			}
			return match[:at[2]] + strings.Repeat("*", utf8.RuneCountInString(password)) + match[at[3]:]
		})
	}
	return text
}
