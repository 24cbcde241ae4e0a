// Package faults lets tests stop a worker at an exact step of the protocol, and switch a safety
// rule off to show that they would notice. It does nothing unless built with the tag "faults".
package faults

// Point is a step of the protocol.
type Point string

// The points, in the order in which an attempt passes them.
const (
	AfterClaim      Point = "after-claim"
	AfterRestore    Point = "after-restore"
	AfterRecovery   Point = "after-sink-recovery"
	AtBarrier       Point = "at-barrier"
	AfterCut        Point = "after-cut"
	AfterUpload     Point = "after-upload"
	BeforeHead      Point = "before-head"
	AfterHead       Point = "after-head"
	AfterSinkCommit Point = "after-sink-commit"
	WhileHeld       Point = "while-held"
)

// Rule is a safety rule that a test build can break.
type Rule string

// The rules.
const (
	// CommitBeforeHead commits sinks before the head names the checkpoint.
	CommitBeforeHead Rule = "commit-before-head"
	// IgnoreFencing lets a displaced lead go on as if its head write had succeeded.
	IgnoreFencing Rule = "ignore-fencing"
	// DropInheritedOutput lets a job that starts from another's checkpoint leave the output that it covers.
	DropInheritedOutput Rule = "drop-inherited-output"
)

// The environment of a test build.
const (
	// EnvDir names a folder of traps. A file named after a point, holding "kill" or "stop", is
	// removed by the first process to reach that point, which then sends itself that signal.
	EnvDir = "WEIR_FAULT_DIR"
	// EnvBreak names a rule to break.
	EnvBreak = "WEIR_FAULT_BREAK"
)
