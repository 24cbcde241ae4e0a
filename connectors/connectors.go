// Package connectors holds what Weir's sources and sinks have in common. The connectors
// themselves are the packages file, kafka, generator and stdout below it.
//
// A connector's constructor does no I/O and returns no error. Settings that make no sense
// are refused when the job's graph is built.
package connectors

import "github.com/weirstream/weir/internal/origin"

// An Origin says where a record was read. It is two words, and safe to copy and keep.
//
// Its String method gives "edits.jsonl line 7" or "topic edits partition 0 offset 7", and ""
// for the zero Origin. For a line far into a big file, the first call counts the lines before
// it, so call String only to report a fault. AppendBinary and UnmarshalBinary carry an Origin
// to another process. Position returns the record's partition or piece of a file, and its number there. In the
// process that read them, pieces sort by their file's name and then by where they start.
type Origin = origin.Origin
