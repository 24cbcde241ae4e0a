package lead

import (
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
)

// substance is the part of the status whose changes the operator should hear of at once.
type substance struct {
	phase                              control.Phase
	hold, released                     string
	completed, failed                  int
	savepointsDone, savepointsTroubled int
}

func (l *Lead) substance() substance {
	s := substance{
		phase: l.phase, hold: l.status.Hold, released: l.status.ReleasedHold,
		completed: l.status.Checkpoints, failed: l.status.FailedCheckpoints,
	}
	for _, each := range l.savepoints {
		if each.status.Done {
			s.savepointsDone++
		} else if each.status.Error != "" {
			s.savepointsTroubled++
		}
	}
	return s
}

// Status returns the attempt, the phase and the state of the job. It may be called from any goroutine.
func (l *Lead) Status() control.Status {
	status := *l.latest.Load()
	if trouble := l.storage.trouble(); trouble != "" { // also while the lead's goroutine waits for its claim
		status.Lead = new(*status.Lead)
		status.Lead.StorageError = trouble
	}
	return status
}

func (l *Lead) publish() {
	status := l.status
	status.SampledAt, status.Steps = time.Now(), l.stepStats()
	for id, s := range l.savepoints {
		if status.Savepoints == nil {
			status.Savepoints = map[string]control.SavepointStatus{}
		}
		progress := s.status
		progress.CopiedBytes = s.copied.Load()
		status.Savepoints[id] = progress
	}
	l.latest.Store(&control.Status{Attempt: l.attempt.Number, Phase: l.phase, Lead: &status})
}

func (l *Lead) stepStats() []control.StepStats {
	var steps []control.StepStats
	for stageIndex, stage := range l.Stages {
		for i, node := range stage.Nodes {
			stats := control.StepStats{Name: node.Name, Kind: node.Kind(), Stage: stageIndex}
			for _, input := range node.Inputs {
				stats.Inputs, stats.Carries = append(stats.Inputs, input.From.Name), append(stats.Carries, input.Carries())
			}
			for _, report := range l.tasks[stageIndex] {
				if i < len(report.Steps) {
					stats.Tasks = append(stats.Tasks, report.Steps[i])
				} else {
					stats.Tasks = append(stats.Tasks, control.TaskStats{Watermark: eventtime.None})
				}
			}
			for _, s := range l.sources {
				if s.node == node {
					s.describe(&stats)
				}
			}
			steps = append(steps, stats)
		}
	}
	return steps
}
