package origin

import "testing"

func TestOriginsPrintHereAndElsewhere(t *testing.T) {
	counted := 0
	piece := FileFrom("big.jsonl", 4096, func() (int64, error) { counted++; return 100, nil })
	for _, tc := range []struct {
		origin          Origin
		here, elsewhere string
	}{
		{Origin{}, "", ""},
		{File("a.csv").At(7), "a.csv line 7", "a.csv line 7"},
		{Partition("t", 2).At(0), "topic t partition 2 offset 0", "topic t partition 2 offset 0"},
		{piece.At(2), "big.jsonl line 102", "big.jsonl line 2 counted from byte 4096"},
		{piece.At(3), "big.jsonl line 103", "big.jsonl line 3 counted from byte 4096"},
	} {
		data, _ := tc.origin.AppendBinary(nil)
		var sent Origin
		if err := sent.UnmarshalBinary(data); err != nil || tc.origin.String() != tc.here || sent.String() != tc.elsewhere {
			t.Errorf("got %q and %q (%v), want %q and %q", tc.origin, sent, err, tc.here, tc.elsewhere)
		}
	}
	if counted != 1 {
		t.Errorf("the lines were counted %d times, want once", counted)
	}
}
