package file

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	// keptGone is how many files that are gone stay known, so that one which is put back is not read again.
	keptGone = 100
	// keptNames is how many forgotten files leave a trace, so that one which is put back is warned of.
	keptNames = 3000
	traceSize = 6
)

// A trace is a hash of a forgotten file's base name, which no spelling of the source's path changes.
// The state of a watching source is the latest traces, the oldest first.
type trace [traceSize]byte

func traceOf(name string) trace {
	hash := sha256.Sum256([]byte(path.Base(name)))
	return trace(hash[:traceSize])
}

func decodeTraces(state []byte) map[trace]bool {
	traces := map[trace]bool{}
	for ; len(state) >= traceSize; state = state[traceSize:] {
		traces[trace(state[:traceSize])] = true
	}
	return traces
}

// forgetGone returns the splits of all gone files but the newest, and the source's state if it changes.
func forgetGone(gone map[string]*history, state []byte) (splits []string, newState []byte) {
	modified := map[string]int64{}
	for name, h := range gone {
		if !h.unfinished {
			_, nanos, _ := strings.Cut(h.positions[0].Version, "-")
			modified[name], _ = strconv.ParseInt(nanos, 10, 64) // version wrote it
		}
	}
	if len(modified) <= keptGone {
		return nil, nil
	}
	names := slices.SortedFunc(maps.Keys(modified), func(a, b string) int {
		return cmp.Or(cmp.Compare(modified[a], modified[b]), cmp.Compare(a, b))
	})
	state = slices.Clone(state)
	for _, name := range names[:len(names)-keptGone] {
		t := traceOf(name)
		splits, state = append(splits, gone[name].splits...), append(state, t[:]...)
	}
	return splits, state[max(0, len(state)-keptNames*traceSize):]
}
