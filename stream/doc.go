// Package stream is the Go API for writing Weir jobs.
//
// A job is a function that describes a graph: [Read] starts a [Stream], steps such as [Map],
// [Process] and [Aggregate] derive others from it, and [Write] ends one. [Main] runs that function's
// job, in a cluster or on a laptop. Mistakes in the description are collected and reported before
// any record is read.
//
// # Names
//
// Every source, step and sink has a name that is unique in the job and identifies its state across
// upgrades. A name has up to 128 ASCII letters, digits, '-', '_' and '.', and starts with a letter or digit.
//
// # Records are read-only
//
// Records pass between steps without a copy, so a function must not change what a record's maps,
// slices or pointers refer to, neither one that it was given nor one that it has emitted. The exception is a step
// whose state holds such types: it gets its own deep copy of each record and emits deep copies, so it
// may keep records in state and change them there. A record type with an Immutable() method is never copied.
//
// # Concurrency
//
// Each step runs as several tasks at once. What a setup function creates belongs to one task, and is called by
// one goroutine at a time. Any other function, such as that of a [Map] or [KeyBy], is shared by all tasks.
//
// # Failure
//
// An error or panic in a step's function fails the job's attempt under the step's name, and the job
// restarts from its last checkpoint. State calls return no error, because theirs end the same way.
package stream
