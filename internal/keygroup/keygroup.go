// Package keygroup maps keys to key groups, and key groups to tasks.
//
// The mapping is part of the stored format: a change would strand every checkpoint.
package keygroup

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

const (
	// DefaultCount divides evenly by most task counts.
	DefaultCount = 720
	// MaxCount keeps a group, and the end of a range, within the two bytes that start a row key.
	MaxCount = 32768
)

// Hash hashes a key's canonical bytes.
func Hash(key []byte) uint64 { return xxh3.Hash(key) }

// Of returns the group, out of groups, of the key with this hash. It uses the high
// 32 bits, so the low ones stay evenly spread within a group for hash tables.
func Of(hash uint64, groups int) int { return int((hash >> 32) * uint64(groups) >> 32) }

// Owner returns the task, out of tasks, that owns a group.
func Owner(group, groups, tasks int) int { return group * tasks / groups }

// Range is the key groups from Start up to, but without, End.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Owned returns the groups of a task. It is the inverse of [Owner].
func Owned(task, groups, tasks int) Range {
	first := func(task int) int { return (task*groups + tasks - 1) / tasks }
	return Range{Start: first(task), End: first(task + 1)}
}

// Len returns the number of groups in r.
func (r Range) Len() int { return max(r.End-r.Start, 0) }

// Contains reports whether group lies in r.
func (r Range) Contains(group int) bool { return r.Start <= group && group < r.End }

// Intersect returns the groups that lie in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{Start: max(r.Start, other.Start), End: min(r.End, other.End)}
}

func (r Range) String() string { return fmt.Sprintf("%d-%d", r.Start, r.End-1) }
