package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weirstream/weir/internal/testenv"
)

func TestAFileHasFieldIDsAndStatisticsOverAllRowGroups(t *testing.T) {
	schema := testenv.Must(NewSchema([]Field{
		{Name: "z", Kind: Int64, Required: true, ID: 1},
		{Name: "text", Kind: Text, ID: 2},
		{Name: "m", Kind: Map, ID: 3, Fields: []Field{{Kind: Text, ID: 4}, {Kind: Float64, ID: 5}}},
		{Name: "l", Kind: List, ID: 6, Fields: []Field{{Kind: UUID, ID: 7}}},
	}, false))(t)
	var file bytes.Buffer
	w := testenv.Must(NewWriter(&file, schema, "Zstd"))(t)
	const rows = 40
	for i := range int64(rows) {
		record, start := Begin(nil, Struct)
		record = AppendText(AppendInt(record, i-3), strings.Repeat(string(rune('A'+i)), 1<<19))
		record, entries := Begin(record, Map)
		record = AppendFloat(AppendText(record, "nan"), math.NaN())
		record = End(AppendFloat(AppendText(record, "i"), float64(i+1)), entries)
		if err := w.Write(End(AppendNull(record), start)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}

	written := testenv.Must(parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len())))(t).Metadata()
	ids := map[string]int32{}
	for _, element := range written.Schema {
		ids[element.Name] = element.FieldID
	}
	for name, want := range map[string]int32{"z": 1, "text": 2, "m": 3, "key": 4, "value": 5, "l": 6, "element": 7} {
		if ids[name] != want {
			t.Errorf("%s has the id %d, want %d", name, ids[name], want)
		}
	}
	if len(written.RowGroups) != 2 || written.Schema[1].Name != "z" {
		t.Errorf("got %d row groups, and %s first", len(written.RowGroups), written.Schema[1].Name)
	}
	if file.Len() > 100<<10 {
		t.Errorf("the file has %d bytes; does its footer hold long values?", file.Len())
	}
	s, number := w.Statistics(), binary.LittleEndian.Uint64
	if z := s[0]; z.Values != rows || int64(number(z.Min)) != -3 || number(z.Max) != rows-4 || z.Size == 0 {
		t.Errorf("z: %+v", z)
	}
	if v := s[3]; v.Field.ID != 5 || v.NaNs != rows || number(v.Min) != math.Float64bits(1) || number(v.Max) != math.Float64bits(rows) {
		t.Errorf("value: %+v", v)
	}
	if l := s[4]; l.Nulls != rows || l.Min != nil {
		t.Errorf("element: %+v", l)
	}
}
