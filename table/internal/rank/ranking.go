package rank

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
)

type entry struct {
	Row  row.Packed `cbor:"row"`
	Time int64      `cbor:"time"`
	// Order is set in a [shortlist]. It is that of the criteria alone.
	Order string `cbor:"order"`
}

func (e *entry) isAlike(other *entry) bool { return e.Row == other.Row && e.Time == other.Time }

// top says which of a key's rows are its first.
type top struct {
	Size int `cbor:"size"`
	// Last is the position of the last of them.
	Last string `cbor:"last"`
}

// A ranking keeps the current key's rows in order, and knows where its first few end, so a change costs a few
// steps in an ordered map. A row's position there is its order, and then a number that tells equal rows apart.
type ranking struct {
	rows  *stream.MapState[string, entry]
	top   *stream.ValueState[top]
	limit int
	// keepsAll says that rows may be removed, so that those behind the top may yet move up.
	keepsAll bool
}

func newRanking(s *stream.Setup, limit int, keepsAll bool) *ranking {
	return &ranking{stream.MapOf[string, entry](s, "rows"), stream.Value[top](s, "top"), limit, keepsAll}
}

func position(order string, number uint32) string {
	return string(binary.BigEndian.AppendUint32([]byte(order), number))
}

// touchesTop reports whether a row with that order, or with any that starts so, could be among the first.
func (r *ranking) touchesTop(order string) bool {
	t, _ := r.top.Get()
	return t.Size < r.limit || order <= t.Last
}

func (r *ranking) isEmpty() bool {
	_, found := r.top.Get()
	return !found
}

func (r *ranking) ignores(order string) bool { return !r.keepsAll && !r.touchesTop(order) }

// lastCopy returns the last of the rows with that order.
func (r *ranking) lastCopy(order string) (at string, e entry, found bool) {
	at, e, found = r.rows.Floor(position(order, math.MaxUint32))
	return at, e, found && strings.HasPrefix(at, order)
}

// add returns the rows that thereby leave and enter the top.
func (r *ranking) add(order string, e entry) (out, in *entry) {
	at := position(order, 0)
	if last, _, found := r.lastCopy(order); found {
		at = position(order, binary.BigEndian.Uint32([]byte(last[len(order):]))+1)
	}
	t, _ := r.top.Get()
	isBehind := t.Size == r.limit && at > t.Last
	if r.keepsAll || !isBehind {
		r.rows.Set(at, e)
	}
	if isBehind {
		return nil, nil
	}
	if t.Size < r.limit {
		r.top.Set(top{t.Size + 1, max(t.Last, at)})
		return nil, &e
	}
	displaced, _ := r.rows.Get(t.Last)
	if !r.keepsAll {
		r.rows.Delete(t.Last)
	}
	r.top.Set(top{t.Size, r.before(t.Last)})
	return &displaced, &e
}

// remove returns the rows that thereby leave and enter the top, and whether there was such a row.
func (r *ranking) remove(order string) (out, in *entry, found bool) {
	at, e, found := r.lastCopy(order)
	if !found {
		return nil, nil, false
	}
	r.rows.Delete(at)
	t, _ := r.top.Get()
	if at > t.Last {
		return nil, nil, true
	}
	for next, promoted := range r.rows.From(t.Last + "\x00") {
		r.top.Set(top{t.Size, next})
		return &e, &promoted, true
	}
	if t.Size == 1 {
		r.top.Clear()
	} else {
		r.top.Set(top{t.Size - 1, r.before(t.Last + "\x00")})
	}
	return &e, nil, true
}

func (r *ranking) before(at string) string {
	for earlier := range r.rows.BackwardRange("", at) {
		return earlier
	}
	return ""
}

// first returns the rows of the top, in order.
func (r *ranking) first() (rows []entry) {
	t, found := r.top.Get()
	if found {
		for _, e := range r.rows.Range("", t.Last+"\x00") {
			rows = append(rows, e)
		}
	}
	return rows
}
