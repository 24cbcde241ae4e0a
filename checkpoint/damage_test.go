package checkpoint

import (
	"bytes"
	"io"
	"net/http"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
)

var harms = map[string]func(t *testing.T, f *Folder, name string){
	"missing": func(t *testing.T, f *Folder, name string) { testenv.Check(t, f.store.Delete(t.Context(), name)) },
	"emptied": func(t *testing.T, f *Folder, name string) { rewrite(t, f, name, func([]byte) []byte { return nil }) },
	"cut": func(t *testing.T, f *Folder, name string) {
		rewrite(t, f, name, func(data []byte) []byte { return data[:len(data)/2] })
	},
	"flipped": func(t *testing.T, f *Folder, name string) {
		rewrite(t, f, name, func(data []byte) []byte { data[len(data)/2] ^= 1; return data })
	},
}

func TestADamagedHeadOrManifestNeverStartsEmpty(t *testing.T) {
	for how, harm := range harms {
		for _, victim := range []string{"head", "manifest"} {
			t.Run(how+" "+victim, func(t *testing.T) {
				f := newFolder(t)
				j := start(t, f, Claim{Retain: 2})
				j.checkpoint("older")
				j.checkpoint("newest")
				name := map[string]string{"head": headName, "manifest": j.record.Checkpoints[1].Manifest}[victim]
				harm(t, f, name)

				_, err := crashAfter(t, f, 0).Claim(t.Context(), restoring(jobconfig.Restore{Empty: true}))
				wantFailure(t, err, control.ReasonDamagedState, f.URL()+"/"+name)
				_, err = f.Latest(t.Context())
				wantFailure(t, err, control.ReasonDamagedState, name)
				testenv.WantError(t, err, map[string]string{"head": "weir state copy --checkpoint", "manifest": "older checkpoint"}[victim])

				salvaged, err := f.Checkpoint(t.Context(), 1)
				if testenv.Check(t, err); stateOf(t, f, salvaged) != "older" {
					t.Errorf("salvaged %+v", salvaged)
				}
				fresh := start(t, f, restoring(jobconfig.Restore{Empty: true, Now: true}))
				if fresh.wantState(""); fresh.Attempt() != 2 || fresh.NextID() != 3 {
					t.Errorf("attempt %d goes on at %d", fresh.Attempt(), fresh.NextID())
				}
			})
		}
	}
}

func TestADamagedStateFileIsNamed(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		j := start(t, f, Claim{})
		for how, harm := range harms {
			m := j.checkpoint("some state")
			file := keyedFile(m)
			harm(t, f, file.Name)
			_, restoreErr := open(t, t.TempDir(), f.config).Claim(t.Context(), restoring(jobconfig.Restore{URL: f.URL()}))
			errs := []error{
				j.files.Download(t.Context(), file, io.Discard),
				j.files.ReadAt(t.Context(), file, make([]byte, file.Size), 0),
				f.Savepoint(t.Context(), m, newFolder(t), "id", nil),
				restoreErr,
			}
			if how != "flipped" {
				errs = append(errs,
					j.files.ReadAt(t.Context(), file, make([]byte, 3), 6),
					f.Savepoint(t.Context(), m, open(t, f.URL()+"-"+how, f.config), "id", nil))
			}
			for _, err := range errs {
				wantFailure(t, err, control.ReasonDamagedState, f.URL()+"/"+file.Name)
			}
		}
	})
}

func TestNoFlippedBitChangesASavepoint(t *testing.T) {
	f := savepointOf(t, "a")
	data, _, err := f.load(t.Context(), savepointName)
	testenv.Check(t, err)
	var want savepointRecord
	testenv.Check(t, f.unseal(savepointName, data, &want))
	for bit := range 8 * len(data) {
		flipped := bytes.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		var got savepointRecord
		if f.unseal(savepointName, flipped, &got) == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("accepted %s", flipped)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	newer := func([]byte) []byte { return []byte(`{"format":99,"checksum":"of another kind"}`) }
	f, savepoint := newFolder(t), savepointOf(t, "a")
	start(t, f, Claim{})
	rewrite(t, f, headName, newer)
	rewrite(t, savepoint, savepointName, newer)
	_, err := f.Claim(t.Context(), restoring(jobconfig.Restore{Empty: true, Now: true}))
	wantFailure(t, err, control.ReasonIncompatibleState, "format version 99", "newer release")
	_, err = savepoint.Latest(t.Context())
	wantFailure(t, err, control.ReasonIncompatibleState, "format version 99", "newer release")
}

func TestAPathInAManifestCannotLeaveItsFolder(t *testing.T) {
	for _, tc := range []struct{ local, stored string }{
		{"1.sst", "../other/data/1/w0-0-x"},
		{"1.sst", "/data/1/w0-0-x"},
		{"1.sst", "data/1/w0-0-x/../../../../y"},
		{"1.sst", headName},
		{"../1.sst", "data/1/w0-0-x"},
	} {
		f := savepointOf(t, "a")
		m := wantLatest(t, f, "a")
		m.Steps[0].Parts[0].Tablets[0].Files[tc.local] = File{Name: tc.stored}
		data, err := seal(&savepointRecord{Manifest: *m})
		testenv.Check(t, err)
		testenv.Check(t, f.put(t.Context(), savepointName, data))
		_, err = f.Latest(t.Context())
		wantFailure(t, err, control.ReasonDamagedState, "is not valid")
	}
}

func TestFilesOutlastAShortOutage(t *testing.T) {
	var failures atomic.Int64
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusInsufficientStorage) // which the client itself does not try again
			return
		}
		server.ServeHTTP(w, r)
	})
	j := start(t, open(t, b.URL, b.Config), Claim{})
	failures.Store(2)
	file := j.upload("some state")
	failures.Store(2)
	part := make([]byte, 5)
	testenv.Check(t, j.files.ReadAt(t.Context(), file, part, 5))
	failures.Store(2)
	testenv.Check(t, j.files.Download(t.Context(), file, io.Discard))

	failures.Store(writeTries)
	_, err := j.files.Upload(t.Context(), "", bytes.NewReader(part), 5)
	testenv.WantError(t, err, "507")
	if usage := j.files.Usage(); string(part) != "state" || len(usage.Held) != 1 || j.files.UploadedBytes() != file.Size {
		t.Errorf("read %q, uploaded %d bytes, and uses %+v", part, j.files.UploadedBytes(), usage)
	}
}
