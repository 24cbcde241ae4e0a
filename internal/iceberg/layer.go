package iceberg

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	parallelUploads = 8
	defaultFileSize = 512 << 20
)

// packing bounds how many tasks of a process make files at once, since each then holds a row group in memory.
var packing = semaphore.NewWeighted(2)

// A layer is files that apply together: its deletes remove the rows that earlier layers have for its keys.
// Tokens hold it.
type layer struct {
	Manifests []manifest `json:"manifests"`
	Bytes     int64      `json:"bytes"`
}

func (l layer) hasDeletes() bool {
	return slices.ContainsFunc(l.Manifests, func(m manifest) bool { return m.Content == deleteManifest })
}

// A shape is all that it takes to make files of a table's records.
type shape struct {
	layout
	table *metadata
	// row is the struct of all columns, and key and partition are the two parts of a record's key.
	row, key, partition Type
	keyIDs, keyColumns  []int
}

func newShape(m *metadata, l layout, keyIDs []int) *shape {
	s := &shape{layout: l, table: m, row: Type{Kind: Struct, Fields: l.schema.Fields}, key: Type{Kind: Struct}}
	for i, f := range l.schema.Fields {
		if slices.Contains(keyIDs, f.ID) {
			s.key.Fields, s.keyIDs, s.keyColumns = append(s.key.Fields, f), append(s.keyIDs, f.ID), append(s.keyColumns, i)
		}
	}
	for _, p := range l.partitioners {
		s.partition.Fields = append(s.partition.Fields, p.field)
	}
	return s
}

func (s *shape) upserts() bool { return len(s.keyIDs) > 0 }

// A packer makes a layer of sorted records, and so has the files of only one partition open.
type packer struct {
	*shape
	ctx     context.Context
	files   storage
	uploads *errgroup.Group
	decoder decoder

	// heldKey and heldRow are the last record, which the next replaces if it has the same primary key.
	heldKey, heldRow string
	holding          bool
	// partitionKey is the start of the keys in the open files, and values is what it stands for.
	partitionKey string
	values       []Value
	// open and manifests are for data and for deletes.
	open      [2]*localFile
	manifests [2]*manifestWriter
	bytes     int64
}

// pack empties a spool into the table's storage.
func (s *shape) pack(ctx context.Context, files storage, records *spool) (l layer, err error) {
	if err := packing.Acquire(ctx, 1); err != nil {
		return l, err
	}
	p := &packer{shape: s, files: files}
	p.uploads, p.ctx = errgroup.WithContext(ctx)
	p.uploads.SetLimit(parallelUploads)
	err = p.packAll(records)
	packing.Release(1)
	if failed := p.uploads.Wait(); failed != nil {
		return l, failed
	}
	for _, w := range p.manifests {
		if w != nil && err == nil {
			var m manifest
			m, err = w.finish(ctx, files, s.table.folder("metadata"))
			l.Manifests = append(l.Manifests, m)
		}
	}
	l.Bytes = p.bytes
	return l, err
}

func (p *packer) packAll(records *spool) error {
	defer func() {
		for _, f := range p.open {
			if f != nil {
				_ = f.file.Close() // An error has ended the work.
			}
		}
	}()
	if err := records.drain(p.take); err != nil {
		return err
	}
	if err := p.writeHeld(); err != nil {
		return err
	}
	return p.endFiles()
}

func (p *packer) take(key, row string) (err error) {
	if !p.upserts() || key != p.heldKey {
		err = p.writeHeld()
	}
	p.heldKey, p.heldRow, p.holding = key, row, true
	return err
}

func (p *packer) writeHeld() error {
	if !p.holding {
		return nil
	}
	d := &p.decoder
	d.start(p.heldKey)
	values := d.values(p.partition.Fields, len(p.partition.Fields))
	if partitionKey := p.heldKey[:len(p.heldKey)-len(d.rest)]; partitionKey != p.partitionKey {
		if err := p.endFiles(); err != nil {
			return err
		}
		p.partitionKey, p.values = partitionKey, slices.Clone(values.Parts)
	}
	if p.upserts() {
		if err := p.write(deleteManifest, &p.key, d.values(p.key.Fields, len(p.key.Fields))); err != nil {
			return err
		}
	}
	if p.heldRow == "" {
		return nil
	}
	d.start(p.heldRow)
	return p.write(dataManifest, &p.row, d.value(&p.row))
}

func (p *packer) write(content int, t *Type, row Value) (err error) {
	const rowsPerLook = 1024
	if p.decoder.damaged {
		return errDamaged
	}
	if p.open[content] == nil {
		p.open[content], err = newLocalFile(t, p.table.Properties)
		if err != nil {
			return err
		}
	}
	f := p.open[content]
	if err := f.add(row); err != nil {
		return err
	}
	if f.rows%rowsPerLook == 0 && f.Size() >= p.table.number("write.target-file-size-bytes", defaultFileSize) {
		return p.endFile(content)
	}
	return nil
}

func (p *packer) endFiles() error {
	return errors.Join(p.endFile(dataManifest), p.endFile(deleteManifest), p.ctx.Err())
}

func (p *packer) endFile(content int) (err error) {
	f := p.open[content]
	if f == nil {
		return nil
	}
	if p.manifests[content] == nil {
		p.manifests[content], err = newManifestWriter(p.layout, content)
		if err != nil {
			return err
		}
	}
	described, err := f.finish()
	if err != nil {
		return err
	}
	described.Path = p.table.folder("data") + folderOf(p.partitioners, p.values) + uuid.NewString()
	if content == deleteManifest {
		described.Path += "-deletes"
		described.Content, described.EqualityIDs = equalityDeletes, &p.keyIDs
	}
	described.Path += ".parquet"
	file := f.file
	p.open[content], p.bytes = nil, p.bytes+described.Size
	p.uploads.Go(func() error {
		defer file.Close()
		return p.files.put(p.ctx, described.Path, file, described.Size)
	})
	return p.manifests[content].add(described, p.values)
}
