package parquet_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/parquet"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// write commits the records as one checkpoint's output.
func write[T any](t testing.TB, sink stream.Sink[T], records ...T) error {
	w, err := sink.Open(t.Context(), stream.SinkTask{Attempt: stream.Attempt{JobUID: "uid", Step: "out", Number: 1}})
	if err != nil {
		return err
	}
	defer w.Close()
	for _, record := range records {
		if err := w.Write(record, time.Time{}); err != nil {
			return err
		}
	}
	prepared := testenv.Must(w.Prepare(stream.Barrier{Settle: true}))(t)
	return sink.(stream.Committer).Commit(t.Context(), prepared.Ready)
}

func read[T any](t testing.TB, path string, opts ...file.SourceOption) ([]T, []stream.BadRecord) {
	t.Helper()
	records, bad, err := streamtest.ReadAll(t.Context(), parquet.Source[T](path, opts...))
	testenv.Check(t, err)
	return records, bad
}

func wantRecords[T any](t *testing.T, path string, want ...T) {
	t.Helper()
	got, bad := read[T](t, path)
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateComparable(netip.Addr{})); diff != "" || len(bad) > 0 {
		t.Errorf("rejected %v; the records differ:\n%.2000s", bad, diff)
	}
}

type Audit struct{ By string }

type line struct {
	Item  string
	Sizes [][]*int16
	Price *string `parquet:"price,decimal(38,10)"`
}

type order struct {
	Audit
	ID      uint64 `json:"id,omitempty"`
	Total   string `parquet:"total,decimal(9,2)"`
	Ratio   float32
	Paid    bool
	Placed  time.Time `parquet:"placed,nanos"`
	Day     time.Time `parquet:"day,date"`
	From    netip.Addr
	Lines   []line
	Tags    map[string][]string
	Raw     []byte
	Next    *line
	Ignored int `parquet:"-"`
}

func randomOrder(r *rand.Rand) order {
	some := func() int { return r.IntN(4) - 1 } // -1 stands for nil
	o := order{
		Audit: Audit{fmt.Sprint("é", r.IntN(5))}, ID: r.Uint64(), Total: fmt.Sprintf("-%d.%02d", 1+r.IntN(9999999), r.IntN(100)),
		Ratio: r.Float32(), Paid: some() > 0, Placed: time.Unix(0, r.Int64()-1<<62), From: netip.IPv6Loopback(),
		Day: time.Date(1+r.IntN(9999), 2, 3, 0, 0, 0, 0, time.UTC),
	}
	if some() >= 0 {
		o.Lines, o.Tags, o.Raw = []line{}, map[string][]string{}, []byte{}
	}
	for i := range max(0, some()) {
		l := line{Item: strings.Repeat("x", r.IntN(300)), Price: new(fmt.Sprintf("-1%027d.%010d", r.Int64(), i))}
		for range max(0, some()) {
			l.Sizes = append(l.Sizes, [][]*int16{nil, {}, {nil, new(int16(r.Int()))}}[r.IntN(3)])
		}
		o.Lines, o.Next, o.Raw = append(o.Lines, l), &l, append(o.Raw, 0xFF)
		o.Tags = map[string][]string{"none": nil, l.Item: {"a", ""}}
	}
	return o
}

func TestStructsComeBackWithEachCodec(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, codec := range []file.Compression{"", file.Uncompressed, file.Gzip, file.Zstd, file.LZ4, file.Brotli} {
		orders, dir := make([]order, map[bool]int{true: 3000, false: 50}[codec == ""]), t.TempDir()
		for i := range orders {
			orders[i] = randomOrder(r)
		}
		testenv.Check(t, write(t, parquet.Sink[order](dir, codec), orders...))
		wantRecords(t, dir, orders...)

		// A struct may have fewer fields at any depth.
		type priced struct{ Lines []struct{ Price string } }
		some, _ := read[priced](t, dir)
		for i, o := range orders {
			if last := len(o.Lines) - 1; len(some[i].Lines) != last+1 || last >= 0 && some[i].Lines[last].Price != *o.Lines[last].Price {
				t.Fatalf("order %d has the prices %v", i, some[i])
			}
		}
	}
}

func TestMapsGetTypesThatLoseNothing(t *testing.T) {
	type record = map[string]any
	dir, at := t.TempDir(), time.Unix(5, 7).UTC()
	testenv.Check(t, write(t, parquet.Sink[record](dir),
		record{"number": 1, "long": math.MaxInt64, "mixed": "a", "exact": json.Number("1.5"), "in": record{"a": true}, "none": nil},
		record{"number": math.NaN(), "long": 0.5, "mixed": []int{1}, "exact": uint64(math.MaxUint64), "in": record{"b": at}, "empty": record{}},
	))
	wantRecords(t, dir,
		record{
			"number": 1.0, "long": float64(math.MaxInt64), "mixed": "a", "exact": json.Number("1.5"),
			"in": record{"a": true, "b": nil}, "none": nil, "empty": nil,
		},
		record{
			"number": math.NaN(), "long": 0.5, "mixed": []any{1.0}, "exact": json.Number("18446744073709551615.0"),
			"in": record{"a": nil, "b": at}, "none": nil, "empty": record{},
		})
	type long struct{ Long string }
	wantRecords(t, dir, long{"9223372036854775807"}, long{"0.5"})
}

func TestMembersPastTheLimitShareOneColumn(t *testing.T) {
	dir, record := t.TempDir(), map[string]any{}
	for i := range 1002 {
		record[fmt.Sprintf("k%04d", i)] = i
	}
	testenv.Check(t, write(t, parquet.Sink[map[string]any](dir), record))
	type tail struct {
		K0999 int
		Other string `parquet:"_other"`
	}
	wantRecords(t, dir, tail{999, `{"k1000":1000,"k1001":1001}`})
}

func TestFoldersAreColumns(t *testing.T) {
	type written struct{ N int }
	type found struct {
		N    int
		Day  time.Time
		Shop *string
	}
	dir := t.TempDir()
	by := []file.Partition[written]{
		{Name: "day", Value: func(written, time.Time) (string, error) { return "2026-03-01", nil }},
		{Name: "shop", Value: func(w written, _ time.Time) (string, error) { return []string{"", "a/b=c"}[w.N], nil }},
		{Name: "N", Value: func(written, time.Time) (string, error) { return "9", nil }},
	}
	testenv.Check(t, write(t, parquet.PartitionedSink(dir, by), written{0}, written{1}))
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	wantRecords(t, dir, found{0, day, nil}, found{1, day, new("a/b=c")})
}

type numbered struct {
	N    int32
	Text string
	List []int64 // which the library writes as old files have it, without a LIST
}

// rowGroups writes a file of ten row groups.
func rowGroups(t *testing.T) (path string, rows []numbered) {
	for i := range int32(1000) {
		rows = append(rows, numbered{i, fmt.Sprint("text ", i), []int64{int64(i), 1}[:i%3]})
	}
	path = filepath.Join(t.TempDir(), "in.parquet")
	testenv.Check(t, library.WriteFile(path, rows, library.MaxRowsPerRowGroup(100), library.PageBufferSize(256)))
	return path, rows
}

func TestRowGroupsAreSplitsThatResumeAtAnyRow(t *testing.T) {
	path, want := rowGroups(t)
	for size, wantSplits := range map[int64]int{1 << 10: 10, 1 << 20: 1} {
		source := parquet.Source[numbered](path, file.SplitSize(size))
		splits := testenv.Must(source.Discover(t.Context(), stream.Discovery{First: true}))(t).Splits
		var got []numbered
		for _, split := range splits {
			for err := error(nil); !errors.Is(err, io.EOF); {
				r := testenv.Must(source.Open(t.Context(), split))(t)
				var chunk streamtest.Chunk[numbered]
				if chunk, err = streamtest.Read(t.Context(), r, 25); err != nil && !errors.Is(err, io.EOF) {
					t.Fatal(err)
				}
				got, split.Position = append(got, chunk.Values...), chunk.Position
				testenv.Check(t, r.Close())
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(splits) != wantSplits {
			t.Errorf("got %d splits, want %d:\n%.2000s", len(splits), wantSplits, diff)
		}
	}
}

func TestSparksTimestampsAreRead(t *testing.T) {
	type old struct{ At deprecated.Int96 }
	type record struct{ At time.Time }
	const noon, julian2000 = 12*time.Hour + 1, 2_451_545
	path := filepath.Join(t.TempDir(), "in.parquet")
	testenv.Check(t, library.WriteFile(path, []old{{deprecated.Int96{uint32(noon % (1 << 32)), uint32(noon >> 32), julian2000}}}))
	wantRecords(t, path, record{time.Date(2000, 1, 1, 12, 0, 0, 1, time.UTC)})
}

func TestAFileMayBeTouchedButNotChangedUnderItsPosition(t *testing.T) {
	path, rows := rowGroups(t)
	source := parquet.Source[numbered](path)
	split := testenv.Must(source.Discover(t.Context(), stream.Discovery{First: true}))(t).Splits[0]
	r := testenv.Must(source.Open(t.Context(), split))(t)
	split.Position = testenv.Must(streamtest.Read(t.Context(), r, 10))(t).Position
	testenv.Check(t, errors.Join(r.Close(), os.Chtimes(path, time.Time{}, time.Unix(1, 0))))
	r = testenv.Must(source.Open(t.Context(), split))(t)
	if next := testenv.Must(streamtest.Read(t.Context(), r, 1))(t).Values; next[0].N != 10 {
		t.Errorf("it went on with %v", next)
	}
	testenv.Check(t, errors.Join(r.Close(), library.WriteFile(path, rows[1:])))
	if _, err := source.Open(t.Context(), split); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}

func TestABadFileIsOneBadRecord(t *testing.T) {
	path, _ := rowGroups(t)
	whole := string(testenv.Must(os.ReadFile(path))(t))
	for content, want := range map[string]string{
		whole[:len(whole)/2]: "cut short",
		"PAR1":               "cut short",
		"":                   "is empty",
		`{"N":1}`:            "is not Parquet",
		whole[:len(whole)-900] + whole[len(whole)-8:]: "is damaged",
		whole[:40] + "damage" + whole[46:]:            "is damaged (column N",
	} {
		testenv.Check(t, os.WriteFile(path, []byte(content), 0o600))
		got, bad := read[numbered](t, path)
		if len(got) > 0 || len(bad) != 1 || !strings.HasPrefix(bad[0].Origin, path) || !strings.Contains(bad[0].Error, want) {
			t.Errorf("got %d records and %v, want %q", len(got), bad, want)
		}
	}
	// The last file's damage is in a column that is not fetched.
	testenv.Check(t, os.WriteFile(path, []byte(whole[:40]+"damage"+whole[46:]), 0o600))
	if got, bad := read[struct{ Text string }](t, path); len(got) != 1000 || len(bad) > 0 {
		t.Errorf("got %d records and %v", len(got), bad)
	}
}

func TestDamageAnywhereEndsInRecordsOrBadRecords(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	testenv.Check(t, write(t, parquet.Sink[order](dir, file.Uncompressed), randomOrder(r), randomOrder(r), randomOrder(r)))
	path := testenv.Must(filepath.Glob(dir + "/part-*"))(t)[0]
	whole := testenv.Must(os.ReadFile(path))(t)
	for range 1000 {
		damaged, at := []byte(string(whole)), r.IntN(len(whole))
		damaged[at] = byte(r.Int())
		testenv.Check(t, os.WriteFile(path, damaged, 0o600))
		if got, bad := read[map[string]any](t, path); len(got) < 3 && len(bad) == 0 || len(got)+len(bad) > 3 {
			t.Fatalf("with byte %d as %d, got %d records and %v", at, damaged[at], len(got), bad)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	path, _ := rowGroups(t)
	firstError := func(bad []stream.BadRecord, count int) string {
		if len(bad) != count {
			return fmt.Sprint(len(bad), " bad records")
		}
		return bad[0].Origin + ": " + bad[0].Error
	}
	_, missing := read[struct{ Txet string }](t, path)
	_, mistyped := read[struct{ Text int }](t, path)
	_, tooLarge := read[struct{ N int8 }](t, path)
	type chain struct{ Next *chain }
	type money struct {
		Total string `parquet:",decimal(3,1)"`
	}
	type misspelt struct {
		At time.Time `parquet:",milis"`
	}
	type exact struct {
		At time.Time `parquet:",nanos"`
	}
	dir := t.TempDir()
	for _, c := range [][2]any{
		{firstError(missing, 1), "no column fits the field Txet"},
		{firstError(mistyped, 1), `column "Text": its type is text, which does not fit a int`},
		{firstError(tooLarge, 1000-128), `in.parquet row 129: column "N": 128 does not fit a int8`},
		{write(t, parquet.Sink[int](dir)), "has no columns"},
		{write(t, parquet.Sink[chain](dir)), "holds itself"},
		{write(t, parquet.Sink[misspelt](dir)), `option "milis"`},
		{write(t, parquet.Sink[money](dir), money{"99.95"}), `field "Total": 100.0 does not fit the type decimal(3, 1)`},
		{write(t, parquet.Sink[exact](dir), exact{}), "outside the years 1678 to 2261"},
		{write(t, parquet.Sink[money](dir+"/out.csv")), "says CSV, but the format is Parquet"},
		{write(t, parquet.Sink[money](dir, file.Compression("LZO"))), "use Snappy"},
		{write(t, file.Sink[money](dir, file.Parquet)), "that format's own sink"},
		{parquet.Source[money]("in.csv").(stream.Validator).Validate(), "says CSV, but the format is Parquet"},
	} {
		if got := fmt.Sprint(c[0]); !strings.Contains(got, c[1].(string)) {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}
