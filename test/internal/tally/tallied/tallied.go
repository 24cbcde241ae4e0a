// Package tallied is the output of the tally job, and the check that it is exact.
package tallied

import (
	"cmp"
	"fmt"
	"slices"
)

// The job's input is the numbers from zero, dealt in turn to Splits splits and to Keys keys.
const (
	Splits = 4
	Keys   = 101
)

// Row says that a record was the Nth of its key.
type Row struct {
	Index   int64  `json:"index"`
	Nth     int64  `json:"nth"`
	Version string `json:"version"`
}

// Check returns an error unless rows is the whole output of some checkpoint: each
// split read from its start without a gap or a repeat, and each key counted from one likewise.
func Check(rows []Row) error {
	bySplit, byKey := map[int64][]int64{}, map[int64][]int64{}
	for _, row := range rows {
		bySplit[row.Index%Splits] = append(bySplit[row.Index%Splits], row.Index/Splits)
		byKey[row.Index%Keys] = append(byKey[row.Index%Keys], row.Nth-1)
	}
	return cmp.Or(counted("the records of split", bySplit), counted("the counts of key", byKey))
}

func counted(what string, groups map[int64][]int64) error {
	for group, numbers := range groups {
		slices.Sort(numbers)
		for want, got := range numbers {
			if got != int64(want) {
				return fmt.Errorf("%s %d have %d where %d should be", what, group, got, want)
			}
		}
	}
	return nil
}
