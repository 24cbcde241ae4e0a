package launch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/internal/statusline"
	"github.com/weirstream/weir/internal/warning"
)

const (
	// plainEvery spaces out progress where it cannot be redrawn, as in a log file.
	plainEvery = 10 * time.Second
	liveEvery  = 300 * time.Millisecond
	barWidth   = 12
	splitWidth = 40
)

// progress tells a person how a local run is going.
type progress struct {
	out  *os.File
	kept bool

	began, lastShown time.Time
	lastRead         int64
	// trouble and outage are the last said of checkpoints and of storage.
	trouble, outage string
}

func newProgress(out *os.File, kept bool) *progress { return &progress{out: out, kept: kept} }

func (p *progress) say(format string, args ...any) {
	_, _ = fmt.Fprintln(statusline.Writer{File: p.out}, printable.Text(fmt.Sprintf(format, args...)))
}

// sayWarning is for quiet runs too.
func sayWarning(w warning.Warning) { newProgress(os.Stderr, false).say("Warning: %s", w.Message) }

func (p *progress) clear() { _, _ = statusline.Writer{File: p.out}.Write(nil) }

func (p *progress) observe(status control.Status) {
	job := status.Lead
	if job == nil {
		return
	}
	p.sayChange(&p.outage, job.StorageError, "Storage answers again.")
	if job.RunningSince.IsZero() {
		return
	}
	if p.began.IsZero() {
		p.began, p.lastShown = job.RunningSince, job.RunningSince
		switch {
		case job.Restored.URL != "":
			p.say("Restored checkpoint %d from %s.", job.Restored.Checkpoint, job.Restored.URL)
		case job.Restored.Checkpoint != 0:
			p.say("Restored checkpoint %d; resuming.", job.Restored.Checkpoint)
		}
		if job.Restored.Dropped != "" {
			p.say("Dropped the state of %s.", job.Restored.Dropped)
		}
	}
	p.sayChange(&p.trouble, job.CheckpointError, "Checkpoints succeed again.")

	width, _, err := term.GetSize(int(p.out.Fd()))
	live, since := err == nil && width > 0, job.SampledAt.Sub(p.lastShown)
	tooSoon := since < liveEvery || !live && since < plainEvery
	if status.Phase != control.Running || tooSoon {
		return
	}
	figures := total(job)
	line := p.line(job, figures, float64(figures.Read-p.lastRead)/since.Seconds())
	p.lastShown, p.lastRead = job.SampledAt, figures.Read
	if live {
		statusline.Show(line[:min(len(line), width-1)])
	} else {
		p.say("%s", line)
	}
}

// sayChange warns of a trouble that differs from the last one said, or says that it is over.
func (p *progress) sayChange(said *string, trouble, over string) {
	switch trouble {
	case *said:
	case "":
		p.say("%s", over)
	default:
		p.say("Warning: %s", trouble)
	}
	*said = trouble
}

// line holds ASCII only, so that its length is its width.
func (p *progress) line(job *control.LeadStatus, f figures, rate float64) string {
	var parts []string
	if f.progress >= 0 {
		filled := int(f.progress * barWidth)
		bar := strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled)
		parts = append(parts, fmt.Sprintf("[%s] %.0f%%", bar, 100*f.progress))
	}
	parts = append(parts, fmt.Sprintf("%s read, %s/s", humanize.Comma(f.Read), humanize.Comma(int64(rate))))
	if f.watermark != eventtime.None && f.watermark != eventtime.End {
		parts = append(parts, "watermark "+eventtime.ToTime(f.watermark).Format(time.RFC3339))
	}
	if f.stateBytes > 0 {
		parts = append(parts, "state "+humanize.IBytes(uint64(f.stateBytes)))
	}
	for _, step := range job.Steps {
		if step.LagBytes != nil {
			parts = append(parts, "lag "+humanize.IBytes(uint64(*step.LagBytes)))
		}
	}
	if last := job.LastCheckpoint; last != nil && p.kept {
		parts = append(parts, fmt.Sprintf("checkpoint %d", last.ID))
	}
	if job.StorageError != "" {
		parts = slices.Insert(parts, 0, "storage is away")
	}
	switch holder, held := job.WatermarkHolder(); {
	case held && holder.Split == "":
		parts = append(parts, fmt.Sprintf("watermark held by %s, which waits for input", holder.Source))
	case held:
		parts = append(parts, fmt.Sprintf("watermark held by %s %+q", holder.Source, ending(holder.Split)))
	}
	return strings.Join(parts, " | ")
}

// ending shortens a split's name, of which the end tells most.
func ending(split string) string {
	if letters := []rune(split); len(letters) > splitWidth {
		return "..." + string(letters[len(letters)-splitWidth:])
	}
	return split
}

func (p *progress) summarize(status control.Status) {
	job := status.Lead
	switch {
	case job != nil && job.Restored.Finished:
		p.say("The job had already finished at checkpoint %d, so nothing was written; --fresh starts over, and leaves the old output in place.", job.Restored.Checkpoint)
		return
	case job == nil || job.LastCheckpoint == nil:
		p.say("Stopped before the job began.")
		return
	}
	f := total(job)
	counts := fmt.Sprintf("after %v: %s records read, %s written, %s late, %s bad",
		job.LastCheckpoint.Time.Sub(job.RunningSince).Round(10*time.Millisecond),
		humanize.Comma(f.Read), humanize.Comma(f.Written), humanize.Comma(f.Late), humanize.Comma(f.Bad))
	switch {
	case status.Phase == control.Finished:
		p.say("Finished %s.", counts)
	case p.kept:
		p.say("Stopped at checkpoint %d %s. Run again with the same --storage to resume.", job.LastCheckpoint.ID, counts)
	default:
		p.say("Stopped %s. Nothing was kept; --storage keeps checkpoints.", counts)
	}
}

// figures sums up a job's steps.
type figures struct {
	control.RecordCounts
	stateBytes, watermark int64
	// progress is that of the source that is furthest from its end, and negative if one has no end.
	progress float64
}

func total(job *control.LeadStatus) figures {
	f := figures{RecordCounts: job.Records(), watermark: eventtime.End, progress: 1}
	for _, step := range job.Steps {
		for _, task := range step.Tasks {
			f.stateBytes += task.StateBytes
			switch step.Kind {
			case "Source":
				f.progress = min(f.progress, step.Progress)
			case "Sink":
				f.watermark = min(f.watermark, task.Watermark)
			}
		}
	}
	return f
}
