package workload

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const audited = 5000

// keep books the transfers in the order given, as a faultless job would.
func keep(order []int64) Books {
	var books Books
	states, latest, totals := map[int64]account{}, map[[2]int64]int64{}, map[Statement]int64{}
	for _, id := range order {
		t := transferAt(id)
		a := account{states[t.Account].Entries + 1, states[t.Account].Balance + t.Amount}
		lane := [2]int64{t.Account, id % LedgerSplits}
		books.Entries = append(books.Entries, Entry{id, t.Account, a.Entries, a.Balance, latest[lane] - 1})
		states[t.Account], latest[lane] = a, id+1
		totals[Statement{Key: t.Account % branches, Start: t.time().Truncate(statementSpan * time.Millisecond)}] += t.Amount
	}
	for statement, total := range totals {
		statement.Value = total
		books.Statements = append(books.Statements, statement)
	}
	return books
}

func TestAuditFindsEveryKindOfViolation(t *testing.T) {
	var order []int64
	for id := range int64(audited) {
		order = append(order, id)
	}
	if err := keep(order).Audit(audited); err != nil {
		t.Fatalf("faultless books: %v", err)
	}
	for want, spoil := range map[string]func(*Books){
		"transfer 7 is lost":    func(b *Books) { b.Entries = slices.Delete(b.Entries, 7, 8) },
		"transfer 7 is doubled": func(b *Books) { b.Entries = append(b.Entries, b.Entries[7]) },
		"state is wrong":        func(b *Books) { b.Entries[4000].Balance++ },
		"is reordered":          func(b *Books) { backward := slices.Clone(order); slices.Reverse(backward); *b = keep(backward) },
		"should total":          func(b *Books) { b.Statements[0].Value++ },
		"doubled or invented":   func(b *Books) { b.Statements = append(b.Statements, b.Statements[0]) },
		"the statement of":      func(b *Books) { b.Statements = b.Statements[1:] },
	} {
		books := keep(order)
		spoil(&books)
		if err := books.Audit(audited); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
