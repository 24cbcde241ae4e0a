package dashboard

import (
	"reflect"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// sample is taken at a second after noon, of an attempt that has run for some seconds. Its source reads
// 100 and 300 records a second in two tasks, and waits for a sink whose second task never rests.
func sample(at, ran int64) *control.LeadStatus {
	now, elapsed := noon.Add(time.Duration(at)*time.Second), time.Duration(ran)*time.Second
	return &control.LeadStatus{SampledAt: now, Steps: []control.StepStats{
		{Name: "in", Kind: "Source", Backlog: 70, Progress: -1, Tasks: []control.TaskStats{
			{Records: 100 * ran, Busy: elapsed / 10, Blocked: elapsed / 2, Watermark: eventtime.None},
			{Records: 300 * ran, Busy: elapsed / 5, Blocked: elapsed / 4, Watermark: now.UnixNano()},
		}},
		{Name: "out", Kind: "Sink", Inputs: []string{"in"}, Stage: 1, Tasks: []control.TaskStats{
			{Records: 10 * ran, Busy: elapsed / 4, StateBytes: 5, Watermark: eventtime.End},
			{Records: 30 * ran, Busy: elapsed * 11 / 10, StateBytes: 7, Watermark: now.Add(-time.Minute).UnixNano()},
		}},
	}}
}

func after(samples ...*control.LeadStatus) (job Job) {
	var history History
	for _, each := range samples {
		history.Add(each)
	}
	history.Fill(&job, samples[len(samples)-1], true, []string{"a", "b"}, 7)
	return job
}

func TestCountersBecomeRatesAndShares(t *testing.T) {
	job := after(sample(0, 10), sample(2, 12))
	want := Job{
		Steps: []Step{
			{Name: "in", Kind: "Source", Records: 4800, Backlog: new(int64(70)), Load: &Load{Rate: 400, Busy: 0.2, Own: 0.2, Blocked: 0.5}},
			{
				Name: "out", Kind: "Sink", Inputs: []Input{{From: "in"}}, Stage: 1, Records: 480, StateBytes: 12,
				Watermark: noon.Add(-58 * time.Second), Load: &Load{Rate: 40, Busy: 1, Own: 1}, Slow: true,
			},
		},
		Workers: []Worker{
			{Name: "a", KeyGroups: keygroup.Range{End: 4}, StateBytes: 5, Busy: new(0.25)},
			{Name: "b", KeyGroups: keygroup.Range{Start: 4, End: 7}, StateBytes: 7, Busy: new(1.0)},
		},
		Points: []Point{{
			Time: noon.Add(2 * time.Second), Read: 400, Written: 40, StateBytes: 12, Backlog: new(int64(70)), Delay: new(60.0), AfterGap: true,
		}},
	}
	if !reflect.DeepEqual(job, want) {
		t.Errorf("got  %+v\nwant %+v", job, want)
	}
}

func TestNoRateSpansABreak(t *testing.T) {
	rescaled := sample(4, 14)
	rescaled.Steps[1].Tasks = rescaled.Steps[1].Tasks[:1]
	for name, next := range map[string]*control.LeadStatus{
		"a restart":             sample(4, 1),
		"a rescale":             rescaled,
		"nobody looked":         sample(200, 210),
		"a clock set back":      sample(-30, 14),
		"a job without workers": {},
	} {
		job := after(sample(0, 10), sample(2, 12), next)
		if len(job.Points) != 1 || job.Workers[0].Busy != nil || len(job.Steps) > 0 && job.Steps[0].Load != nil {
			t.Errorf("%s: got %+v, want the one earlier point and no load", name, job)
		}
	}
	points := after(sample(0, 10), sample(2, 12), sample(4, 1), sample(6, 3), sample(8, 5)).Points
	if len(points) != 3 || points[1].Read != 400 || !points[1].AfterGap || points[2].AfterGap {
		t.Errorf("got %+v, want the plot to go on after one gap", points)
	}
}

func TestRatesForgetAndPlotsAreBounded(t *testing.T) {
	var samples []*control.LeadStatus
	for at := range int64(2000) {
		each := sample(at, min(at, 1990)) // it stands still at the end
		each.LastCheckpoint = &control.CheckpointStats{ID: uint64(at / 10), Time: noon.Add(time.Duration(at/10*10) * time.Second)}
		samples = append(samples, each, each) // as when two pages ask
	}
	job := after(samples...)
	if len(job.Points) != 901 || len(job.Checkpoints) != 90 || job.Steps[0].Load.Rate != 0 || job.Checkpoint.ID != 199 {
		t.Errorf("got %d points, %d checkpoints, %+v and %+v", len(job.Points), len(job.Checkpoints), job.Steps[0].Load, job.Checkpoint)
	}
}

func TestHelpersFoldIntoTheirStep(t *testing.T) {
	step := func(name string, bad int64, inputs ...string) Step {
		return Step{Name: name, Kind: "Step", Bad: bad, Inputs: inputsOf(control.StepStats{Inputs: inputs})}
	}
	got := fold([]Step{
		step("a", 0), step("b", 0),
		step("join.input", 1, "a"), step("join.with", 2, "b"), step("join", 4, "join.input", "join.with"),
		step("join.output", 8, "join"), step("join.errors", 0, "join.input", "join.output"),
		step("join.mine", 0, "join.output", "join.errors"), step("lone.input", 0, "join.mine"),
	})
	want := []Step{step("a", 0), step("b", 0), step("join", 15, "a", "b"), step("join.mine", 0, "join"), step("lone.input", 0, "join.mine")}
	want[3].Inputs = append(want[3].Inputs, Input{From: "join", Carries: "bad"})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
