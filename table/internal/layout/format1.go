package layout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/checkpoint"
)

// Format 1 knew a step by a fingerprint alone. Stored state is matched by these words, so they never change.

const keysOpening = "by "

// ByKeys spells a list of keys.
func ByKeys(keys []string) string { return keysOpening + bracketed(keys) }

func bracketed(texts []string) string { return "[" + strings.Join(texts, ", ") + "]" }

// Format1Running spells an aggregate without a window, up to its list of aggregates.
func Format1Running(timed bool, keys []string) string {
	if timed {
		return Format1Windowed("running on event time", keys)
	}
	return Format1Windowed("running on processing time", keys)
}

// Format1Windowed spells an aggregate over windows, up to its list of aggregates.
func Format1Windowed(window string, keys []string) string {
	return window + " " + ByKeys(keys) + " of "
}

// Format1TopN spells a topN over windows.
func Format1TopN(window string, keys []string, limit int, by string) string {
	return fmt.Sprintf("%s %s top %d of %s", window, ByKeys(keys), limit, by)
}

// Format1Dedupe spells a dedupe.
func Format1Dedupe(keys []string) string { return "dedupe " + ByKeys(keys) }

// Format1Lookup spells a lookup, by the keys of its table.
func Format1Lookup(withKeys []string) string { return "lookup " + ByKeys(withKeys) }

// Format1Join spells an inner or left join within an interval.
func Format1Join(left bool, within time.Duration, keys, withKeys []string) string {
	kind := "inner"
	if left {
		kind = "left"
	}
	return fmt.Sprintf("%s join within %v %s and %s", kind, within, ByKeys(keys), ByKeys(withKeys))
}

// ofFormat1 returns the layout of a step that was stored with a fingerprint. Its aggregates have the slots of their
// places in the fingerprint. It stored whole records, so it has all the columns that the step has now.
func (s *Step) ofFormat1(fingerprint string) (*checkpoint.Layout, error) {
	before, _ := s.after(&checkpoint.Layout{FromFormat1: true})
	if s.Feed != nil && !s.Feed.InFormat1 {
		before.Feed = ""
	}
	want := s.Format1
	if at := slices.IndexFunc(s.Lists, func(list List) bool { return list.Role == Aggregates }); at >= 0 && want != "" {
		aggregates := Format1Aggregates(fingerprint)
		before.Lists[at], _ = List{Name: s.Lists[at].Name, Meanings: aggregates}.after(checkpoint.SlotList{})
		want += bracketed(aggregates)
	}
	switch want {
	case "":
		return nil, fmt.Errorf("it was %q and is now %q", fingerprint, s)
	case fingerprint:
		return before, nil
	}
	return nil, fmt.Errorf("it was %q and is now %q", fingerprint, want)
}

// Format1Aggregates returns the aggregates that a fingerprint ends with, or nil if it is not an aggregate's.
func Format1Aggregates(fingerprint string) []string {
	start := strings.Index(fingerprint, keysOpening+"[")
	if start < 0 {
		return nil
	}
	_, rest := cutList(fingerprint[start+len(keysOpening):])
	rest, isAggregate := strings.CutPrefix(rest, " of ")
	if !isAggregate {
		return nil
	}
	aggregates, _ := cutList(rest)
	return aggregates
}

// cutList splits the list of expressions that text starts with. Their strings are in double quotes.
func cutList(text string) (entries []string, rest string) {
	depth, from, quoted := 0, 1, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ',' && depth == 1:
			entries, from = append(entries, text[from:i]), min(i+len(", "), len(text))
		case c == ')' || c == ']' || c == '}':
			depth--
			if depth > 0 {
				continue
			}
			if i > from {
				entries = append(entries, text[from:i])
			}
			return entries, text[i+1:]
		}
	}
	return nil, ""
}
