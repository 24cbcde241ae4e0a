package format

import (
	"math/rand/v2"
	"testing"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func TestATimestampIsReadAlikeWhateverCameBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		j := JSON{Style: Style{ISO: random.IntN(2) == 0}, IgnoreErrors: random.IntN(2) == 0}
		column := types.Type{Kind: types.Timestamp, Precision: 3 * random.IntN(4)}
		if random.IntN(2) == 0 {
			column.Kind = types.Instant
		}
		reader, minute := minuteReader{read: j.read}, ""
		for i := range 100 {
			if i%10 == 0 {
				minute = pick("2026-03-01", "1969-12-31", "2026-02-30", "   2026-03-01") + pick(" ", "T") + pick("23:59:", "23:", "00:00:")
			}
			seconds := pick("00", "07", "59", "60", "5", "x1") + pick("", "", ".", ".5", ".123", ".1234567", ".1234567891", ",5", ".1x")
			v := row.OfString(minute + seconds + pick("", "", "Z", "Z", "+01:00", " "))
			got, gotErr := reader.convert(v, &column)
			want, wantErr := j.read(v, column)
			if got != want || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("%s as %v is %s (%v), want %s (%v)", v.Text(), column, got.Describe(), gotErr, want.Describe(), wantErr)
			}
		}
	}
}
