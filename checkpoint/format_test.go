package checkpoint

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// The folders in testdata were written in format 1. Never regenerate them: add others.
func TestFormat1StaysReadable(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	f := open(t, filepath.Join(dir, "job"), objstore.Config{})
	claim := Claim{Cluster: "east", UID: "b", Sequence: 3, RollBackFrom: "second"}
	_, _, err := f.Peek(t.Context(), claim)
	wantFailure(t, err, control.ReasonSuperseded)
	claim.Sequence = 4
	_, _, err = f.Peek(t.Context(), claim)
	wantFailure(t, err, control.ReasonRollbackRefused)

	claim.RollBackFrom, claim.Restore = "", jobconfig.Restore{Empty: true, Generation: 1}
	j := start(t, f, claim)
	j.wantState("b")
	if j.Attempt() != 3 || j.NextID() != 3 || !slices.Equal(j.FormerUIDs(), []string{"a"}) ||
		j.Restored() != (control.Restored{Checkpoint: 2, Generation: 1}) || string(j.Manifest().Step("out").Sink.Ready[0]) != "b" {
		t.Errorf("the head is %+v, and restored %+v", j.record, j.Restored())
	}
	start(t, newFolder(t), restoring(jobconfig.Restore{URL: filepath.Join(dir, "savepoint")})).wantState("b")
}

// FuzzStoredRecords gives any body a valid checksum, so that the checks behind it are reached.
func FuzzStoredRecords(f *testing.F) {
	f.Add([]byte(`{"attempt":1,"lastID":1,"checkpoints":[{"id":1,"manifest":"checkpoints/1/1-x.json"}]}`))
	f.Add([]byte(`{"id":1,"maxParallelism":4,"steps":[{"name":"a","parts":[{"tablets":[{"files":{"1":{"name":"data/1/w0-0-x"}}}]}]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		folder := open(t, "memory://fuzz", objstore.Config{})
		data := fmt.Appendf(nil, `{"format":1,"checksum":%d,"body":%s}`, crc32.Checksum(body, castagnoli), body)
		var named []string
		if m := new(Manifest); folder.unseal("manifest", data, m) == nil {
			for file := range m.Files() {
				named = append(named, file.Name)
			}
		}
		if h := new(headRecord); folder.unseal(headName, data, h) == nil {
			h.trim(1)
			if e, ok := h.current(); ok {
				named = append(named, e.Manifest)
			}
		}
		for _, name := range named {
			if !filepath.IsLocal(name) {
				t.Errorf("accepted the name %q", name)
			}
		}
	})
}
