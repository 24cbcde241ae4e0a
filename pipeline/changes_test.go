package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/tabletest"
)

// A world is the sources of a random pipeline: two tables, and a stream whose rows are only added.
type world struct {
	random *rand.Rand
	tables map[string]map[int]triple
	added  []triple
	clock  int
}

func (w *world) rows(source string) []triple {
	if source == "added" {
		return w.added
	}
	return slices.Collect(maps.Values(w.tables[source]))
}

func (w *world) value(below int) cell {
	if w.random.IntN(8) == 0 {
		return null
	}
	return cell(w.random.IntN(below))
}

// change makes one change to a source, and has the job read it.
func (w *world) change(h *tabletest.Harness) {
	w.clock++
	source, id := []string{"left", "right", "added"}[w.random.IntN(3)], w.random.IntN(6)
	next := triple{cell(id), w.value(3), w.value(5)}
	record := fmt.Sprintf(`{"a":%v,"b":%v,"c":%v,"t":%d}`, next[0], next[1], next[2], w.clock)
	switch {
	case source == "added":
		w.added = append(w.added, next)
		h.Push(source, record)
	case w.random.IntN(4) == 0:
		delete(w.tables[source], id)
		h.Push(source, `{"op":"d","before":`+record+`}`)
	default:
		w.tables[source][id] = next
		h.Push(source, `{"op":"u","after":`+record+`}`)
	}
}

// printed is the table that a sink's changes add up to.
type printed map[string]int

func (p printed) apply(t *testing.T, lines []string) {
	t.Helper()
	for _, line := range lines {
		var fields map[string]json.RawMessage
		testenv.Check(t, json.Unmarshal([]byte(line), &fields))
		removes := strings.HasPrefix(string(fields["_op"]), `"-`)
		delete(fields, "_op")
		text := jsonOf(fields)
		if !removes {
			p[text]++
		} else if p[text] > 0 {
			p[text]--
		} else {
			t.Fatalf("%s retracts a row that was not printed", line)
		}
	}
}

func (p printed) rows() (rows []string) {
	for text, count := range p {
		rows = append(rows, slices.Repeat([]string{text}, count)...)
	}
	return rows
}

func TestEveryCheckpointIsTheBatchAnswer(t *testing.T) {
	log := warning.Open(func(w warning.Warning) {
		if w.Reason == "UnmatchedRemovals" {
			t.Error(w.Message)
		}
	})
	defer log.Close()
	nonEmpty := 0
	for seed := range uint64(50) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{random: rand.New(rand.NewPCG(seed, 15)), tables: map[string]map[int]triple{"left": {}, "right": {}}}
			pipeline, answer := randomPipeline(w, seed%2 == 1)
			h, out := start(t, pipeline, streamtest.Parallelism(1+w.random.IntN(4))), printed{}
			for range 8 {
				for range w.random.IntN(10) {
					w.change(h)
				}
				if w.random.IntN(3) == 0 {
					h.Rescale(1 + w.random.IntN(4))
				} else {
					h.Snapshot()
				}
				out.apply(t, h.Take("out"))
				var want []string
				for _, r := range answer() {
					want = append(want, r.String())
				}
				sameLines(t, pipeline, out.rows(), want)
				nonEmpty += min(len(want), 1)
			}
		})
	}
	if nonEmpty < 200 {
		t.Errorf("only %d answers had rows, which tests too little", nonEmpty)
	}
}
