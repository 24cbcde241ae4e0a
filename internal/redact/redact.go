// Package redact keeps the values of Secrets out of messages.
//
// Libraries quote addresses in their errors, so text is cleaned where it leaves the process rather than where it is
// written. Values belong to the process, and are never forgotten. Everything here is safe for concurrent use.
package redact

import (
	"cmp"
	"encoding/base64"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	// A value that is shorter is hidden only where it is a whole word, or it would garble other words.
	distinctive = 6
	// Messages cut long values short, so this much of one's start is hidden too.
	startBytes = 16
)

// secret is one spelling of a value, or of a part of one.
type secret struct{ text, label string }

var (
	mu sync.RWMutex
	// secrets has the longest first, so that a value is hidden before its parts.
	secrets []secret
)

// Hide has [Text] put the label in place of the value from now on.
func Hide(value, label string) {
	mu.Lock()
	defer mu.Unlock()
	for _, part := range partsOf(value) {
		for _, text := range spellingsOf(part) {
			if s := (secret{text, label}); text != "" && !slices.Contains(secrets, s) {
				secrets = append(secrets, s)
			}
		}
	}
	slices.SortStableFunc(secrets, func(a, b secret) int { return cmp.Compare(len(b.text), len(a.text)) })
}

// spellingsOf returns the forms in which expressions and services commonly pass a value on.
func spellingsOf(value string) []string {
	inQuery := url.QueryEscape(value)
	all := []string{value, escaped(value), escaped(escaped(value)), inQuery, strings.ReplaceAll(inQuery, "+", "%20")}
	if len(value) < distinctive {
		return all
	}
	all = append(all, strings.ToUpper(value), strings.ToLower(value))
	// Inside longer text, a value's Base64 depends on where it starts, and its ends also on its neighbours.
	for skipped := range 3 {
		if groups := (len(value) - skipped) / 3; groups >= 2 {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(value[skipped:skipped+3*groups])))
		}
	}
	return all
}

func escaped(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// partsOf returns a value, and what a client may report alone if it is a URL or a list of addresses.
func partsOf(value string) []string {
	var parts []string
	for address := range strings.SplitSeq(value, ",") {
		address = strings.TrimSpace(address)
		parts = append(parts, address)
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			password, _ := u.User.Password()
			parts = append(parts, u.Host, u.Hostname(), u.User.Username(), password, u.RawQuery)
		} else if host, _, err := net.SplitHostPort(address); err == nil {
			parts = append(parts, host)
		}
	}
	return append(slices.DeleteFunc(parts, func(part string) bool { return len(part) < distinctive }), value)
}

// Text returns a message without any hidden value.
func Text(message string) string {
	mu.RLock()
	defer mu.RUnlock()
	for _, s := range secrets {
		message = s.removeFrom(message)
	}
	return message
}

func (s secret) removeFrom(message string) string {
	start := s.text[:min(len(s.text), startBytes)]
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		found := strings.Index(message[from:], start)
		if found < 0 {
			break
		}
		found += from
		from = found + len(start)
		for from < len(message) && from-found < len(s.text) && message[from] == s.text[from-found] {
			from++
		}
		if len(s.text) < distinctive && (isWordAt(message, found-1) || isWordAt(message, from)) {
			continue
		}
		out.WriteString(message[copied:found])
		out.WriteString(s.label)
		copied = from
	}
	if copied == 0 {
		return message
	}
	return out.String() + message[copied:]
}

// isWordAt counts a brace as a letter, which spares a label that holds the value.
func isWordAt(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	return text[i] == '{' || unicode.In(rune(text[i]), unicode.Letter, unicode.Digit)
}

// Writer cleans what is written to it. Each write must be a whole message.
type Writer struct{ To io.Writer }

func (w Writer) Write(message []byte) (int, error) {
	if _, err := io.WriteString(w.To, Text(string(message))); err != nil {
		return 0, err
	}
	return len(message), nil
}
