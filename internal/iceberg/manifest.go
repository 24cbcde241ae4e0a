package iceberg

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// What a manifest lists, what a file holds, and what an entry says of its file.
const (
	dataManifest, deleteManifest = 0, 1
	dataRows, equalityDeletes    = 0, 2
	existingEntry, addedEntry    = 0, 1
)

// manifestPrefix starts the names of the manifests that Weir writes. It rewrites no others.
const manifestPrefix = "weir-"

// A manifest is an element of a snapshot's list. Tokens hold it as JSON.
type manifest struct {
	Path          string `avro:"manifest_path" json:"path"`
	Length        int64  `avro:"manifest_length" json:"length"`
	SpecID        int    `avro:"partition_spec_id" json:"spec"`
	Content       int    `avro:"content" json:"content"`
	Sequence      int64  `avro:"sequence_number" json:"-"`
	MinSequence   int64  `avro:"min_sequence_number" json:"-"`
	SnapshotID    int64  `avro:"added_snapshot_id" json:"-"`
	AddedFiles    int64  `avro:"added_files_count" json:"files"`
	ExistingFiles int64  `avro:"existing_files_count" json:"-"`
	DeletedFiles  int64  `avro:"deleted_files_count" json:"-"`
	AddedRows     int64  `avro:"added_rows_count" json:"rows"`
	ExistingRows  int64  `avro:"existing_rows_count" json:"-"`
	DeletedRows   int64  `avro:"deleted_rows_count" json:"-"`

	Partitions  *[]partitionRange `avro:"partitions" json:"partitions"`
	KeyMetadata *[]byte           `avro:"key_metadata" json:"-"`
}

// A partitionRange says which values a partition field has in a manifest.
type partitionRange struct {
	HasNull bool    `avro:"contains_null" json:"null"`
	HasNaN  *bool   `avro:"contains_nan" json:"nan"`
	Lower   *[]byte `avro:"lower_bound" json:"lower"`
	Upper   *[]byte `avro:"upper_bound" json:"upper"`
}

// An entry is a file in a manifest. A new one inherits its numbers from the manifest, so a retry rewrites nothing.
type entry struct {
	Status       int      `avro:"status"`
	SnapshotID   *int64   `avro:"snapshot_id"`
	Sequence     *int64   `avro:"sequence_number"`
	FileSequence *int64   `avro:"file_sequence_number"`
	File         dataFile `avro:"data_file"`
}

type dataFile struct {
	Content     int                `avro:"content"`
	Path        string             `avro:"file_path"`
	Format      string             `avro:"file_format"`
	Partition   map[string]any     `avro:"partition"`
	Rows        int64              `avro:"record_count"`
	Size        int64              `avro:"file_size_in_bytes"`
	Values      []ofColumn[int64]  `avro:"value_counts"`
	Nulls       []ofColumn[int64]  `avro:"null_value_counts"`
	NaNs        []ofColumn[int64]  `avro:"nan_value_counts"`
	Lower       []ofColumn[[]byte] `avro:"lower_bounds"`
	Upper       []ofColumn[[]byte] `avro:"upper_bounds"`
	EqualityIDs *[]int             `avro:"equality_ids"`
}

type ofColumn[T any] struct {
	ID    int `avro:"key"`
	Value T   `avro:"value"`
}

// A container is an Avro file that is being written.
type container struct {
	*ocf.Writer
	data bytes.Buffer
}

func newContainer(schema *avro.Schema, header map[string]string) (c *container, err error) {
	metadata := map[string][]byte{"format-version": []byte(strconv.Itoa(formatVersion))}
	for key, value := range header {
		metadata[key] = []byte(value)
	}
	c = &container{}
	c.Writer, err = ocf.NewWriter(&c.data, schema, ocf.WithMetadata(metadata), ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)))
	return c, err
}

func (c *container) store(ctx context.Context, files storage, url string) (size int64, err error) {
	if err := c.Close(); err != nil {
		return 0, err
	}
	size = int64(c.data.Len())
	return size, files.put(ctx, url, bytes.NewReader(c.data.Bytes()), size)
}

// readContainer calls take with each record of an Avro file.
func readContainer[T any](ctx context.Context, files storage, url string, take func(T) error) error {
	body, err := files.get(ctx, url)
	if err != nil {
		return err
	}
	defer body.Close()
	reader, err := ocf.NewReader(body, ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", url, err)
	}
	defer reader.Close()
	for {
		var record T
		switch err := reader.Decode(&record); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", url, err)
		}
		if err := take(record); err != nil {
			return err
		}
	}
}

// A manifestWriter lists files of one content and one spec.
type manifestWriter struct {
	*container
	manifest
	partitioners []partitioner
	// ranges has the values so far of each partition field.
	ranges []extent
}

func newManifestWriter(l layout, content int) (*manifestWriter, error) {
	schema, err := entrySchema(l.partitioners)
	if err != nil {
		return nil, err
	}
	columns, columnsErr := json.Marshal(l.schema)
	fields, fieldsErr := json.Marshal(l.spec.Fields)
	c, err := newContainer(schema, map[string]string{
		"schema": string(columns), "schema-id": strconv.Itoa(l.schema.ID),
		"partition-spec": string(fields), "partition-spec-id": strconv.Itoa(l.spec.ID),
		"content": []string{"data", "deletes"}[content],
	})
	w := &manifestWriter{c, manifest{SpecID: l.spec.ID, Content: content}, l.partitioners, make([]extent, len(l.partitioners))}
	return w, errors.Join(columnsErr, fieldsErr, err)
}

// add lists a new file in the partition with those values.
func (w *manifestWriter) add(file dataFile, partition []Value) error {
	file.Partition = map[string]any{}
	for i, p := range w.partitioners {
		file.Partition[avroName(p.field)] = avroValue(partition[i], p.field.Type)
		w.ranges[i].add(partition[i], &p.field.Type)
	}
	w.AddedFiles++
	w.AddedRows += file.Rows
	return w.Encode(&entry{Status: addedEntry, File: file})
}

// carryOver lists the files of one of Weir's manifests that has been committed.
func (w *manifestWriter) carryOver(ctx context.Context, files storage, from manifest) error {
	if from.Partitions != nil {
		for i, r := range *from.Partitions {
			w.ranges[i].addRange(r, &w.partitioners[i].field.Type)
		}
	}
	w.MinSequence = min(cmp.Or(w.MinSequence, from.MinSequence), from.MinSequence)
	return readContainer(ctx, files, from.Path, func(e entry) error {
		e.Status, e.SnapshotID = existingEntry, cmp.Or(e.SnapshotID, &from.SnapshotID)
		e.Sequence, e.FileSequence = cmp.Or(e.Sequence, &from.Sequence), cmp.Or(e.FileSequence, &from.Sequence)
		w.ExistingFiles++
		w.ExistingRows += e.File.Rows
		return w.Encode(&e)
	})
}

func (w *manifestWriter) finish(ctx context.Context, files storage, folder string) (_ manifest, err error) {
	ranges := []partitionRange{}
	for i, p := range w.partitioners {
		ranges = append(ranges, w.ranges[i].asRange(p.field.Type))
	}
	// Readers disagree on the order of UUIDs, and some would pass over the manifest.
	if !slices.ContainsFunc(w.partitioners, func(p partitioner) bool { return p.field.Type.Kind == UUID }) {
		w.Partitions = &ranges
	}
	w.Path = folder + manifestPrefix + uuid.NewString() + "-m0.avro"
	w.Length, err = w.store(ctx, files, w.Path)
	return w.manifest, err
}

// readList returns a snapshot's manifests, and none for nil.
func readList(ctx context.Context, files storage, s *snapshot) (manifests []manifest, err error) {
	if s == nil {
		return nil, nil
	}
	type listed struct {
		manifest
		// Apache's writers used these names until version 1.4.
		Added    int64 `avro:"added_data_files_count"`
		Existing int64 `avro:"existing_data_files_count"`
		Deleted  int64 `avro:"deleted_data_files_count"`
	}
	err = readContainer(ctx, files, s.ManifestList, func(m listed) error {
		m.AddedFiles += m.Added
		m.ExistingFiles += m.Existing
		m.DeletedFiles += m.Deleted
		if m.AddedFiles+m.ExistingFiles+m.DeletedFiles == 0 {
			// Format 1 let a list leave its counts out. Were they written as 0, readers would miss the files.
			if err := readContainer(ctx, files, m.Path, func(struct{}) error {
				return fmt.Errorf("%s does not count the files in %s; rewrite the table's manifests", s.ManifestList, m.Path)
			}); err != nil {
				return err
			}
		}
		manifests = append(manifests, m.manifest)
		return nil
	})
	return manifests, err
}

func writeList(ctx context.Context, files storage, s snapshot, manifests []manifest) error {
	schema, err := listSchema()
	if err != nil {
		return err
	}
	header := map[string]string{"snapshot-id": fmt.Sprint(s.ID), "sequence-number": fmt.Sprint(s.Sequence)}
	if s.ParentID != nil {
		header["parent-snapshot-id"] = fmt.Sprint(*s.ParentID)
	}
	list, err := newContainer(schema, header)
	if err != nil {
		return err
	}
	for _, m := range manifests {
		if err := list.Encode(&m); err != nil {
			return err
		}
	}
	_, err = list.store(ctx, files, s.ManifestList)
	return err
}
