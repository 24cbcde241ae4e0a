package statebackend

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/statebackend/internal/guest"
)

// counted is a codec that adds up the bytes which it encodes and decodes.
func counted(total *int) codec.Codec[[]byte] {
	c := codecOf[[]byte]()
	encode, decode := c.Append, c.Decode
	c.Append = func(dst []byte, v *[]byte) ([]byte, error) { *total += len(*v); return encode(dst, v) }
	c.Decode = func(src []byte, v *[]byte) error { *total += len(src); return decode(src, v) }
	return c
}

// grower is a large value in one kind of state, beside many small ones.
type grower struct {
	update func(change func(*[]byte))
	small  func(n int)
}

var growers = map[string]func(*Backend, codec.Codec[[]byte]) grower{
	"value": func(b *Backend, c codec.Codec[[]byte]) grower {
		v, others := NewValue(b, Spec{Name: "big"}, c), NewList(b, Spec{Name: "others"}, codecOf[string]())
		return grower{
			update: func(change func(*[]byte)) { v.Update(func(v *[]byte, _ bool) { change(v) }) },
			small:  func(n int) { others.Append(noise(n, 500)) },
		}
	},
	"map item": func(b *Backend, c codec.Codec[[]byte]) grower {
		m := NewMap(b, Spec{Name: "big"}, intKeys, c)
		return grower{
			update: func(change func(*[]byte)) { m.Update(-1, func(v *[]byte, _ bool) { change(v) }) },
			small:  func(n int) { m.Put(n, []byte(noise(n, 500))); m.Empty() },
		}
	},
}

func TestAValueLargerThanTheShareIsNotWrittenForEachUpdate(t *testing.T) {
	const updates, piece = 4000, 1000
	for kind, declare := range growers {
		t.Run(kind, func(t *testing.T) {
			coded := 0
			j := newJob(t, memoryOf(1<<20), func(b *Backend) grower { return declare(b, counted(&coded)) }).start(1, nil)
			var want []byte
			for n := range updates {
				want = append(want, noise(n, piece)...)
				j.at(1).update(func(v *[]byte) { *v = append(*v, want[len(*v):]...) })
				j.at(1).small(n)
				j.work()
				if n == updates/2 {
					j.start(1, j.save())
				}
			}
			if coded > 8*len(want) {
				t.Errorf("a value of %d bytes took %d bytes of encoding and decoding", len(want), coded)
			}
			if b := j.backends[0]; b.used > int64(2*len(want)) {
				t.Errorf("the hot tier takes %d bytes", b.used)
			}
			j.start(2, j.save()).at(1).update(func(v *[]byte) {
				if !bytes.Equal(*v, want) {
					t.Errorf("the value came back with %d bytes, or other ones; want %d", len(*v), len(want))
				}
			})
		})
	}
}

func TestOnlyAFewLargeValuesStayBeyondTheShare(t *testing.T) {
	const keys, length = 12, 9 << 20
	j := newJob(t, memoryOf(1<<20), textValue).start(1, nil)
	text := strings.Repeat("x", length)
	for key := range keys {
		j.at(key).Set(text)
	}
	j.until("the others are evicted", func() bool { return j.backends[0].used < (guest.Few+1)*length })
}

func TestLargeValuesThatTakeTurnsInMemoryGetAWarning(t *testing.T) {
	for keys, warns := range map[int]bool{2: false, 40: true} {
		log := warning.Open(func(warning.Warning) {})
		j := newJob(t, memoryOf(1<<20), textValue).start(1, nil)
		for key := range keys {
			j.at(key).Set(strings.Repeat("x", leastGuestBytes))
		}
		for n := range 2000 {
			j.at(n % keys).Get()
			j.work()
		}
		log.Close()
		warned := slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool { return w.Reason == "LargeValuesReread" })
		if warned != warns {
			t.Errorf("%d keys gave the warnings %v", keys, log.Latest())
		}
	}
}

func TestAGrowingValueIsRefusedAtTheLimitAndSeldomEncodedBefore(t *testing.T) {
	const piece = 16 << 10
	coded, length := 0, 0
	j := newJob(t, jobconfig.State{Backend: jobconfig.Heap}, func(b *Backend) *Value[[]byte] {
		return NewValue(b, Spec{Name: "big"}, counted(&coded))
	}).start(1, nil)
	all := make([]byte, 2*MaxValueBytes)
	err := failure(func() {
		for ; length < len(all); length += piece {
			j.states[0].coder.measuring = ration{} // as if making each piece took time
			j.at(7).Set(slices.Clip(all[:length]))
		}
	})
	testenv.WantError(t, err, `state "big"`, "key 7", "64 MiB")
	if length < MaxValueBytes-piece || length > MaxValueBytes+2<<20 || coded > 10*MaxValueBytes {
		t.Errorf("it was refused at %d bytes, after %d were encoded", length, coded)
	}
}

// opaque has an encoding of its own, and so is measured by encoding it.
type opaque struct {
	data    []byte
	encodes *int
}

func (o opaque) MarshalBinary() ([]byte, error)     { *o.encodes++; return bytes.Clone(o.data), nil }
func (o *opaque) UnmarshalBinary(data []byte) error { o.data = bytes.Clone(data); return nil }

func TestAValueThatIsCostlyToMeasureIsSeldomMeasured(t *testing.T) {
	const updates = 20_000
	j := newJob(t, memoryOf(64<<20), func(b *Backend) *Value[opaque] {
		return NewValue(b, Spec{Name: "sketch"}, codecOf[opaque]())
	}).start(1, nil)
	encodes := 0
	j.at(1).Set(opaque{make([]byte, 1<<20), &encodes})
	for range updates {
		j.at(1).Update(func(o *opaque, _ bool) { o.data[0]++ })
	}
	if encodes > updates/100 {
		t.Errorf("%d updates encoded the value %d times", updates, encodes)
	}
}

func TestTheHeapBackendWarnsWhenItOutgrowsItsBudget(t *testing.T) {
	log := warning.Open(func(warning.Warning) {})
	defer log.Close()
	j := newJob(t, jobconfig.State{Backend: jobconfig.Heap, MemoryBytes: 1 << 20}, textValue).start(1, nil)
	fill(j, 300, 1000)
	if j.engine.budget.WarnIfOutgrown(); len(log.Latest()) > 0 {
		t.Fatalf("within the budget there are the warnings %v", log.Latest())
	}
	fill(j, 3000, 1000)
	j.until("there is a warning", func() bool { return len(log.Latest()) > 0 })
	if message := log.Latest()[0].Message; !strings.Contains(message, `budget of 1.0 MiB, and step "step"`) {
		t.Errorf("the warning is %q", message)
	}
}
