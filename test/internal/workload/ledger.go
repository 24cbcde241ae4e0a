// Package workload holds the jobs that fault tests and benchmarks run on real worker processes.
package workload

import (
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

const (
	// LedgerSplits is the number of splits. Within one, transfers must take effect in order.
	LedgerSplits = 6
	accounts     = 500
	branches     = 7
	// statementSpan is the number of transfers in a window: they are a millisecond apart.
	statementSpan = 200
)

var ledgerEpoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Ledger books transfers to accounts, and sums them up by branch and window after a second shuffle.
// Each entry shows the state that it met, so that any lost, doubled or reordered effect shows in the output.
type Ledger struct {
	// Transfers ends the input. Zero means never.
	Transfers int64   `json:"transfers,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
	// Output gets the folders entries and statements.
	Output string `json:"output"`
}

type transfer struct {
	ID      int64 `json:"id"`
	Account int64 `json:"account"`
	Amount  int64 `json:"amount"`
}

func transferAt(id int64) transfer {
	mixed := scramble(uint64(id))
	return transfer{ID: id, Account: int64(mixed % accounts), Amount: int64(mixed>>32%2001) - 1000}
}

func scramble(z uint64) uint64 {
	z = (z + 1) * 0x9E3779B97F4A7C15
	z = (z ^ z>>31) * 0xD6E8FEB86659FD93
	return z ^ z>>29
}

func (t transfer) time() time.Time { return ledgerEpoch.Add(time.Duration(t.ID) * time.Millisecond) }

// Entry is a booked transfer.
type Entry struct {
	ID      int64 `json:"id"`
	Account int64 `json:"account"`
	// Number counts the account's entries, and Balance follows this one.
	Number  int64 `json:"number"`
	Balance int64 `json:"balance"`
	// Previous is the account's transfer before this one from the same split, or -1.
	Previous int64 `json:"previous"`
}

// Statement is a branch's total in one window.
type Statement = stream.Windowed[int64, int64]

type account struct{ Entries, Balance int64 }

// memo is padded so that a small budget sends state to Pebble.
type memo struct {
	ID      int64
	Padding string
}

// Define builds the job.
func (l Ledger) Define(job *stream.Job) {
	options := []generator.Option{generator.Splits(LedgerSplits)}
	if l.Transfers > 0 {
		options = append(options, generator.Count(l.Transfers))
	}
	reading := []stream.ReadOption{stream.EventTime(transfer.time), stream.MaxDelay(0)}
	if l.Rate > 0 {
		reading = append(reading, stream.RateLimit(l.Rate))
	}
	transfers := stream.Read(job, "transfers", generator.Source(transferAt, options...), reading...)

	entries := stream.Process(stream.KeyBy(transfers, func(t transfer) int64 { return t.Account }), "book", book)
	stream.Write(entries, "entries", file.Sink[Entry](l.Output+"/entries"))

	statements := stream.Aggregate(stream.KeyBy(entries, func(e Entry) int64 { return e.Account % branches }), "sum",
		stream.Tumbling(statementSpan*time.Millisecond), stream.Aggregator[Entry, int64, int64]{
			Add:    func(total *int64, e Entry) { *total += transferAt(e.ID).Amount },
			Result: func(total *int64) int64 { return *total },
		})
	// These files stay open across checkpoints, so restores have some to close.
	stream.Write(statements, "statements", file.Sink[Statement](l.Output+"/statements", file.Roll(1<<20, time.Second)))
}

func book(s *stream.Setup) stream.Func[transfer, Entry] {
	state := stream.Value[account](s, "account")
	memos := stream.MapOf[int64, memo](s, "memos")
	return func(ctx *stream.Context[Entry], t transfer) error {
		a, _ := state.Get()
		a = account{Entries: a.Entries + 1, Balance: a.Balance + t.Amount}
		state.Set(a)
		previous := int64(-1)
		if m, ok := memos.Get(t.ID % LedgerSplits); ok {
			previous = m.ID
		}
		memos.Set(t.ID%LedgerSplits, memo{ID: t.ID, Padding: strings.Repeat("x", 400)})
		ctx.Emit(Entry{ID: t.ID, Account: t.Account, Number: a.Entries, Balance: a.Balance, Previous: previous})
		return nil
	}
}
