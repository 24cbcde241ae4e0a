package pglog

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pglogrepl"
)

// A change is one of the log's. One with no row truncates its tables.
type change struct {
	tables []uint32
	// before has only the key, unless the table's identity is FULL. An update that keeps the key may lack it.
	before, after *pglogrepl.TupleData
}

func (c change) truncates() bool { return c.before == nil && c.after == nil }

// apply does all that can fail before its first change of rows, so that it can be tried again.
func (r *reader) apply(ctx context.Context, out *events, c change) error {
	if !r.tx.open {
		return nil // All tables are to be copied again.
	}
	if r.tx.repeated > 0 {
		r.tx.repeated--
		return nil
	}
	for _, t := range r.tables {
		if !c.truncates() && r.concerns(t, c) {
			if err := r.prepare(ctx, out, t, c); err != nil {
				return err
			}
		}
	}
	for _, t := range r.tables {
		if r.concerns(t, c) {
			r.emitChange(out, t, c)
		}
	}
	r.tx.handled++
	return nil
}

// concerns reports whether a change is to the table, and not known to be in its copy.
func (r *reader) concerns(t *table, c change) bool {
	if t.progress == nil || !slices.Contains(c.tables, t.Layout.OID) {
		return false
	}
	return r.tx.commit >= t.From && (t.Seen == nil || !t.Seen.sees(r.tx.id))
}

// prepare leaves the new row in t.cells.
func (r *reader) prepare(ctx context.Context, out *events, t *table, c change) error {
	if relation := r.wire.relations[t.Layout.OID]; relation != t.fitted {
		if err := r.fit(ctx, out, t, relation); err != nil || t.progress == nil {
			return err
		}
	}
	if c.after == nil {
		return nil
	}
	t.cells = t.cells[:0]
	isPartial := false
	for _, place := range t.places {
		value := c.after.Columns[place]
		if value.DataType == unchanged && c.before != nil && c.before.Columns[place].DataType == text {
			value = c.before.Columns[place]
		}
		t.cells, isPartial = append(t.cells, cell{value.DataType, value.Data}), isPartial || value.DataType == unchanged
	}
	if isPartial && t.moves(c) {
		return r.fetch(ctx, t)
	}
	return nil
}

// moves reports whether an update gives the row in t.cells another key than it had.
func (t *table) moves(c change) bool {
	return c.before != nil && slices.ContainsFunc(t.keyAt, func(at int) bool {
		return !slices.Equal(c.before.Columns[t.places[at]].Data, t.cells[at].text)
	})
}

func (r *reader) emitChange(out *events, t *table, c change) {
	if c.truncates() {
		r.emit(out, t, Clear, "", Row{})
		return
	}
	if c.before != nil && t.removesBefore(c) {
		after := t.cells
		t.cells = make([]cell, len(t.places))
		for i, place := range t.places {
			t.cells[i] = cell{c.before.Columns[place].DataType, c.before.Columns[place].Data}
		}
		r.emitCells(out, t, false)
		t.cells = after
	}
	if c.after != nil {
		r.emitCells(out, t, true)
	}
}

// removesBefore reports whether a change takes its old row away, rather than writing over it by key.
func (t *table) removesBefore(c change) bool {
	return c.after == nil || len(t.keyAt) == 0 || t.moves(c)
}

// fetch reads the large values of a row whose key has changed, as the job has them only under its old key.
// If the row has changed since, they are as a copy is: right once the log has caught up.
func (r *reader) fetch(ctx context.Context, t *table) error {
	if err := awaitVisible(ctx, r.conn, r.tx.id); err != nil {
		return err
	}
	statement := t.Layout.selection(", xmin") + t.Layout.whereKey("=")
	result := r.conn.ExecParams(ctx, statement, keyValues(t.key()), nil, nil, nil).Read()
	if result.Err != nil {
		return fmt.Errorf("reading a row of %v: %w", t.Layout, result.Err)
	}
	if len(result.Rows) == 0 {
		r.hold()
		return nil
	}
	now := appendResult(nil, result.Rows[0])
	for i, c := range t.cells {
		if c.kind == unchanged {
			t.cells[i] = now[i]
		}
	}
	if writer := string(now[len(now)-1].text); writer != strconv.FormatUint(uint64(r.tx.id), 10) {
		r.hold()
	}
	return nil
}

// fit finds the table's columns in the log's description of it, or else has the table copied again.
func (r *reader) fit(ctx context.Context, out *events, t *table, relation *pglogrepl.RelationMessage) error {
	// The catalog shows what this transaction has altered only once other sessions see it.
	if err := awaitVisible(ctx, r.conn, r.tx.id); err != nil {
		return err
	}
	now, err := r.review(ctx, t)
	if err != nil || t.progress == nil {
		return err
	}
	var places []int
	for _, a := range now.Columns {
		place := slices.IndexFunc(relation.Columns, func(c *pglogrepl.RelationMessageColumn) bool {
			return c.Name == a.Name && fmt.Sprint(c.DataType, c.TypeModifier) == a.Logged
		})
		if place < 0 {
			break
		}
		places = append(places, place)
	}
	if len(places) < len(t.Layout.Columns) || !identifies(relation, t.Layout.Key) {
		r.copyAgain(t, "it was altered")
		return nil
	}
	if len(places) > len(t.Layout.Columns) { // The review has found that the rows so far are null in the new ones.
		now.Columns = now.Columns[:len(places)]
		if err := r.useLayout(t, now, out); err != nil {
			return err
		}
	}
	t.places, t.fitted = places, relation
	return nil
}

// identifies reports whether the log names the rows that it changes by that key, or else in full.
func identifies(relation *pglogrepl.RelationMessage, key []string) bool {
	var identity []string
	for _, c := range relation.Columns {
		if c.Flags == 1 {
			identity = append(identity, c.Name)
		}
	}
	isByKey := len(key) > 0 && isWithin(key, identity) && isWithin(identity, key)
	return relation.ReplicaIdentity == 'f' || isByKey
}
