package link

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/lent"
	"github.com/weirstream/weir/worker/graph"
)

type record struct {
	Key  string
	Tags []string
}

// outbox keeps the batches of three targets that each want two records.
type outbox [3][]*Batch[record]

func (o *outbox) Targets() int          { return len(o) }
func (o *outbox) Owner(hash uint64) int { return int(hash % 3) }
func (o *outbox) LimitBytes() int       { return 1 << 20 }
func (o *outbox) Limit(int) int         { return 2 }
func (o *outbox) Send(target int, b graph.Batch) {
	o[target] = append(o[target], b.(*Batch[record]))
}

func links(t testing.TB) (keyed, inTurn, broadcast *Link[record]) {
	t.Helper()
	values, err := codec.For[record]()
	if err != nil {
		t.Fatal(err)
	}
	keys, err := codec.KeyFor[string]()
	if err != nil {
		t.Fatal(err)
	}
	return Keyed(values, keys, func(r record) string { return r.Key }), InTurn(values), Broadcast(values)
}

func send(l *Link[record]) *outbox {
	out := &outbox{}
	sender := l.NewSender(out)
	for i, at := range []int64{math.MinInt64, math.MaxInt64, 0, -1, 7, math.MinInt64, 3} {
		sender.Inlet().(func(record, int64))(record{Key: string(rune('a' + i%4)), Tags: []string{"x"}}, at)
	}
	sender.Flush()
	return out
}

func TestRoutes(t *testing.T) {
	keyed, inTurn, broadcast := links(t)
	for l, want := range map[*Link[record]][3][]int{inTurn: {{2, 1}, {2}, {2}}, broadcast: {{2, 2, 2, 1}, {2, 2, 2, 1}, {2, 2, 2, 1}}} {
		var got [3][]int
		for target, batches := range send(l) {
			for _, b := range batches {
				got[target] = append(got[target], b.Len())
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("batch sizes are %v, want %v", got, want)
		}
	}

	out, records := send(keyed), 0
	for target, batches := range out {
		for _, b := range batches {
			for i, v := range b.Values {
				records++
				if key, hash := b.Key(i); out.Owner(hash) != target || !bytes.Equal(key, keyed.appendKey(nil, &v)) {
					t.Errorf("%v went to %d under the key %q", v, target, key)
				}
			}
		}
	}
	if records != 7 {
		t.Errorf("%d of 7 records arrived", records)
	}
}

func TestBatchesSurviveTheWire(t *testing.T) {
	keyed, inTurn, _ := links(t)
	for _, l := range []*Link[record]{keyed, inTurn} {
		for _, batches := range send(l) {
			for _, b := range batches {
				data, err := b.Encode([]byte("frame"))
				if err != nil {
					t.Fatal(err)
				}
				data = data[len("frame"):]
				if _, err := l.Decode(data[:len(data)-1]); err == nil {
					t.Error("a truncated batch was accepted")
				}
				decoded, err := l.Decode(data)
				if err != nil {
					t.Fatal(err)
				}
				clear(data)
				got := decoded.(*Batch[record])
				if !reflect.DeepEqual([]any{got.Values, got.Times, got.arena, got.keys}, []any{b.Values, b.Times, b.arena, b.keys}) {
					t.Errorf("got %v at %v, want %v at %v", got.Values, got.Times, b.Values, b.Times)
				}
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	keyed, inTurn, _ := links(f)
	for _, l := range []*Link[record]{keyed, inTurn} {
		for _, batches := range send(l) {
			for _, b := range batches {
				data, err := b.Encode(nil)
				if err != nil {
					f.Fatal(err)
				}
				f.Add(data)
			}
		}
	}
	f.Add([]byte{0, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, l := range []*Link[record]{keyed, inTurn} {
			decoded, err := l.Decode(data)
			if err != nil {
				continue
			}
			if b := decoded.(*Batch[record]); len(b.Times) != b.Len() || l == keyed && len(b.keys) != b.Len() {
				t.Errorf("%d records have %d times and %d keys", b.Len(), len(b.Times), len(b.keys))
			}
			decoded.Release()
		}
	})
}

// borrower is a record whose tags are lent.
type borrower struct{ Tags []string }

func (borrower) NewKeeper() lent.Keeper[borrower] { return &tagKeeper{} }

type tagKeeper struct{ tags []string }

func (k *tagKeeper) Keep(b *borrower) {
	k.tags = append(k.tags, b.Tags...)
	b.Tags = k.tags[len(k.tags)-len(b.Tags):]
}

func (k *tagKeeper) Warm() {}

func (k *tagKeeper) Reset() { k.tags = nil }

type borrowersOutbox struct {
	outbox
	sent *Batch[borrower]
}

func (o *borrowersOutbox) Targets() int              { return 1 }
func (o *borrowersOutbox) Send(_ int, b graph.Batch) { o.sent = b.(*Batch[borrower]) }

func TestABatchKeepsWhatWasOnlyLent(t *testing.T) {
	out := &borrowersOutbox{}
	emit := InTurn(codec.Codec[borrower]{}).NewSender(out).Inlet().(func(borrower, int64))
	reused := make([]string, 1)
	for _, reused[0] = range []string{"a", "b"} {
		emit(borrower{reused}, 0)
	}
	if want := []borrower{{[]string{"a"}}, {[]string{"b"}}}; !reflect.DeepEqual(out.sent.Values, want) {
		t.Errorf("the batch has %v, want %v", out.sent.Values, want)
	}
	keeper := out.sent.keeper.(*tagKeeper)
	out.sent.Release()
	if keeper.tags != nil {
		t.Errorf("a batch that was released still has %v", keeper.tags)
	}
}
