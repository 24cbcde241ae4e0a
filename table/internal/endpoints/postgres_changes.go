package endpoints

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

func checkCaptured(input *plan.PostgresChanges) error {
	return errors.Join(input.Config.Validate(), pg.CheckName(input.Table))
}

// logOf returns the source of all the plan's tables in one database. Their settings add up to its own.
func (all *Sources) logOf(database pg.Database) *capture.Log {
	if log := all.logs[database.String()]; log != nil {
		return log
	}
	config := pglog.Config{Database: database}
	var times []*plan.EventTime
	var rateLimit float64
	for _, n := range all.plan.Nodes {
		source, isSource := n.Op.(*plan.Source)
		if !isSource {
			continue
		}
		input, isCaptured := source.Connector.(*plan.PostgresChanges)
		if !isCaptured || input.Config.Database.String() != database.String() {
			continue
		}
		config.Slots = append(config.Slots, input.Config.Slots...)
		config.Publication = cmp.Or(config.Publication, input.Config.Publication)
		config.Resnapshot = config.Resnapshot || input.Config.Resnapshot
		rateLimit = leastLimit(rateLimit, source.RateLimit)
		if source.Time != nil {
			times = append(times, source.Time)
		}
	}
	name := "postgres.log"
	if len(all.logs) > 0 {
		name += fmt.Sprint("-", len(all.logs)+1)
	}
	log := capture.Open(all.job, name, config, len(times) > 0, append(sharedClock(times), stream.RateLimit(rateLimit))...)
	all.logs[database.String()] = log
	return log
}

// leastLimit takes zero for no limit.
func leastLimit(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// sharedClock returns the options of a watermark that is as patient as the most patient of the tables.
func sharedClock(times []*plan.EventTime) (options []stream.ReadOption) {
	var longest plan.EventTime
	for _, t := range times {
		if t.MaxDelay != nil && (longest.MaxDelay == nil || *t.MaxDelay > *longest.MaxDelay) {
			longest.MaxDelay = t.MaxDelay
		}
		longest.IdleTimeout = max(longest.IdleTimeout, t.IdleTimeout)
	}
	if longest.MaxDelay != nil {
		options = append(options, stream.MaxDelay(*longest.MaxDelay))
	}
	return append(options, stream.IdleTimeout(longest.IdleTimeout))
}

func (all *Sources) buildCaptured(w operator.Wiring, s *source, input *plan.PostgresChanges) operator.Outputs {
	c := captured{s, input}
	table := capture.Table[row.Row]{
		Table:      pglog.Table{Name: input.Table, Step: w.Name + ".table", Key: s.Table.Key},
		NewDecoder: c.newDecoder, Check: c.check,
	}
	if input.DeclaredOnly {
		table.Columns = slices.Sorted(slices.Values(c.declaredColumns()))
	}
	if s.Time != nil {
		table.Time = func(r row.Row) int64 { return r.Time }
	}
	declared := layout.List{Name: "column", Role: layout.Results}
	for _, field := range s.Declared {
		declared.Meanings = append(declared.Meanings, field.Name+typeFollows+field.Type.String())
	}
	stored := &layout.Step{Name: table.Step, Kind: "captured table", Lists: []layout.List{declared}}
	options := []stream.StepOption{stored.Option(), keepsTypes(declared)}
	if w.Advice != nil { // so bad rows cannot be read
		options = append(options, jobgraph.StepOption[stream.StepOption](func(n *graph.Node) {
			n.Advice = "declare the column with a type that takes the value"
		}))
	}
	rows := capture.Read(all.logOf(input.Config.Database), w.Name, table, c.emit, options...)
	return operator.Outputs{Main: rows, Bad: operator.BadOf(rows)}
}

const typeFollows = " as "

// keepsTypes refuses another type for a declared column. Rows are stored as text, so a removal would not equal
// its addition.
func keepsTypes(declared layout.List) stream.StepOption {
	return jobgraph.StepOption[stream.StepOption](func(node *graph.Node) {
		inherit := node.Inherit
		node.Inherit = func(stored checkpoint.StepInfo) (*checkpoint.Layout, []string, error) {
			now, notes, err := inherit(stored)
			if err != nil {
				return nil, nil, err
			}
			for _, was := range stored.Layout.List(declared.Name).Slots {
				name := was.Meaning[:strings.LastIndex(was.Meaning, typeFollows)+len(typeFollows)]
				at := slices.IndexFunc(declared.Meanings, func(is string) bool { return strings.HasPrefix(is, name) })
				if at >= 0 && !slices.Contains(declared.Meanings, was.Meaning) {
					return nil, nil, fmt.Errorf("it read %s, and now reads %s", was.Meaning, declared.Meanings[at])
				}
			}
			return now, notes, nil
		}
	})
}

func (c captured) emit(ctx *stream.Context[row.Row], change capture.Change[row.Row]) {
	pass := func(r row.Row, kind row.Change, happened int64) {
		at := r.Time
		r.Change, r.Watermark = kind, eventtime.None
		if c.Time != nil {
			r.Time, r.Watermark, r.Late = max(at, happened), change.Watermark, at <= change.Watermark
		}
		ctx.EmitAt(r, eventtime.ToTime(at))
	}
	switch {
	case !change.HasBefore:
		pass(change.After, row.Insert, change.After.Time)
	case !change.HasAfter:
		pass(change.Before, row.Delete, change.Time)
	default:
		pass(change.Before, row.UpdateBefore, change.After.Time)
		pass(change.After, row.UpdateAfter, change.After.Time)
	}
}
