package tallied

import (
	"slices"
	"testing"
)

func TestCheck(t *testing.T) {
	var exact []Row
	for index := range int64(3 * Keys) {
		exact = append(exact, Row{Index: index, Nth: index/Keys + 1})
	}
	if err := Check(exact); err != nil {
		t.Errorf("exact output is refused: %v", err)
	}
	for name, rows := range map[string][]Row{
		"a lost row":    exact[1:],
		"a doubled row": append(slices.Clone(exact), exact[7]),
		"dropped state": append(slices.Clone(exact), Row{Index: 3 * Keys, Nth: 1}),
	} {
		if Check(rows) == nil {
			t.Errorf("%s goes unnoticed", name)
		}
	}
}
