package codec_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/testenv"
)

// plain holds what the CBOR library encodes just as this package does.
type plain struct {
	Embedded
	Bool    bool
	I8      int8
	I16     int16
	I32     int32
	I64     int64
	U8      uint8
	U16     uint16
	U32     uint32
	U64     uint64
	F32     float32
	F64     float64
	Text    string `json:"text"`
	Bytes   []byte `cbor:"b" json:"ignored"`
	Number  int    `cbor:"-7,keyasint"`
	ID      [4]byte
	Pair    [2]string
	Texts   []string
	Counts  map[string]int
	ByPoint map[point][]string
	Child   *Embedded
}

type Embedded struct{ Depth uint }

type point struct {
	_    struct{} `cbor:",toarray"`
	X, Y int16
}

// rich holds the rest.
type rich struct {
	At      time.Time
	Stamp   stamp
	Big     *big.Int
	Addr    netip.Addr
	Own     ownBinary
	Words   *ownCBOR
	Raw     json.RawMessage
	Doc     jsonKey
	ToSlice *[]int
	Tree    *tree
}

type stamp time.Time

type tree struct {
	Name     string
	Children []tree
	Next     *tree
}

type jsonKey string

func (jsonKey) JSONText() {}

type ownBinary struct{ data []byte }

func (o ownBinary) MarshalBinary() ([]byte, error) {
	if string(o.data) == "fail" {
		return nil, errors.New("no luck")
	}
	return o.data, nil
}

func (o *ownBinary) UnmarshalBinary(b []byte) error {
	o.data = append([]byte(nil), b...)
	return nil
}

type ownCBOR struct{ words []string }

func (o *ownCBOR) MarshalCBOR() ([]byte, error) { return cbor.Marshal(o.words) }
func (o *ownCBOR) UnmarshalCBOR(b []byte) error { return cbor.Unmarshal(b, &o.words) }

func sampleRich() rich {
	return rich{
		At:      time.Date(2026, 1, 2, 3, 4, 5, 6, time.FixedZone("", 5*3600+45*60)),
		Stamp:   stamp(time.Unix(-1, 0).UTC()),
		Big:     new(big.Int).Lsh(big.NewInt(-1), 70),
		Addr:    netip.MustParseAddr("10.0.0.1"),
		Own:     ownBinary{[]byte("own")},
		Words:   &ownCBOR{[]string{"a", "<b>"}},
		Raw:     json.RawMessage(`{"n":1.50}`),
		Doc:     `[1,"x"]`,
		ToSlice: &[]int{1},
		Tree:    &tree{Name: "root", Children: []tree{{Name: "leaf"}}},
	}
}

func mustFor[T any](t testing.TB) codec.Codec[T] {
	t.Helper()
	return testenv.Must(codec.For[T]())(t)
}

func mustKeyFor[K any](t testing.TB) codec.Key[K] {
	t.Helper()
	return testenv.Must(codec.KeyFor[K]())(t)
}

func encode[T any](t testing.TB, v T) []byte {
	t.Helper()
	data, err := mustFor[T](t).Append(nil, &v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	if err := mustFor[T](t).Decode(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// stored returns info as a manifest gives it back.
func stored(t testing.TB, info codec.Info) (back codec.Info) {
	t.Helper()
	text, err := json.Marshal(info)
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

// wantError checks that err mentions want, or is nil if want is empty.
func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
