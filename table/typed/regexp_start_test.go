package typed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSkippingFindsTheSameMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	drawn := func(most int, from ...string) (text string) {
		for range random.IntN(most + 1) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	skipped := 0
	for range 3000 {
		pattern := drawn(5, "a", "ab", "é", "^", `\b`, `\B`, "(&|^)", "(a|é)", ".", "b?", "[^&]*", "$", "(?m)^", "(?i:A)")
		m, err := compileSearch(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			s := drawn(24, "a", "b", "é", "&", "\n", " ", "xxxxx")
			tail, possible := m.tail(s)
			var got []string
			if possible {
				got = m.FindStringSubmatch(tail)
			}
			if want := m.FindStringSubmatch(s); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %q, want %q", pattern, s, got, want)
			}
			skipped += len(s) - len(tail)
		}
	}
	if skipped == 0 {
		t.Error("nothing was ever skipped")
	}
}
