// Package rollout decides what a job's pods and workers should do next.
//
// [Decide] reads no clock and calls no one: all it knows is the [Ledger] that it returned last time
// and the [World] as seen now. Starting, recovering, rescaling and upgrading all end in the same act,
// a new [Attempt]. It never stops a running attempt until the pods of the next one answer, and never
// sends an older revision after a newer one without a guard against the newer one's checkpoints.
//
// Decide changes neither of its arguments, so it is safe for concurrent use.
package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
)

// Ledger is what the operator remembers of a job. It is kept in the job's status,
// so an operator of another release may read it: add fields, but never rename one.
type Ledger struct {
	// Generation is that of the spec last seen.
	Generation int64 `json:"generation,omitempty"`
	// Target is the revision that the spec asks for. The caller keeps it up to date.
	Target string `json:"target,omitempty"`
	// Good is the newest revision known to have completed a checkpoint.
	Good string `json:"good,omitempty"`
	// Trial is a revision after Good that may have been deployed. It must be
	// stored before that happens, or a rollback could miss its checkpoints.
	Trial      string    `json:"trial,omitempty"`
	TrialSince time.Time `json:"trialSince,omitzero"`
	// Earlier holds the trials that Trial replaced, oldest first. Any of them may have checkpointed unreported.
	Earlier []string `json:"earlier,omitempty"`
	// GoodGuardsEarlier means that Good's workers check a rollback against Earlier too, which an older release's do not.
	GoodGuardsEarlier bool `json:"goodGuardsEarlier,omitempty"`
	// Prior is the revision before Good, while Good has yet to last for upgrade.stableFor from GoodSince.
	Prior     string    `json:"prior,omitempty"`
	GoodSince time.Time `json:"goodSince,omitzero"`
	// Rejected is set while an earlier revision runs in place of a Target that failed.
	Rejected Rejection `json:"rejected,omitzero"`

	// Attempt is the latest deployment. It is zero before the first and while the job is suspended.
	Attempt Attempt `json:"attempt,omitzero"`
	// Sequence is the highest ever sent.
	Sequence uint64 `json:"sequence,omitempty"`
	Move     Move   `json:"move,omitzero"`

	// Failures counts failures in a row, and Faults those of them that the restart limit applies to.
	Failures int `json:"failures,omitempty"`
	Faults   int `json:"faults,omitempty"`
	// RetryAt is the earliest time at which the revision that failed is deployed again.
	RetryAt time.Time `json:"retryAt,omitzero"`
	Stall   Stall     `json:"stall,omitzero"`
	// SecretsChangedAt is when the first worker of the attempt said so.
	SecretsChangedAt time.Time `json:"secretsChangedAt,omitzero"`

	// Restored is what the latest attempt that ran started from.
	Restored *control.Restored `json:"restored,omitempty"`
	// RestoreGeneration is the highest restore generation that a checkpoint has settled.
	RestoreGeneration int64 `json:"restoreGeneration,omitempty"`
	// Unresumable is the latest revision that was tried without its Savepoint, and turned out to need it.
	Unresumable string `json:"unresumable,omitempty"`
}

// Goal is the revision that should run.
func (l *Ledger) Goal() string {
	switch {
	case l.Reverting():
		return l.Prior
	case l.Rejected.Exists():
		return l.Good
	default:
		return l.Target
	}
}

// Reverting reports whether Good has failed after its first checkpoint, so that Prior is to take over its state.
func (l *Ledger) Reverting() bool {
	return l.Prior != "" && l.Rejected.Exists() && l.Rejected.Revision == l.Good
}

// Needed lists the revisions that the ledger names.
func (l *Ledger) Needed() []string {
	ids := append([]string{l.Target, l.Good, l.Prior, l.Trial, l.Attempt.Revision}, l.Earlier...)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// Forget removes every mention of a revision that is lost, or that a backup has brought from another job.
func (l *Ledger) Forget(revision string) {
	for _, id := range []*string{&l.Target, &l.Good, &l.Prior, &l.Trial} {
		if *id == revision {
			*id = ""
		}
	}
	l.Earlier = without(l.Earlier, revision)
	if last := len(l.Earlier) - 1; l.Trial == "" && last >= 0 {
		l.Trial, l.Earlier = l.Earlier[last], l.Earlier[:last]
	}
	if l.Attempt.Revision == revision {
		l.Attempt = Attempt{}
	}
	l.Target = cmp.Or(l.Target, l.Attempt.Revision, l.Good)
}

// without leaves revisions as it is, since ledgers share it.
func without(revisions []string, revision string) []string {
	return slices.DeleteFunc(slices.Clone(revisions), func(id string) bool { return id == revision })
}

func (l *Ledger) endTrials() { l.Trial, l.TrialSince, l.Earlier = "", time.Time{}, nil }

// Problem is a reason, fit for a condition, and one sentence for the user. The zero value is none.
type Problem struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Exists reports whether there is a problem.
func (p Problem) Exists() bool { return p.Reason != "" }

// and adds a sentence to the message.
func (p Problem) and(sentence string) Problem {
	return Problem{p.Reason, strings.TrimSuffix(p.Message, ".") + ". " + sentence}
}

// Clip shortens a message to fit an Event, which takes 1,024 bytes.
func Clip(message string) string {
	const most = 1000
	if len(message) <= most {
		return message
	}
	return strings.ToValidUTF8(message[:most], "") + "…"
}

// Attempt is one deployment of a revision on a list of pods.
type Attempt struct {
	Sequence uint64 `json:"sequence"`
	Revision string `json:"revision"`
	// Pods are in worker order.
	Pods []string `json:"pods"`
	// Purpose is the job's phase until the attempt runs.
	Purpose v1alpha1.JobPhase `json:"purpose"`
	// After is the failure that this attempt recovers from.
	After Problem `json:"after,omitzero"`
	// From is the number of pods of the attempt before, and PausedAt when that one stopped reading.
	From     int       `json:"from,omitempty"`
	PausedAt time.Time `json:"pausedAt,omitzero"`

	RanAt        time.Time `json:"ranAt,omitzero"`
	Checkpointed bool      `json:"checkpointed,omitempty"`
	FinishedAt   time.Time `json:"finishedAt,omitzero"`
	// DoubtedAt is when a worker first said that it had lost a peer.
	DoubtedAt time.Time `json:"doubtedAt,omitzero"`
	Ended     Problem   `json:"ended,omitzero"`
}

// Alive reports whether the attempt exists and has neither failed nor finished.
func (a Attempt) Alive() bool { return a.Sequence != 0 && !a.Ended.Exists() && a.FinishedAt.IsZero() }

// Running reports whether the attempt is alive and all its workers have restored.
func (a Attempt) Running() bool { return a.Alive() && !a.RanAt.IsZero() }

// Move is a change in progress. With no workers it is a suspension.
type Move struct {
	Revision string    `json:"revision,omitempty"`
	Workers  int       `json:"workers,omitempty"`
	Since    time.Time `json:"since"`
	// Preparations and Holds count those that failed, Problem is why the last did, and RetryAt is when to go on.
	Preparations int       `json:"preparations,omitempty"`
	Holds        int       `json:"holds,omitempty"`
	Problem      Problem   `json:"problem,omitzero"`
	RetryAt      time.Time `json:"retryAt,omitzero"`
	// HoldSince is when the current hold was first wished for. It also names that hold.
	HoldSince time.Time `json:"holdSince,omitzero"`
	// ClearedAt is when the pods of other versions had gone, under the strategy Recreate.
	ClearedAt time.Time `json:"clearedAt,omitzero"`
}

// Rejection says why a revision is not run.
type Rejection struct {
	Problem
	Revision string `json:"revision"`
	// RolledBack means that it was deployed, rather than refused beforehand.
	RolledBack bool `json:"rolledBack,omitempty"`
}

// Stall keeps a revision down until the spec is edited.
type Stall struct {
	Problem
	Revision string `json:"revision"`
	// Retry means that the cause may lie outside the spec, so the revision is still tried now and then.
	Retry bool `json:"retry,omitempty"`
}
