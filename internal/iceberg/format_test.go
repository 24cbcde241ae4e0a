package iceberg

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/testenv"
)

// Checkpoints and tables hold what follows in format 2. Never change it: add others.
const (
	tokenOfFormat2 = `{"table":["shop","orders"],"tableUUID":"u","jobUID":"job","attempt":2,"checkpoint":7,
		"layers":[{"manifests":[{"path":"s3://b/m.avro","length":9,"spec":1,"content":1,"files":2,"rows":3,
			"partitions":[{"null":true,"nan":false,"lower":"AQ==","upper":"Ag=="}]}],"bytes":40}],
		"journal":{"prefix":"s3://b/j-","first":1,"end":3,"schema":4,"spec":1,"key":[1]}}`
	propertyOfFormat2 = `{"mark":{"line":"first","number":5,"jobUID":"job","checkpoint":6},"jobUID":"job","attempt":2}`
	// pieceOfFormat2 has a row for the key -1, and a delete of the key 2.
	pieceOfFormat2 = "\x1c\x09" + "\x01\x7f\xff\xff\xff\xff\xff\xff\xff" +
		"\x01\x02" + "\x01\x7f\xff\xff\xff\xff\xff\xff\xff" + "\x01\x02\x01\x03a b\x00" +
		"\x09\x09" + "\x01\x80\x00\x00\x00\x00\x00\x00\x02"
)

func TestATokenOfFormat2IsRead(t *testing.T) {
	ranges := []partitionRange{{HasNull: true, HasNaN: new(false), Lower: &[]byte{1}, Upper: &[]byte{2}}}
	deletes := manifest{
		Path: "s3://b/m.avro", Length: 9, SpecID: 1, Content: deleteManifest, AddedFiles: 2, AddedRows: 3, Partitions: &ranges,
	}
	want := token{
		Table: Name{"shop", "orders"}, TableUUID: "u", JobUID: "job", Attempt: 2, Checkpoint: 7,
		Layers:  []layer{{Manifests: []manifest{deletes}, Bytes: 40}},
		Journal: journal{Prefix: "s3://b/j-", First: 1, End: 3, SchemaID: 4, SpecID: 1, KeyIDs: []int{1}},
	}
	if got := testenv.Must(decodeTokens([][]byte{[]byte(tokenOfFormat2)}))(t); !reflect.DeepEqual(got, []token{want}) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPropertyOfFormat2IsRead(t *testing.T) {
	table := metadata{Properties: map[string]string{"weir.out.first": propertyOfFormat2}}
	got := testenv.Must(table.progressOf(ledger.Attempt{}, ledger.Part{Step: "out", Mark: ledger.Mark{Line: "first"}}))(t)
	if want := (progress{ledger.Mark{Line: "first", Number: 5, JobUID: "job", Checkpoint: 6}, "job", 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAJournalOfFormat2IsRead(t *testing.T) {
	piece := filepath.Join(t.TempDir(), "piece")
	testenv.Check(t, os.WriteFile(piece, []byte(pieceOfFormat2), 0o600))
	records := newSpool()
	defer records.close()
	testenv.Check(t, readPiece(t.Context(), storage{}, piece, records))

	id := Field{Type: Type{Kind: Long}}
	row := Type{Kind: Struct, Fields: Fields{id, {Type: ListOf(Type{Kind: String})}}}
	var got []Value
	testenv.Check(t, records.drain(func(key, rest string) error {
		d := decoder{rest: key + rest}
		if got = append(got, d.value(&id.Type)); rest != "" {
			got = append(got, d.value(&row))
		}
		return nil
	}))
	want := []Value{OfInt(-1), OfParts([]Value{OfInt(-1), OfParts([]Value{OfBytes("a b"), {}})}), OfInt(2)}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
