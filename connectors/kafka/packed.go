package kafka

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
)

// packed is the records of a batch in a form that the garbage collector need not walk, and that holds on to
// nothing else. Megabytes of them wait in each queue.
type packed struct {
	entries []entry
	// data has all keys and values.
	data []byte
	// headers is nil if no record has any.
	headers [][]Header
	// size is the memory that all of it takes.
	size int
}

type entry struct {
	offset, millis int64
	key, value     span
}

// A span is a part of [packed.data]. Its end is -1 for null, which differs from no bytes.
type span struct{ start, end int }

func pack(records []*kgo.Record) packed {
	bytes, headers := 0, 0
	for _, r := range records {
		bytes += len(r.Key) + len(r.Value)
		headers += len(r.Headers)
		for _, h := range r.Headers {
			bytes += len(h.Value)
		}
	}
	p := packed{entries: make([]entry, len(records)), data: make([]byte, 0, bytes)}
	p.size = bytes + len(records)*int(unsafe.Sizeof(entry{}))
	for i, r := range records {
		p.entries[i] = entry{r.Offset, r.Timestamp.UnixMilli(), p.add(r.Key), p.add(r.Value)}
	}
	if headers > 0 {
		p.addHeaders(records, headers)
	}
	return p
}

func (p *packed) addHeaders(records []*kgo.Record, count int) {
	all := make([]Header, 0, count)
	p.headers = make([][]Header, len(records))
	p.size += len(records) * int(unsafe.Sizeof(all))
	for i, r := range records {
		start := len(all)
		for _, h := range r.Headers {
			all = append(all, Header{h.Key, p.bytes(p.add(h.Value))})
			p.size += headerOverhead + len(h.Key)
		}
		if len(all) > start {
			p.headers[i] = slices.Clip(all[start:])
		}
	}
}

func (p *packed) add(data []byte) span {
	if data == nil {
		return span{end: -1}
	}
	start := len(p.data)
	p.data = append(p.data, data...)
	return span{start, len(p.data)}
}

func (p *packed) bytes(s span) []byte {
	if s.end < 0 {
		return nil
	}
	return p.data[s.start:s.end:s.end]
}

// firstFrom returns the index of the first record that is not before the offset.
func (p *packed) firstFrom(offset int64) int {
	first, _ := slices.BinarySearchFunc(p.entries, offset, func(e entry, offset int64) int {
		return cmp.Compare(e.offset, offset)
	})
	return first
}

// unpack sets all of a record but its topic and partition.
func (p *packed) unpack(i int, r *Record) {
	e := &p.entries[i]
	r.Offset, r.Timestamp = e.offset, time.UnixMilli(e.millis).UTC()
	r.Key, r.Value, r.Headers = p.bytes(e.key), p.bytes(e.value), nil
	if p.headers != nil {
		r.Headers = p.headers[i]
	}
}
