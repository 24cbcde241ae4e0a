package kafka

import (
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestPackedRecordsKeepNullApartFromEmpty(t *testing.T) {
	at := time.UnixMilli(1767225600123).UTC()
	for _, want := range [][]Record{
		{{Offset: 3, Value: []byte{}}, {Offset: 4, Key: []byte{}}},
		{
			{Offset: 3, Key: []byte("k"), Value: []byte("v"), Timestamp: at},
			{Offset: 7, Headers: []Header{{"a", nil}, {"a", []byte{}}, {"b", []byte("h")}}, Timestamp: at},
			{Offset: 8, Value: []byte("last"), Timestamp: at},
		},
	} {
		var fetched []*kgo.Record
		for _, r := range want {
			f := &kgo.Record{Offset: r.Offset, Key: r.Key, Value: r.Value, Timestamp: r.Timestamp}
			for _, h := range r.Headers {
				f.Headers = append(f.Headers, kgo.RecordHeader(h))
			}
			fetched = append(fetched, f)
		}
		p := pack(fetched)
		var got Record
		for i := range want {
			p.unpack(i, &got)
			if !reflect.DeepEqual(got, want[i]) {
				t.Errorf("got %#v, want %#v", got, want[i])
			}
			if cap(got.Key) > len(got.Key) || cap(got.Value) > len(got.Value) {
				t.Errorf("appending to record %d would change the next", i)
			}
		}
	}
}
