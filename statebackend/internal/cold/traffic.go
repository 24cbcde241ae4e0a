package cold

import "sync/atomic"

// traffic is what a store has been asked to do.
type traffic struct {
	gets, scans, found, total atomic.Int64
	separating, readOften     atomic.Bool

	// These belong to the writer, and run from its last judgement. Large rows are those whose values could be kept apart.
	written, large, largeRows, foundBefore int64
	// recentRows and recentReads fade as more of either come.
	recentRows, recentReads, readsBefore int64
}

func (t *traffic) wrote(keyLen, valueLen int) {
	t.written += int64(keyLen + valueLen)
	t.recentRows += 1 + int64(valueLen)/separateFrom
	if valueLen >= separateFrom {
		t.large += int64(valueLen)
		t.largeRows++
	}
}

// judge decides about separation. It spares the rewriting of large values, and costs one more
// read for each, so it pays unless they are rare, or are read far more often than written.
func (t *traffic) judge() {
	if t.written < 256<<10 {
		return
	}
	found := t.found.Load()
	t.separating.Store(2*t.large > t.written && found-t.foundBefore < 4*t.largeRows)
	t.written, t.large, t.largeRows, t.foundBefore = 0, 0, 0, found
}

// judgeReads decides whether reads lose more by many runs than compactions would gain.
func (t *traffic) judgeReads() {
	const rowsPerRead, window = 16, 1 << 19
	reads := t.gets.Load() + t.scans.Load()
	t.recentReads, t.readsBefore = t.recentReads+reads-t.readsBefore, reads
	for t.recentRows+rowsPerRead*t.recentReads > window {
		t.recentRows, t.recentReads = t.recentRows/2, t.recentReads/2
	}
	t.readOften.Store(rowsPerRead*t.recentReads > t.recentRows)
}
