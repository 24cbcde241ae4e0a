package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// tableJob wraps a pipeline's lists. Its last source keeps it from finishing unless rateLimit is commented out.
func tableJob(sources, steps, sinks string) string {
	return `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: tables}
spec:
  checkpoint: {interval: 50ms}
  state: {memory: {size: 16Mi}}
  pipeline:
    sources:` + sources + `
      - name: brake
        generator: {count: 5000}
        rateLimit: 1
    steps:` + steps + `
    sinks:` + sinks + `
      - {name: ticks, from: [brake], stdout: {}}
`
}

// runThroughKills kills a job after it has written to each few checkpoints, and at last lets it finish.
func (d *desk) runThroughKills(job string) {
	d.t.Helper()
	d.write("tables.yaml", job)
	d.write("hurried.yaml", strings.ReplaceAll(job, "rateLimit:", "#"))
	for _, parallelism := range []string{"2", "3", "1", "4"} {
		enough := len(d.files("out/_checkpoint-*")) + 3
		r := d.start("run", "tables.yaml", "--storage=state", "--parallelism="+parallelism)
		d.await(r, "there was output", func() bool { return len(d.files("out/_checkpoint-*")) >= enough })
		testenv.Check(d.t, r.Process.Kill())
		if r.wait() == nil {
			d.t.Fatal("the job finished before it was killed")
		}
	}
	d.succeed("run", "hurried.yaml", "--storage=state", "--parallelism=2")
}

// replay reads a folder of changes as the manual tells a consumer to, and calls atMarker after each checkpoint.
func replay[Row any](d *desk, apply func(op string, r Row), atMarker func()) {
	d.t.Helper()
	parts := d.files("out/part-*.jsonl")
	names := slices.Sorted(maps.Keys(parts))
	for _, marker := range slices.Sorted(maps.Keys(d.files("out/_checkpoint-*.done"))) {
		checkpoint := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(marker), "_checkpoint-"), ".done")
		for len(names) > 0 && strings.Split(filepath.Base(names[0]), "-")[1] <= checkpoint {
			for line := range strings.Lines(parts[names[0]]) {
				var r Row
				var change struct {
					Op string `json:"_op"`
				}
				testenv.Check(d.t, json.Unmarshal([]byte(line), &r))
				testenv.Check(d.t, json.Unmarshal([]byte(line), &change))
				apply(change.Op, r)
			}
			names = names[1:]
		}
		atMarker()
	}
	if len(names) > 0 {
		d.t.Errorf("no marker follows %q", names)
	}
}

// changeLog writes Debezium events into files that are read in pieces.
type changeLog struct {
	lines []string
}

func (l *changeLog) add(op string, before, after any) {
	event, _ := json.Marshal(map[string]any{"op": op, "before": before, "after": after}) // Plain structs always encode.
	l.lines = append(l.lines, string(event)+"\n")
}

func (l *changeLog) writeTo(d *desk, folder string) {
	i := 0
	for lines := range slices.Chunk(l.lines, len(l.lines)/3+1) {
		d.write(fmt.Sprintf("%s/%d.jsonl", folder, i), strings.Join(lines, ""))
		i++
	}
}

const changeEvents = 12_000

func TestBalancesTotalZeroAtEveryCheckpoint(t *testing.T) {
	type transfer struct {
		ID     int `json:"id"`
		From   int `json:"payer"`
		To     int `json:"payee"`
		Amount int `json:"amount"`
	}
	d, random := newDesk(t), rand.New(rand.NewPCG(1, 2))
	var log changeLog
	transfers := map[int]transfer{}
	for range changeEvents {
		next := transfer{random.IntN(1500), random.IntN(40), random.IntN(40), 1 + random.IntN(1000)}
		if old, exists := transfers[next.ID]; exists && random.IntN(4) == 0 {
			log.add("d", old, nil)
			delete(transfers, next.ID)
		} else {
			log.add("u", nil, next)
			transfers[next.ID] = next
		}
	}
	log.writeTo(d, "transfers")
	d.runThroughKills(tableJob(`
      - name: transfers
        file: {path: transfers, splitSize: 64Ki}
        envelope: Debezium
        primaryKey: [id]
        rateLimit: 300`, `
      - {name: credits, from: [transfers], aggregate: {key: [payee], fields: {total: sum(amount)}}}
      - {name: debits, from: [transfers], aggregate: {key: [payer], fields: {total: sum(amount)}}}
      - {name: both, from: [credits], join: {with: debits, key: [payee], withKey: [payer], type: Full}}
      - name: balances
        map:
          set: {account: 'payee ?? debits.payer', balance: '(total ?? 0) - (debits.total ?? 0)'}
          keep: [account, balance]`, `
      - {name: out, file: {path: out}, primaryKey: [account]}`))

	type row struct{ Account, Balance int }
	balances, checkpoints := map[int]int{}, 0
	replay(d, func(op string, r row) {
		balances[r.Account] = r.Balance
		if op == "-D" {
			delete(balances, r.Account)
		}
	}, func() {
		checkpoints++
		total := 0
		for _, balance := range balances {
			total += balance
		}
		if total != 0 {
			t.Errorf("at marker %d the balances total %d", checkpoints, total)
		}
	})
	want := map[int]int{}
	for _, transfer := range transfers {
		want[transfer.From] -= transfer.Amount
		want[transfer.To] += transfer.Amount
	}
	if !maps.Equal(balances, want) || checkpoints < 12 {
		t.Errorf("after %d markers the balances are %v, want %v", checkpoints, balances, want)
	}
}

func TestOrdersThatMoveLeaveAnUpsertSinkRight(t *testing.T) {
	type order struct {
		ID       int `json:"id"`
		Customer int `json:"customer"`
	}
	type customer struct {
		ID      int    `json:"id"`
		Country string `json:"country"`
	}
	d, random := newDesk(t), rand.New(rand.NewPCG(3, 4))
	var orderLog, customerLog changeLog
	orders, customers := map[int]order{}, map[int]customer{}
	for i := range changeEvents {
		next := order{random.IntN(800), random.IntN(60)}
		old, exists := orders[random.IntN(800)]
		switch kind := random.IntN(8); {
		case exists && kind == 0:
			orderLog.add("d", old, nil)
			delete(orders, old.ID)
		case exists && kind == 1: // Its key changes.
			orderLog.add("u", old, next)
			delete(orders, old.ID)
			orders[next.ID] = next
		default:
			orderLog.add("u", nil, next)
			orders[next.ID] = next
		}
		// With so few countries, an order that moves often looks the same afterwards.
		someone := customer{random.IntN(60), []string{"DE", "FR"}[random.IntN(2)]}
		if i%70 == 0 {
			customerLog.add("d", someone, nil)
			delete(customers, someone.ID)
		} else if i%10 == 0 {
			customerLog.add("c", nil, someone)
			customers[someone.ID] = someone
		}
	}
	orderLog.writeTo(d, "orders")
	customerLog.writeTo(d, "customers")
	d.runThroughKills(tableJob(`
      - name: orders
        file: {path: orders, splitSize: 64Ki}
        envelope: Debezium
        primaryKey: [id]
        rateLimit: 300
      - name: customers
        file: {path: customers, splitSize: 8Ki}
        envelope: Debezium
        primaryKey: [id]
        rateLimit: 100`, `
      - {name: both, from: [orders], join: {with: customers, key: [customer], withKey: [id]}}
      - {name: placed, map: {set: {country: customers.country}, keep: [id, country]}}`, `
      - {name: out, file: {path: out}, primaryKey: [id]}`))

	got, want := map[int]string{}, map[int]string{}
	replay(d, func(op string, r customer) {
		got[r.ID] = r.Country
		if op == "-D" {
			delete(got, r.ID)
		}
	}, func() {})
	for id, order := range orders {
		if c, exists := customers[order.Customer]; exists {
			want[id] = c.Country
		}
	}
	if !maps.Equal(got, want) || len(want) == 0 {
		t.Errorf("the sink has %v, want %v", got, want)
	}
}
