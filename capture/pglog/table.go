package pglog

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/internal/warning"
)

// table is a table as its reader has it.
type table struct {
	*Table
	// progress is nil until a copy begins. The fields below follow from its layout.
	*progress
	index int

	shape  uint32
	keyAt  []int
	timeOf func(Row) int64
	// places says where the log has each column, for as long as it describes the table by that message.
	places []int
	fitted *pglogrepl.RelationMessage
	cells  []cell
}

// useLayout reads a table under a layout from now on.
func (r *reader) useLayout(t *table, l *layout, out *events) (err error) {
	t.timeOf, err = t.prepare(l)
	if err != nil {
		return err
	}
	described, names := l.shape(), l.names()
	t.Layout, t.shape, t.keyAt, t.fitted = l, described.Shape, nil, nil
	for _, name := range l.Key {
		t.keyAt = append(t.keyAt, slices.Index(names, name))
	}
	r.speller.tablesChanged()
	r.emit(out, t, Describe, "", described)
	return nil
}

// key returns the key of the row in t.cells, in a table that has one.
func (t *table) key() string {
	var key strings.Builder
	for i, at := range t.keyAt {
		if i > 0 {
			key.WriteString(separator)
		}
		key.Write(t.cells[at].text)
	}
	return key.String()
}

// emitCells passes on the row in t.cells, as one that is there now or as one that is gone.
func (r *reader) emitCells(out *events, t *table, isThere bool) (key string) {
	row, kind := Row{Shape: t.shape, Committed: r.tx.committed}, Put
	if len(t.keyAt) > 0 && !isThere {
		r.emit(out, t, Remove, t.key(), row)
		return ""
	}
	row.Cells = spell(t.cells)
	if len(t.keyAt) > 0 {
		key = t.key()
	} else {
		sum := xxh3.HashString128(row.Cells).Bytes()
		key, kind = hex.EncodeToString(sum[:]), Add
		if !isThere {
			kind = Subtract
		}
	}
	r.emit(out, t, kind, key, row)
	return key
}

// review has a table copied again if the catalog says that it must be, and returns its layout as it is now.
func (r *reader) review(ctx context.Context, t *table) (*layout, error) {
	now, err := describe(ctx, r.conn, t.Table)
	if err != nil {
		return nil, err
	}
	now.Published, _, err = r.publication.membership(ctx, r.conn, now)
	if err != nil {
		return nil, err
	}
	r.compare(t, now)
	return now, nil
}

func (r *reader) compare(t *table, now *layout) {
	if t.progress == nil {
		return
	}
	if why := t.Layout.outdatedBy(now); why != "" {
		r.copyAgain(t, why)
	}
}

func (r *reader) copyAgain(t *table, why string) {
	warning.Once("CopyingAgain", t.Step+t.From.String(),
		"The table %s is copied again, as %s. Output waits, and then has the difference.", t.Name, why)
	r.forget(t)
}

func (r *reader) copyAllAgain(why string) {
	for _, t := range r.tables {
		if t.progress != nil {
			r.copyAgain(t, why)
		}
	}
}

// forget gives up what has been read of a table. Once that is so for all, the log so far is of no more use.
func (r *reader) forget(t *table) {
	t.progress = nil
	delete(r.at.Tables, t.Step)
	r.speller.tablesChanged()
	r.hold()
	if len(r.at.Tables) == 0 {
		r.tx = transaction{}
	}
}
