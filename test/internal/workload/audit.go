package workload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

// Books is a ledger's committed output.
type Books struct {
	Entries    []Entry
	Statements []Statement
}

// ReadBooks reads what a ledger has committed.
func (l Ledger) ReadBooks(ctx context.Context, config objstore.Config) (books Books, err error) {
	books.Entries, err = ReadParts[Entry](ctx, l.Output+"/entries", config)
	if err != nil {
		return books, err
	}
	books.Statements, err = ReadParts[Statement](ctx, l.Output+"/statements", config)
	return books, err
}

// ReadParts reads the rows of all committed files in a file sink's folder.
func ReadParts[Row any](ctx context.Context, url string, config objstore.Config) ([]Row, error) {
	store, err := objstore.Open(url, config)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for object, err := range store.List(ctx, "part-") {
		if err != nil {
			return nil, err
		}
		body, err := store.Get(ctx, object.Name, 0, object.Size)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(body)
		if err := errors.Join(err, body.Close()); err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var row Row
			if err := json.Unmarshal(line, &row); err != nil {
				return nil, fmt.Errorf("%s: %w", object.Name, err)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Audit returns the first way in which the books differ from every undisturbed run over so many transfers.
func (b Books) Audit(transfers int64) error {
	if err := b.auditCoverage(transfers); err != nil {
		return err
	}
	if err := b.auditAccounts(); err != nil {
		return err
	}
	return b.auditStatements(transfers)
}

func (b Books) auditCoverage(transfers int64) error {
	seen := make([]bool, transfers)
	for _, e := range b.Entries {
		switch {
		case e.ID < 0 || e.ID >= transfers:
			return fmt.Errorf("transfer %d is invented", e.ID)
		case seen[e.ID]:
			return fmt.Errorf("transfer %d is doubled", e.ID)
		}
		seen[e.ID] = true
	}
	if id := slices.Index(seen, false); id >= 0 {
		return fmt.Errorf("transfer %d is lost", id)
	}
	return nil
}

// auditAccounts replays each account in the order that its entries claim.
func (b Books) auditAccounts() error {
	entries := slices.SortedFunc(slices.Values(b.Entries), func(x, y Entry) int { return cmp.Compare(x.Number, y.Number) })
	type lane struct{ account, split int64 }
	states, latest := map[int64]account{}, map[lane]int64{}
	for _, e := range entries {
		t, at := transferAt(e.ID), lane{e.Account, e.ID % LedgerSplits}
		want := account{Entries: states[t.Account].Entries + 1, Balance: states[t.Account].Balance + t.Amount}
		previous, ok := latest[at]
		if !ok {
			previous = -1
		}
		standsRight := e.Number == want.Entries && e.Balance == want.Balance
		switch {
		case e.Account != t.Account || !standsRight || e.Previous != previous:
			return fmt.Errorf("state is wrong: got %+v, but account %d should stand at %+v after transfer %d", e, t.Account, want, previous)
		case e.ID < previous:
			return fmt.Errorf("transfer %d is reordered after %d", e.ID, previous)
		}
		states[t.Account], latest[at] = want, e.ID
	}
	return nil
}

func (b Books) auditStatements(transfers int64) error {
	type cell struct {
		branch int64
		start  time.Time
	}
	want := map[cell]int64{}
	for id := range transfers {
		t := transferAt(id)
		want[cell{t.Account % branches, t.time().Truncate(statementSpan * time.Millisecond)}] += t.Amount
	}
	for _, s := range b.Statements {
		at := cell{s.Key, s.Start.UTC()}
		if total, ok := want[at]; !ok {
			return fmt.Errorf("statement %+v is doubled or invented", s)
		} else if total != s.Value {
			return fmt.Errorf("statement %+v should total %d", s, total)
		}
		delete(want, at)
	}
	for at := range want {
		return fmt.Errorf("the statement of branch %d at %v is lost", at.branch, at.start)
	}
	return nil
}
