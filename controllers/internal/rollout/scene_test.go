package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/control"
)

// scene is a job under a script. Revision "old" runs on pods a0, a1, ... and "new" on b0, b1, ...
type scene struct {
	ledger Ledger
	World
	plan Plan
}

// running returns a job that runs "old" on two pods and has checkpointed.
func running() *scene {
	revision := func(template string) Revision {
		return Revision{Template: template, MaxWorkers: 720, CheckpointTimeout: time.Minute, Durable: true}
	}
	restoring := revision("b")
	restoring.ReplacesState = true
	s := &scene{ledger: Ledger{Target: "old"}, World: World{
		Now: time.Unix(1e9, 0), Generation: 1, Workers: 2,
		Policy:    jobspec.Policy{Backoff: time.Second, MaxBackoff: time.Minute, AutoRollback: true, Timeout: 10 * time.Minute},
		Revisions: map[string]Revision{"old": revision("a"), "new": revision("b"), "retuned": revision("a"), "restoring": restoring},
	}}
	return s.add("a0", "a1").step().run().checkpoint().step()
}

func (s *scene) step() *scene {
	s.Now = s.Now.Add(time.Millisecond)
	s.plan = Decide(s.ledger, s.World)
	s.ledger = s.plan.Ledger
	if s.plan.Deploy {
		for i, name := range s.ledger.Attempt.Pods {
			status := &control.Status{Sequence: s.ledger.Attempt.Sequence, Phase: control.Starting, GuardsEarlier: true}
			if i == 0 {
				status.Lead = &control.LeadStatus{}
			}
			s.pod(name).Status = status
		}
	}
	return s
}

func (s *scene) after(wait time.Duration) *scene {
	s.Now = s.Now.Add(wait)
	return s
}

func (s *scene) pod(name string) *Pod {
	return &s.Pods[slices.IndexFunc(s.Pods, func(pod Pod) bool { return pod.Name == name })]
}

func (s *scene) with(name string, change func(*Pod)) *scene {
	change(s.pod(name))
	return s
}

// nodeOf puts each pod on the node with its number.
func nodeOf(pod string) string { return "n" + pod[1:] }

// add adds pods whose workers answer.
func (s *scene) add(names ...string) *scene {
	for _, name := range names {
		s.Pods = append(s.Pods, Pod{Name: name, Template: name[:1], Node: nodeOf(name), Live: true, Status: &control.Status{Phase: control.Idle}})
	}
	return s
}

// block adds pods that do not start.
func (s *scene) block(reason string, names ...string) *scene {
	for _, name := range names {
		s.Pods = append(s.Pods, Pod{Name: name, Template: name[:1], Down: true, Problem: Problem{Reason: reason}})
	}
	return s
}

func (s *scene) remove(names ...string) *scene {
	s.Pods = slices.DeleteFunc(s.Pods, func(pod Pod) bool { return slices.Contains(names, pod.Name) })
	return s
}

func (s *scene) edit(change func(*scene)) *scene {
	s.Generation++
	change(s)
	return s
}

func (s *scene) scale(workers int) *scene { return s.edit(func(s *scene) { s.Workers = workers }) }

func (s *scene) target(revision string) *scene {
	return s.edit(func(s *scene) { s.ledger.Target = revision })
}

func (s *scene) suspend(on bool) *scene { return s.edit(func(s *scene) { s.Suspend = on }) }

func (s *scene) lead(change func(*control.Status)) *scene {
	change(s.pod(s.ledger.Attempt.Pods[0]).Status)
	return s
}

func (s *scene) run() *scene {
	return s.lead(func(lead *control.Status) { lead.Phase, lead.Lead.RunningSince = control.Running, s.Now })
}

func (s *scene) checkpoint() *scene {
	return s.lead(func(lead *control.Status) { lead.Lead.LastCheckpoint = &control.CheckpointStats{ID: 1} })
}

func (s *scene) fail(reason control.Reason) *scene {
	return s.lead(func(lead *control.Status) {
		lead.Phase, lead.Failure = control.Failed, &control.Failure{Reason: reason}
	})
}

func (s *scene) held() *scene {
	return s.lead(func(lead *control.Status) {
		lead.Phase, lead.Lead.Hold, lead.Lead.HeldSince = control.Held, s.plan.Hold, s.Now
	})
}

func (s *scene) release() *scene {
	return s.lead(func(lead *control.Status) { lead.Lead.ReleasedHold = s.plan.Hold })
}

// prepared answers the plan's preparation, with a failure unless reason is empty.
func (s *scene) prepared(reason control.Reason) *scene {
	outcome := &control.Prepared{ID: s.plan.Prepare.ID}
	if reason != "" {
		outcome.Failure = &control.Failure{Reason: reason}
	}
	for _, name := range s.plan.Prepare.Pods {
		s.pod(name).Status.Prepared = outcome
	}
	return s
}

// holding takes a change whose pods answer up to the wish for a hold.
func (s *scene) holding() *scene { return s.step().prepared("").step() }

// failHolds fails a last checkpoint so many times, and stops before the decision on the last.
func (s *scene) failHolds(times int) *scene {
	for range times - 1 {
		s.release().step().after(moveRetry).step()
	}
	return s.release()
}

// upgraded deploys "new", which has yet to run.
func (s *scene) upgraded() *scene { return s.target("new").add("b0", "b1").holding().held().step() }

// summary spells out a plan.
func summary(plan Plan) string {
	if plan.Undecided {
		return "undecided"
	}
	var acts []string
	act := func(does bool, format string, args ...any) {
		if does {
			acts = append(acts, fmt.Sprintf(format, args...))
		}
	}
	act(plan.Deploy, "deploy %s %v", plan.Ledger.Attempt.Revision, plan.Ledger.Attempt.Pods)
	act(plan.RollBackFrom != "", "unless %s checkpointed", plan.RollBackFrom)
	act(len(plan.RollBackFromEarlier) > 0, "or %v", plan.RollBackFromEarlier)
	for _, revision := range slices.Sorted(maps.Keys(plan.Create)) {
		act(true, "create %d %s", plan.Create[revision], revision)
	}
	act(len(plan.Avoid) > 0, "avoid %v", plan.Avoid)
	act(len(plan.Delete) > 0, "delete %v", plan.Delete)
	act(plan.SaveFirst, "save")
	act(plan.Hold != "", "hold")
	act(plan.Prepare != nil && plan.Hold == "" && !plan.SaveFirst, "prepare")
	health := [...]string{"progressing", "ready", "troubled", "stalled"}[plan.Report.Health]
	return strings.Join(append(acts, fmt.Sprintf("%s/%s %s", plan.Report.Phase, plan.Report.Reason, health)), "; ")
}

// rules maps the name of each to the scene that it is about, and the plan that must follow.
type rules map[string]struct {
	given *scene
	want  string
}

func (r rules) check(t *testing.T) {
	for name, rule := range r {
		t.Run(name, func(t *testing.T) {
			if got := summary(rule.given.step().plan); got != rule.want {
				t.Errorf("\n got %s\nwant %s", got, rule.want)
			}
		})
	}
}
