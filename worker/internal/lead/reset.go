package lead

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/jobconfig"
)

// resetMark tells one request to reset watermarks from another, and is empty if the job makes none.
// Checkpoints carry it, so that the setting can stay in a spec without applying at every restart.
func resetMark(job jobconfig.Config) string {
	if !job.Restore.ResetWatermarks {
		return ""
	}
	return fmt.Sprintf("%s/%d", job.UID, job.Restore.Generation)
}

// resetsWatermarks reports whether a job that starts from stored must forget its watermarks.
func resetsWatermarks(job jobconfig.Config, stored *checkpoint.Manifest) bool {
	if stored == nil || stored.Finished {
		return false
	}
	done := slices.ContainsFunc(stored.Steps, func(step checkpoint.Step) bool {
		return step.Source != nil && step.Source.ResetMark == resetMark(job)
	})
	return job.Restore.ResetWatermarksNow || job.Restore.ResetWatermarks && !done
}

// withoutWatermarks returns a copy of m in which no source and no step has seen an event time.
func withoutWatermarks(m *checkpoint.Manifest) *checkpoint.Manifest {
	reset := *m
	reset.Steps = slices.Clone(m.Steps)
	for i := range reset.Steps {
		step := &reset.Steps[i]
		step.Parts = slices.Clone(step.Parts)
		for j := range step.Parts {
			step.Parts[j].Watermark = eventtime.None
		}
		if step.Source == nil {
			continue
		}
		step.Source = step.Source.Inlined()
		step.Source.Floor, step.Source.Forgotten = eventtime.None, nil
		for j := range step.Source.Splits {
			split := &step.Source.Splits[j]
			split.Latest, split.Watermark = eventtime.None, eventtime.None
		}
	}
	return &reset
}
