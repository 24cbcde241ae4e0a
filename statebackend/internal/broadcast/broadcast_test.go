package broadcast

import (
	"testing"

	"github.com/weirstream/weir/statebackend/internal/sorted"
)

func TestAVersionIsKeptOnlyWhileAViewMayReadIt(t *testing.T) {
	var shared Shared[int]
	var writer, reader View[int]
	writer.Join(&shared, true)
	reader.Join(&shared, false)
	shared.Start(sorted.Map[int]{})
	check := func(when string, wantItems, wantVersions int) {
		t.Helper()
		writer.Publish()
		versions := 0
		for v := shared.latest.Load(); v != nil; v = v.before.Load() {
			versions++
		}
		if items := reader.Items().Len(); items != wantItems || versions != wantVersions {
			t.Errorf("%s, the reader sees %d items and %d versions are kept; want %d and %d", when, items, versions, wantItems, wantVersions)
		}
	}
	for barrier := range uint64(3) {
		writer.Pass(barrier)
		writer.Touch()
		key := sorted.View([]byte{byte(barrier)})
		at, _ := writer.Items().Seek(key)
		writer.Items().Insert(at, key)
		check("while the writer goes ahead", 1, int(barrier)+1)
	}
	reader.Pass(1)
	check("one barrier behind", 2, 2)
	reader.Pass(2)
	check("once it has caught up", 3, 1)
}
