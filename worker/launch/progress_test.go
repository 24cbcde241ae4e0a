package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/testenv"
)

// told returns what a run that goes through the statuses prints.
func told(t *testing.T, statuses ...control.LeadStatus) string {
	out := testenv.Must(os.Create(filepath.Join(t.TempDir(), "out")))(t)
	defer out.Close()
	p := newProgress(out, true)
	for _, status := range statuses {
		p.observe(control.Status{Phase: control.Running, Lead: &status})
	}
	return string(testenv.Must(os.ReadFile(out.Name()))(t))
}

func TestProgressNamesTheSplitThatHoldsTheWatermark(t *testing.T) {
	began := time.Unix(1e9, 0)
	source := func(name, split string, at time.Time) control.StepStats {
		tasks := []control.TaskStats{{Watermark: eventtime.End}, {Watermark: eventtime.FromTime(at)}}
		return control.StepStats{Name: name, Kind: "Source", WatermarkSplit: split, Tasks: tasks}
	}
	got := told(t, control.LeadStatus{RunningSince: began, SampledAt: began.Add(time.Minute), Steps: []control.StepStats{
		source("clicks", "clicks/0", began), source("views", "vues/é\x1b", began.Add(-time.Hour)), source("table", "", time.Unix(0, 0)),
	}})
	if want := `watermark held by views "vues/\u00e9\x1b"`; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func TestProgressNamesASourceThatHoldsTheWatermarkWithoutASplit(t *testing.T) {
	began := time.Unix(1e9, 0)
	got := told(t, control.LeadStatus{RunningSince: began, SampledAt: began.Add(time.Minute), Steps: []control.StepStats{
		{Name: "busy", Kind: "Source", WatermarkSplit: "0", Tasks: []control.TaskStats{{Watermark: 2}}},
		{Name: "quiet", Kind: "Source", AwaitsSplits: true, Tasks: []control.TaskStats{{Watermark: 1}}},
	}})
	if want := "watermark held by quiet, which waits for input"; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func TestProgressSaysOnceThatStorageIsAwayEvenBeforeTheJobRuns(t *testing.T) {
	away := control.LeadStatus{StorageError: "storage is away: s3://b does not answer"}
	want := "Warning: storage is away: s3://b does not answer\nStorage answers again.\n"
	if got := told(t, control.LeadStatus{}, away, away, control.LeadStatus{}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
