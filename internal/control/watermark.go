package control

import "github.com/weirstream/weir/internal/eventtime"

// WatermarkHolder is the split that keeps a job's watermark from moving on.
type WatermarkHolder struct {
	// Split is empty while the source waits for new ones.
	Source, Split string
	// Watermark is the source's, and [eventtime.None] before it has one.
	Watermark int64
}

// WatermarkHolder returns the split that holds the source which is furthest behind, if any does.
func (s *LeadStatus) WatermarkHolder() (holder WatermarkHolder, held bool) {
	for _, step := range s.Steps {
		watermark := eventtime.End
		for _, task := range step.Tasks {
			watermark = min(watermark, task.Watermark)
		}
		holds := step.WatermarkSplit != "" || step.AwaitsSplits
		if holds && (!held || watermark < holder.Watermark) {
			holder, held = WatermarkHolder{Source: step.Name, Split: step.WatermarkSplit, Watermark: watermark}, true
		}
	}
	return holder, held
}
