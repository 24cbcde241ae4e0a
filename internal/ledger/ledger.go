// Package ledger lets a destination with transactions tell whether it holds just the output that a job's state covers.
//
// The lead gives each commit of such a sink a [Mark], and keeps the latest in every checkpoint. The destination
// stores it in the transaction that makes the output visible. Nothing here does I/O.
package ledger

import (
	"context"
	"fmt"
	"slices"
)

// A Mark names one commit of a sink.
type Mark struct {
	// Line is the UID of the job that began this history. A job that restores another's state carries its line on.
	Line string `json:"line"`
	// Number counts the commits of the line. At 0 there has been none, and the fields below are empty.
	Number     uint64 `json:"number,omitempty"`
	JobUID     string `json:"jobUID,omitempty"`
	Checkpoint uint64 `json:"checkpoint,omitempty"`
}

// Next returns the mark of the commit that follows m.
func (m Mark) Next(jobUID string, checkpoint uint64) Mark {
	return Mark{Line: m.Line, Number: m.Number + 1, JobUID: jobUID, Checkpoint: checkpoint}
}

// Covers reports whether output that a job prepared for a checkpoint belongs to this commit. A job that goes back
// to an older checkpoint is also handed the tokens of later ones, which it must not commit.
func (m Mark) Covers(jobUID string, checkpoint uint64) bool {
	return jobUID == m.JobUID && checkpoint <= m.Checkpoint
}

func (m Mark) String() string {
	if m.Number == 0 {
		return "no output"
	}
	return fmt.Sprintf("the output up to checkpoint %d of job %s", m.Checkpoint, m.JobUID)
}

// Attempt says who is calling a [Keeper].
type Attempt struct {
	JobUID     string
	Number     uint64
	FormerUIDs []string
	// GoOn says that the user accepts destinations that do not match the restored state.
	GoOn bool
}

// Owns reports whether a UID is this job's, or that of an earlier owner of its folder.
func (a Attempt) Owns(uid string) bool { return uid == a.JobUID || slices.Contains(a.FormerUIDs, uid) }

// A Part is one sink's share of a call.
type Part struct {
	Step string
	Sink Keeper
	// Mark is what the destination holds once the Tokens, which come oldest first, have been committed.
	Mark   Mark
	Tokens [][]byte
	// Open has the tokens that writers had left open in a restored checkpoint. They are the commit after Mark,
	// which is OpenMark. That is zero if there were none.
	Open     [][]byte
	OpenMark Mark
}

// Follows reports whether the part's tokens are the next commit for a destination that holds a mark.
func (p Part) Follows(held Mark) bool {
	return len(p.Tokens) > 0 && held.Line == p.Mark.Line && held.Number+1 == p.Mark.Number
}

// Check refuses a destination that holds other output than the part's state covers.
// The mark held is of the part's line, or of another that this job has written.
func (p Part) Check(destination string, held Mark) error {
	isUnwritten := held.Line != p.Mark.Line && held.Number == 0
	if held == p.Mark || p.Follows(held) || isUnwritten {
		return nil
	}
	const goOn = "set spec.restore.acceptDestinations (--accept-destinations)"
	if held.Line == p.Mark.Line && held.Number < p.Mark.Number {
		return fmt.Errorf("%s is behind the job's state: it holds %v, and the state covers %v; "+
			"restore an older state, or, to go on without the rows between, %s", destination, held, p.Mark, goOn)
	}
	return fmt.Errorf("%s is ahead of the job's state: it holds %v, and the state covers %v; "+
		"restore the latest state, write to another table, or, to write those rows again, %s",
		destination, held, p.Mark, goOn)
}

// A Keeper is a sink that stores marks. The lead calls it in place of a stream.Committer, one call at a time.
type Keeper interface {
	// Group is equal for sinks that commit in one transaction. The first of them gets the parts of all. It does no I/O.
	Group() string
	// Vet refuses a restore before the job's folder is touched, and changes nothing. The attempt has no Number yet.
	Vet(ctx context.Context, attempt Attempt, parts []Part) error
	// Recover checks the destinations, commits the restored tokens unless that has been done, shuts out earlier
	// attempts, and discards what those left. It is called before any writer opens.
	Recover(ctx context.Context, attempt Attempt, parts []Part) error
	// Record commits the tokens of a checkpoint with their marks. It gets only the parts that have tokens.
	Record(ctx context.Context, attempt Attempt, parts []Part) error
}

// A Fault is an error of a [Keeper] that one of its parts is to blame for.
type Fault struct {
	Step string
	Err  error
}

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// Blame returns err as a [Fault] of the part, and nil for nil.
func (p Part) Blame(err error) error {
	if err == nil {
		return nil
	}
	return Fault{p.Step, err}
}
