package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/dashboard"
	"github.com/weirstream/weir/internal/printable"
)

const (
	none = "-"
	// latestShown bounds the savepoints and the Events of one job.
	latestShown = 10
)

// List writes a line for each job to out. That there is none it says on notes.
func (c *Cluster) List(ctx context.Context, out, notes io.Writer, format Format) error {
	list, err := c.jobs(ctx)
	switch {
	case err != nil:
		return err
	case format != "":
		return format.write(out, list)
	case len(list.Items) == 0:
		_, err = fmt.Fprintf(notes, "There is no StreamJob in %s.\n", c.where())
		return err
	}
	rows := table{{"NAMESPACE", "NAME", "PHASE", "READY", "PODS", "RESTARTS", "CHECKPOINT", "SIZE", "AGE", "MESSAGE"}}
	for i := range list.Items {
		job := &list.Items[i]
		s, checkpoint, stored := summarize(job), none, none
		if s.Checkpoint != nil {
			checkpoint, stored = ago(s.Checkpoint.Time), size(s.Checkpoint.SizeBytes)
		}
		ready := "False"
		if meta.IsStatusConditionTrue(job.Status.Conditions, v1alpha1.ConditionReady) {
			ready = "True"
		}
		rows.add(s.Namespace, s.Name, s.Phase, ready, strconv.Itoa(s.Size), strconv.Itoa(s.Restarts), checkpoint, stored, age(job.CreationTimestamp.Time), s.Message)
	}
	if c.namespace != "" {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	_, err = io.WriteString(out, rows.format(""))
	return err
}

// Describe writes all that is known of one job.
func (c *Cluster) Describe(ctx context.Context, out io.Writer, name string, format Format) error {
	if c.namespace == "" {
		return errors.New("a job's name is unique only within a namespace; give -n in place of -A")
	}
	job, err := c.job(ctx, c.namespace, name)
	switch {
	case err != nil:
		return err
	case format != "":
		return format.write(out, job)
	}
	r := c.reportOn(ctx, job)
	text := r.facts().format("")
	section := func(title string, rows table) {
		if len(rows) > 1 {
			text += "\n" + title + ":\n" + rows.format("  ")
		}
	}
	section("Conditions", r.conditionRows())
	section("Steps", r.stepRows())
	section("Savepoints", r.savepointRows())
	section("Events", r.eventRows())
	for _, gap := range r.gaps {
		text += fmt.Sprintf("\n%s: %s.\n", gap.Title, printable.Line(gap.Text))
	}
	_, err = io.WriteString(out, text)
	return err
}

func (r report) facts() table {
	s, status := summarize(r.job), r.job.Status
	rows := table{{"Name:", s.Name}, {"Namespace:", s.Namespace}, {"Phase:", s.Phase}, {"Message:", s.Message}}
	pods := strconv.Itoa(s.Size)
	if len(status.Workers) > 0 {
		pods += " (" + strings.Join(status.Workers, ", ") + ")"
	}
	rows.add("Pods:", pods)
	if scale := r.job.Spec.Autoscale; scale != nil && status.DesiredParallelism > 0 {
		rows.add("Autoscaler:", fmt.Sprintf("wants %d, between %d and %d", status.DesiredParallelism, max(scale.Min, 1), scale.Max))
	}
	rows.add("Restarts:", strconv.Itoa(s.Restarts))
	rows.add("Location:", cmp.Or(status.Location, none))
	if last := cmp.Or(r.figures.LastCheckpoint, s.Checkpoint); last != nil {
		rows.add("Last checkpoint:", fmt.Sprintf("%d, %s; %s, with %s uploaded, in %v",
			last.ID, ago(last.Time), size(last.SizeBytes), size(last.UploadedBytes), last.Duration.Round(time.Millisecond)))
	}
	if held := status.Watermark; held != nil {
		at := "none yet"
		if held.Time != nil {
			at = held.Time.UTC().Format(time.RFC3339)
		}
		rows.add("Watermark:", fmt.Sprintf("%s, held by split %s of %s", at, held.Split, held.Source))
	}
	if last := status.LastRescale; last != nil {
		rows.add("Last rescale:", fmt.Sprintf("from %d to %d, %s; paused for %d ms", last.From, last.To, ago(last.Time.Time), last.PauseMillis))
	}
	if last := status.LastFailure; last != nil {
		rows.add("Last failure:", fmt.Sprintf("%s, %s: %s", last.Reason, ago(last.Time.Time), last.Message))
	}
	return rows
}

func (r report) conditionRows() table {
	rows := table{{"TYPE", "STATUS", "REASON", "AGE", "MESSAGE"}}
	for _, each := range r.job.Status.Conditions {
		rows.add(each.Type, string(each.Status), each.Reason, age(each.LastTransitionTime.Time), each.Message)
	}
	return rows
}

func (r report) stepRows() table {
	rows := table{{"NAME", "KIND", "RECORDS", "LATE", "BAD", "BACKLOG", "STATE", "WATERMARK"}}
	for _, step := range dashboard.Totals(&r.figures) {
		backlog, watermark := none, none
		if step.Backlog != nil {
			backlog = humanize.Comma(*step.Backlog)
		}
		if step.LagBytes != nil {
			backlog = size(*step.LagBytes)
		}
		if !step.Watermark.IsZero() {
			watermark = step.Watermark.Format(time.RFC3339)
		}
		rows.add(step.Name, step.Kind, humanize.Comma(step.Records), humanize.Comma(step.Late), humanize.Comma(step.Bad), backlog, size(step.StateBytes), watermark)
	}
	return rows
}

func (r report) savepointRows() table {
	rows := table{{"NAME", "PHASE", "SIZE", "AGE", "LOCATION OR MESSAGE"}}
	for _, each := range r.savepoints[:min(len(r.savepoints), latestShown)] {
		rows.add(each.Name, each.Phase, size(each.SizeBytes), age(each.Created), each.Detail)
	}
	return rows
}

func (r report) eventRows() table {
	rows := table{{"AGE", "REASON", "MESSAGE"}}
	for _, each := range r.events[:min(len(r.events), latestShown)] {
		rows.add(age(each.Time), each.Reason, each.Message)
	}
	return rows
}

// age allows for a cluster whose clock is ahead.
func age(t time.Time) string { return duration.HumanDuration(max(time.Since(t), 0)) }

func ago(t time.Time) string { return age(t) + " ago" }

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
