package jobtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/standin"
)

const changeField = "_op"

var changes = map[string]row.Change{"+I": row.Insert, "-U": row.UpdateBefore, "+U": row.UpdateAfter, "-D": row.Delete}

// An outcome is what a case has shown.
type outcome struct {
	observations []observation
	// fault says that the job has failed and should not have, or the reverse.
	fault    error
	warnings []string
}

func (o outcome) faults(f *file) (all []string) {
	for _, seen := range o.observations {
		all = append(all, seen.faults(f)...)
	}
	if o.fault != nil {
		all = append(all, o.fault.Error())
	}
	return all
}

// A trial is one case while it runs.
type trial struct {
	*file
	*testCase
	outcome
	job      *standin.Job
	services *services
	// now is the job's clock, in Unix nanoseconds.
	now atomic.Int64
}

// jobFailed ends a trial, as a panic.
type jobFailed struct {
	at    *yaml.Node
	cause error
}

func (f *file) run(options Options) (outcomes []outcome, err error) {
	defer catch(&err)
	for _, c := range f.cases {
		t := &trial{file: f, testCase: c, services: &services{replies: c.replies}}
		if err := t.startJob(options); err != nil {
			return nil, err
		}
		t.judge(t.runSteps())
		outcomes = append(outcomes, t.outcome)
	}
	return outcomes, nil
}

func (t *trial) startJob(options Options) error {
	values := maps.Clone(t.testCase.variables)
	maps.Copy(values, options.Values)
	t.now.Store(t.start.UnixNano())
	env := pipeline.Env{SkipSecrets: true, Values: values, Now: func() time.Time { return time.Unix(0, t.now.Load()) }}
	job, _, err := pipeline.InspectWith(t.file.job, values)
	if err != nil {
		return t.inJob(err)
	}
	p, err := pipeline.PlanJob(&job.Spec, env.For(t.file.job))
	if err != nil {
		return t.inJob(err)
	}
	around := standin.Options{Clock: t.start, Services: t.services}
	if job.Spec.SQL != "" {
		around.Line = sql.PrintedLine
	}
	t.job, err = standin.Start(p, around)
	return t.inJob(err)
}

func (t *trial) inJob(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: the job %s cannot start:\n%w", t.place(t.node), t.file.job, err)
}

// runSteps returns the failure of the job, if it has one.
func (t *trial) runSteps() (failure *jobFailed) {
	defer t.job.Close()
	defer warning.Open(t.noteWarning).Close()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case jobFailed:
			failure = &cause
		default:
			panic(cause)
		}
	}()
	for _, step := range t.steps {
		t.step(step)
	}
	for _, in := range t.job.Inputs {
		t.check(t.node, in.End())
	}
	expectsNothing := t.observations == nil && t.fails.key == nil
	if t.expect.key != nil || expectsNothing {
		t.observe(t.expect)
	} else {
		t.check(t.node, t.job.Checkpoint())
	}
	return nil
}

func (t *trial) noteWarning(w warning.Warning) {
	// A case's clock stands still, so its rows may well be ahead of it.
	if w.Reason != "FutureEventTime" {
		t.warnings = append(t.warnings, "warning: "+w.Message)
	}
}

func (t *trial) judge(failure *jobFailed) {
	switch {
	case t.fails.key == nil && failure == nil:
	case t.fails.key == nil:
		t.fault = fmt.Errorf("%s: the job fails: %w", t.place(failure.at), failure.cause)
	case failure == nil:
		t.fault = fmt.Errorf("%s: the job should fail, but does not", t.place(t.fails.key))
	case !strings.Contains(failure.cause.Error(), t.text(t.fails.value, "a part of the job's error")):
		t.fault = fmt.Errorf("%s: the job fails with another error: %w", t.place(t.fails.key), failure.cause)
	}
}

// check stops the trial if the job has failed, and the file if the case is at fault.
func (t *trial) check(at *yaml.Node, err error) {
	if request := t.services.unanswered.Load(); request != nil {
		t.fail(at, "the job calls %s, for which the case has no reply; add one under `replies`", *request)
	}
	if _, inJob := errors.AsType[standin.Failure](err); inJob {
		panic(jobFailed{at, err})
	}
	if err != nil {
		t.fail(at, "%v", err)
	}
}

func (t *trial) step(step entry) {
	switch step.key.Value {
	case "input":
		t.feed(step.value)
	case "watermark":
		t.moveWatermarks(step.value)
	case "clock":
		const century = 100 * 365 * 24 * time.Hour
		by := t.duration(step.value)
		if by > century || time.Unix(0, t.now.Load()).Add(by).Year() > 2200 {
			t.fail(step.value, "the clock moves by at most 100 years at a time, and not past the year 2200")
		}
		t.now.Add(int64(by))
		t.check(step.key, t.job.AdvanceClock(by))
	case "end":
		for _, name := range t.items(step.value, "sources, as in [orders]") {
			t.check(name, t.input(name).End())
		}
	default:
		t.observe(step)
	}
}

func (t *trial) input(n *yaml.Node) *standin.Input {
	name := t.text(n, "a source's name")
	var names []string
	for _, in := range t.job.Inputs {
		names = append(names, in.Name)
		if in.Name == name {
			return in
		}
	}
	t.fail(n, "%s reads no source %q; %s", t.file.job, name, spelling.Hint(name, names))
	return nil
}

// feed goes by the order in the file, but that tables which are looked up come first.
func (t *trial) feed(n *yaml.Node) {
	sources := t.entries(n, "the rows of each source under its name, as in {orders: [{id: 1}]}")
	for _, lookedUp := range []bool{true, false} {
		for _, source := range sources {
			if in := t.input(source.key); in.LookedUp == lookedUp {
				t.push(in, t.items(source.value, "rows"))
			}
		}
	}
}

func (t *trial) push(in *standin.Input, rows []*yaml.Node) {
	for _, n := range rows {
		fields := t.entries(n, "a row, as in {id: 1}")
		t.checkSpelling(in, fields)
		record, change := t.value(n), row.Insert
		if op, isChange := record.Lookup(changeField); isChange {
			change, isChange = changes[op.Text()]
			if !isChange {
				t.fail(n, "%s is %q; use one of +I, -U, +U and -D", changeField, op.Text())
			}
		}
		t.check(n, in.Push(new(row.Builder).Without(record, []string{changeField}), change))
	}
}

// checkSpelling refuses a field that the source cannot have, and one that is nearly a field which the row lacks.
func (t *trial) checkSpelling(in *standin.Input, fields []entry) {
	lacking := slices.DeleteFunc(slices.Clone(in.Fields), func(name string) bool {
		return slices.ContainsFunc(fields, func(e entry) bool { return e.key.Value == name })
	})
	for _, e := range fields {
		name := e.key.Value
		switch meant := spelling.Nearest(name, lacking); {
		case name == changeField || slices.Contains(in.Fields, name):
		case in.Closed:
			t.fail(e.key, "%q stores no column %q; %s", in.Name, name, spelling.Hint(name, in.Fields))
		case meant != "":
			t.fail(e.key, "the job reads no field %q; did you mean %q? If not, add `%[2]s: null` to the row", name, meant)
		}
	}
}

// moveWatermarks takes one time for all sources, or one for each by its name.
func (t *trial) moveWatermarks(n *yaml.Node) {
	if t.resolved(n).Kind == yaml.MappingNode {
		for _, e := range t.entries(n, "a time for each source") {
			in := t.input(e.key)
			if !in.Timed {
				t.fail(e.key, "the job uses no event time of %q, so it has no watermark", in.Name)
			}
			t.check(e.key, in.AdvanceWatermark(t.time(e.value)))
		}
		return
	}
	to := t.time(n)
	for _, in := range t.job.Inputs {
		if in.Timed {
			t.check(n, in.AdvanceWatermark(to))
		}
	}
}
