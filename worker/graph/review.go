package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/statebackend"
)

// Outcome is what a restore does with the state of one step.
type Outcome string

// The outcomes.
const (
	Kept    Outcome = "kept"
	New     Outcome = "new"
	Left    Outcome = "dropped"
	Refused Outcome = "refused"
)

// Verdict says what becomes of the state of a source, step or sink.
type Verdict struct {
	Step    string
	Outcome Outcome
	// Notes holds sentences about what starts empty in a step with a layout, or is lost with a sink.
	Notes []string

	// refusal goes on from "checkpoint 7", and ends with the way out. cause is the same in short.
	refusal, cause string
	restorable     checkpoint.Step
	droppable      bool
}

// String gives the verdict as one line of a list.
func (v Verdict) String() string {
	line := fmt.Sprintf("%-8s %s", v.Outcome, v.Step)
	switch {
	case v.Outcome == Refused:
		return line + ": " + v.cause
	case v.Outcome == Kept && len(v.Notes) > 0:
		return line + ": " + strings.Join(v.Notes, " ")
	}
	return line
}

// Review judges each stored step, and then each step of the job that has state but none stored.
//
// A step in DropState loses its state when that state does not fit, and when a restore is being
// applied. So the setting can stay in a spec without wiping the step at every restart.
func (g *Graph) Review(job jobconfig.Config, stored *checkpoint.Manifest, applying bool) []Verdict {
	if stored == nil {
		return nil
	}
	var verdicts []Verdict
	for _, step := range stored.Steps {
		if !holdsState(step) {
			continue
		}
		verdict := g.judge(step)
		verdict.droppable = isNamed(step, job.Restore.DropState)
		if verdict.droppable && (applying || verdict.Outcome == Refused) {
			verdict = Verdict{Step: step.Name, Outcome: Left}
		}
		if verdict.Outcome != Kept && hasUnsettledOutput(step) {
			verdict.Notes = []string{fmt.Sprintf(unsettledOutput, step.Name)}
			verdict.refusal += ". " + verdict.Notes[0]
		}
		verdicts = append(verdicts, verdict)
	}
	for _, node := range g.Nodes {
		if node.keepsState() && verdictOn(verdicts, node.Name) == nil {
			verdict := Verdict{Step: node.Name, Outcome: New}
			if node.Layout != nil {
				verdict.Notes = []string{fmt.Sprintf("Step %q is new, and starts empty.", node.Name)}
			}
			verdicts = append(verdicts, verdict)
		}
	}
	g.reviewChanges(verdicts)
	return verdicts
}

const unsettledOutput = "Sink %q has output that is not yet committed. Dropping its state loses those rows, " +
	"unless the old job commits them. To keep them, first run the job with that sink as it was, and stop it cleanly."

func hasUnsettledOutput(step checkpoint.Step) bool {
	return step.Sink != nil && len(step.Sink.Ready)+len(step.Sink.Open) > 0
}

// Announce warns of whatever starts empty or is left behind although the job resumes.
func Announce(verdicts []Verdict) {
	for _, verdict := range verdicts {
		if len(verdict.Notes) > 0 {
			notes := strings.Join(verdict.Notes, " ")
			reason := "StartsEmpty"
			if verdict.Outcome == Left {
				reason = "OutputLeft"
			}
			warning.Once(reason, notes, "%s", notes)
		}
	}
}

// isNamed lets a name also stand for the parts of a step with a layout, which are named after it and a dot.
func isNamed(step checkpoint.Step, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return step.Name == name || step.Layout != nil && strings.HasPrefix(step.Name, name+".")
	})
}

func holdsState(step checkpoint.Step) bool {
	return step.Source != nil || step.Sink != nil || len(step.Parts) > 0
}

func (n *Node) keepsState() bool { return n.Stateful() || n.Source != nil || n.commits() }

func (n *Node) commits() bool { return n.Sink != nil && (n.Sink.Commit != nil || n.Sink.Keeper != nil) }

func verdictOn(verdicts []Verdict, step string) *Verdict {
	if at := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Step == step }); at >= 0 {
		return &verdicts[at]
	}
	return nil
}

func (g *Graph) judge(step checkpoint.Step) Verdict {
	const wayOut = "or name it in spec.restore.dropState (--drop-state)"
	refuse := func(cause, format string, args ...any) Verdict {
		return Verdict{Step: step.Name, Outcome: Refused, cause: cause, refusal: fmt.Sprintf(format, args...)}
	}
	at := slices.IndexFunc(g.Nodes, func(n *Node) bool { return n.Name == step.Name })
	if at < 0 {
		return refuse("this job lacks it",
			"holds state for step %q, which this job lacks; put the step back %s", step.Name, wayOut)
	}
	node := g.Nodes[at]
	lostSource := step.Source != nil && node.Source == nil
	lostCommits := step.Sink != nil && !node.commits()
	if lostSource || lostCommits {
		return refuse("it was another kind of source or sink",
			"holds state for %q as another kind of source or sink than this job has; undo the change %s",
			step.Name, wayOut)
	}
	notes, misfit := node.takeOver(&step.StepInfo)
	if misfit != nil {
		return refuse(errors.Unwrap(misfit).Error(), "does not fit this job: %v (--drop-state)", misfit)
	}
	return Verdict{Step: step.Name, Outcome: Kept, Notes: notes, restorable: step}
}

// takeOver gives a stored step the layout that it has from now on, or returns a [statebackend.Misfit].
func (n *Node) takeOver(stored *checkpoint.StepInfo) (notes []string, err error) {
	if n.Inherit != nil {
		stored.Layout, notes, err = n.Inherit(*stored)
		if err != nil {
			return nil, statebackend.Misfit(n.Name, err)
		}
		stored.Fingerprint = n.Fingerprint
	}
	return notes, statebackend.CheckCompatible(*stored, n.StepInfo)
}
