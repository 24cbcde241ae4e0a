package pglog

import (
	"reflect"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// positionOfFormat2 is in the middle of a copy. Checkpoints hold such text, so it never changes.
const positionOfFormat2 = `{"slot":"s","lsn":4294967297,"latest":7,"held":true,"tables":{"a.table":{"asked":["tags"],` +
	`"layout":{"oid":16385,"schema":"public","name":"a","partitioned":true,"columns":[{"name":"tags","oid":1009,` +
	`"modifier":-1,"type":"text[]","element":{"oid":25,"modifier":-1,"type":"text"},"logged":"1009 -1","number":"2"}],` +
	`"key":["tags"],"partitions":"digest","published":"16390 16391"},"from":9,"copied":true,"after":"1\u0000x",` +
	`"seen":{"next":5,"running":[3]}}}}`

func TestAPositionOfFormat2IsRead(t *testing.T) {
	tags := columnType{OID: 1009, Modifier: -1, SQL: "text[]", Element: &columnType{OID: 25, Modifier: -1, SQL: "text"}}
	table := &progress{
		Asked: []string{"tags"}, From: 9, Copied: true, After: new("1\x00x"), Seen: &moment{Next: 5, Running: []uint32{3}},
		Layout: &layout{
			OID: 16385, Schema: "public", Name: "a", Partitioned: true, Partitions: "digest", Published: "16390 16391",
			Columns: []attribute{{column: column{"tags", tags}, Logged: "1009 -1", Number: "2"}}, Key: []string{"tags"},
		},
	}
	want := position{Slot: "s", LSN: 1<<32 + 1, Latest: 7, Held: true, Tables: map[string]*progress{"a.table": table}}
	for _, stored := range [][]byte{[]byte(positionOfFormat2), new(speller).spell(want)} {
		if got := testenv.Must(parsePosition(stored))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is read as %s", stored, new(speller).spell(got))
		}
	}
}
