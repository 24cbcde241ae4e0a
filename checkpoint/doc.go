// Package checkpoint keeps a job's snapshots in storage and decides which of them count.
// It is not part of Weir's Go API.
//
// A checkpoint exists once the head names it. The head changes only by compare-and-swap of head.json or,
// where storage lacks that, by creating the next link of a chain. So a displaced attempt may still
// upload files, but its [Head.Commit] returns [ErrFenced].
// Every other object is written once, under a name that holds its attempt.
//
// Errors that are the user's to fix, damage among them, are a [*control.Failure].
//
// A [Folder] and its [Files] are safe for concurrent use. A [Head] belongs to one goroutine.
package checkpoint
