package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"

	"github.com/weirstream/weir/internal/wholefile"
)

// A Row is the row of a file that a reader is at.
type Row struct {
	Columns []*Column
	// Folders has those of the file's folders that stand for a column which the file lacks.
	Folders []wholefile.Folder

	file *parquet.File
	// wide gives the file as [widened] does.
	wide   func() (*parquet.File, error)
	leaves []*leaf
	// group is the position of the row group in the file, and number counts from its first row.
	group  int
	number int64
}

const magic = "PAR1"

// Decoder returns how the file source reads Parquet. For each piece of a file it calls bind,
// and then for each of its rows the function that bind has returned.
func Decoder[T, Origin any](bind func(*Row) (func(Origin) (T, error), error)) wholefile.Decoder[T, Origin] {
	return func(f wholefile.File) (wholefile.Contents[T, Origin], error) {
		file, err := open(f)
		if err != nil {
			return nil, err
		}
		groups, err := groupsOf(file)
		return &contents[T, Origin]{f, file, groups, bind}, err
	}
}

func open(f wholefile.File) (_ *parquet.File, err error) {
	defer catch(&err)
	var first, last [4]byte
	if _, err := f.ReadAt(first[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := f.ReadAt(last[:], max(0, f.Size-4)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case f.Size == 0:
		return nil, errors.New("the file is empty, which no Parquet file is; replace it, or leave it out with a glob")
	case string(first[:]) == "PARE":
		return nil, errors.New("the file is encrypted, which Weir cannot read; decrypt it")
	case string(first[:]) != magic:
		return nil, fmt.Errorf("the file is not Parquet, for it starts with %q; correct the format, or leave it out with a glob",
			first[:min(4, f.Size)])
	case last != first || f.Size < 12:
		return nil, errors.New("the file is cut short or still being written, for it lacks Parquet's footer; replace it")
	}
	file, err := openChecked(f, f.Size, f.ReadSize)
	if err != nil {
		return nil, damaged(err)
	}
	return file, nil
}

// openChecked reads only the footer.
func openChecked(r io.ReaderAt, size int64, readSize int) (*parquet.File, error) {
	return parquet.OpenFile(r, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true),
		parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readSize))
}

func damaged(cause any) error {
	return wholefile.Damage{Cause: fmt.Errorf("the file is damaged (%.200s); replace it", fmt.Sprint(cause))}
}

// catch turns a panic into damage. Columns panic when they cannot go on, and on some bad input so does the library.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// A group is a row group. Its Start adds up the sizes of those before, since writers differ in the offsets they give.
type group struct {
	wholefile.Piece
	index      int
	size, rows int64
}

func groupsOf(file *parquet.File) (groups []group, err error) {
	var next wholefile.Piece
	for i, described := range file.Metadata().RowGroups {
		g := group{Piece: next, index: i, rows: described.NumRows}
		for _, chunk := range described.Columns {
			size := chunk.MetaData.TotalCompressedSize
			if chunk.FilePath != "" {
				return nil, errors.New("the file only describes other files; leave it out with a glob")
			}
			fitsFile := size >= 0 && size <= file.Size()
			hasItsRows := described.NumRows >= 0 && chunk.MetaData.NumValues >= described.NumRows
			if !fitsFile || !hasItsRows {
				return nil, damaged(fmt.Sprintf("the sizes of row group %d are impossible", i+1))
			}
			g.size += size
		}
		if described.NumRows > 0 && len(described.Columns) > 0 {
			groups = append(groups, g)
			next = wholefile.Piece{Start: next.Start + max(1, g.size), Before: next.Before + described.NumRows}
		}
	}
	if next.Before < file.NumRows() && len(file.Root().Columns()) > 0 {
		return nil, damaged(fmt.Sprintf("its row groups hold %d of its %d rows", next.Before, file.NumRows()))
	}
	return groups, nil
}

type contents[T, Origin any] struct {
	stored wholefile.File
	file   *parquet.File
	groups []group
	bind   func(*Row) (func(Origin) (T, error), error)
}

func (c *contents[T, Origin]) Pieces(size int64) (pieces []wholefile.Piece, _ error) {
	var start int64
	for _, g := range c.groups {
		if g.Start > start && g.Start+g.size-start > size {
			pieces, start = append(pieces, g.Piece), g.Start
		}
	}
	return pieces, nil
}

func (c *contents[T, Origin]) Records(piece wholefile.Piece, end, skip int64) (_ wholefile.Records[T, Origin], err error) {
	defer catch(&err)
	r := &records[T, Origin]{row: newRow(c.file, c.stored)}
	for _, g := range c.groups {
		switch {
		case g.Start < piece.Start || end > 0 && g.Start >= end:
		case r.groups == nil && skip >= g.rows:
			skip -= g.rows
		default:
			r.groups = append(r.groups, g)
		}
	}
	if len(r.groups) > 0 {
		r.row.group, r.row.number, r.rows = r.groups[0].index, skip-1, r.groups[0].rows
	}
	r.decode, err = c.bind(r.row)
	return r, err
}

func newRow(file *parquet.File, stored wholefile.File) *Row {
	r := &Row{file: file, wide: sync.OnceValues(func() (*parquet.File, error) { return widened(file, stored.ReadSize) })}
	r.Columns = r.members(file.Root())
	for _, folder := range stored.Folders {
		r.Folders = slices.DeleteFunc(r.Folders, func(outer wholefile.Folder) bool { return outer.Name == folder.Name })
		if !slices.ContainsFunc(r.Columns, func(c *Column) bool { return c.Name == folder.Name }) {
			r.Folders = append(r.Folders, folder)
		}
	}
	return r
}

type records[T, Origin any] struct {
	row    *Row
	decode func(Origin) (T, error)
	// groups starts with the one being read, which has that many rows.
	groups []group
	rows   int64
}

func (r *records[T, Origin]) Next(at Origin) (v T, err error) {
	r.row.number++
	if r.row.number >= r.rows {
		r.Close()
		r.groups = r.groups[min(1, len(r.groups)):]
		if len(r.groups) == 0 {
			return v, io.EOF
		}
		r.row.group, r.row.number, r.rows = r.groups[0].index, 0, r.groups[0].rows
	}
	defer catch(&err)
	return r.decode(at)
}

func (r *records[T, Origin]) Left() (bytes, rows int64) {
	for i, g := range r.groups {
		left := g.rows
		if i == 0 {
			left -= r.row.number + 1
		}
		bytes, rows = bytes+int64(float64(g.size)*float64(left)/float64(g.rows)), rows+left
	}
	return bytes, rows
}

func (r *records[T, Origin]) Close() {
	for _, l := range r.row.leaves {
		l.close()
	}
}
