package kubetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/test/internal/tally/tallied"
)

// Folder opens a folder in storage.
func (s *Space) Folder(url string) objstore.Store {
	s.T.Helper()
	store, err := objstore.Open(url, s.Storage)
	s.Must(err)
	return store
}

// Put writes an object into a folder.
func (s *Space) Put(url, name string, data []byte) {
	s.T.Helper()
	s.Must(s.Folder(url).Put(s.T.Context(), name, bytes.NewReader(data), int64(len(data))))
}

// List returns the objects in a folder.
func (s *Space) List(url string) []objstore.Info {
	s.T.Helper()
	var objects []objstore.Info
	for object, err := range s.Folder(url).List(s.T.Context(), "") {
		s.Must(err)
		objects = append(objects, object)
	}
	return objects
}

// Output is the folder that the job's sink writes to.
func (j Job) Output() string { return j.Root + "/out/" + j.Name }

// PartNames lists the committed files of the job's output.
func (j Job) PartNames() []string {
	j.T.Helper()
	var names []string
	for _, object := range j.List(j.Output()) {
		if strings.HasPrefix(object.Name, "part-") && path.Ext(object.Name) == ".jsonl" {
			names = append(names, object.Name)
		}
	}
	return names
}

// Lines reads files of the job's output.
func (j Job) Lines(names ...string) []string {
	j.T.Helper()
	var lines []string
	store := j.Folder(j.Output())
	for _, name := range names {
		reader, err := store.Get(j.T.Context(), name, 0, objstore.ToEnd)
		j.Must(err)
		text, err := io.ReadAll(reader)
		j.Must(errors.Join(err, reader.Close()))
		lines = slices.AppendSeq(lines, strings.Lines(string(text)))
	}
	return lines
}

// Rows reads the output of a tally job.
func (j Job) Rows() []tallied.Row {
	j.T.Helper()
	return j.rowsIn(j.PartNames())
}

func (j Job) rowsIn(names []string) []tallied.Row {
	j.T.Helper()
	lines := j.Lines(names...)
	rows := make([]tallied.Row, len(lines))
	for i, line := range lines {
		j.Must(json.Unmarshal([]byte(line), &rows[i]))
	}
	return rows
}

// Writes waits until a version of a tally job commits output that is not there yet.
func (j Job) Writes(version string) {
	j.T.Helper()
	old := j.PartNames()
	j.Await(j.Name+" to write output as "+version, func() bool {
		added := slices.DeleteFunc(j.PartNames(), func(name string) bool { return slices.Contains(old, name) })
		old = append(old, added...)
		return slices.ContainsFunc(j.rowsIn(added), func(r tallied.Row) bool { return r.Version == version })
	})
}

// StopAndCheck suspends a tally job, and checks that its output follows exactly on that of the jobs before it.
func (j Job) StopAndCheck(before ...tallied.Row) []tallied.Row {
	j.T.Helper()
	j.Edit(Suspended(true))
	j.Ready(v1alpha1.JobSuspended)
	rows := j.Rows()
	if len(rows) == 0 {
		j.T.Fatalf("%s has written nothing", j.Name)
	}
	j.Must(tallied.Check(slices.Concat(before, rows)))
	return rows
}
