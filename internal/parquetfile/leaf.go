package parquetfile

import (
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// leafBatch is how many values a leaf decodes at once.
const leafBatch = 256

// A leaf reads one stored column, from the first row in which it is asked for. Its methods panic at damage.
type leaf struct {
	row      *Row
	column   *parquet.Column
	repeated bool

	widened bool
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader
	// ahead is the part of batch that follows the row.
	batch, ahead []parquet.Value
	// passed counts the rows of the row group that have been taken from ahead.
	passed int64
	// values are those of the last such row, and taken counts those that were used.
	values []parquet.Value
	taken  int
}

// rewind goes to the first value of the reader's row.
func (l *leaf) rewind() {
	for l.taken = 0; l.passed <= l.row.number; l.passed++ {
		l.values = l.values[:0]
		if len(l.ahead) == 0 && !l.refill() {
			panic(fmt.Sprintf("column %s has too few values", l.name()))
		}
		if l.repeated {
			l.gather()
		} else {
			l.values, l.ahead = l.ahead[:1], l.ahead[1:]
		}
	}
}

// gather takes a row's values, which may go on in later pages.
func (l *leaf) gather() {
	for owned := 0; ; {
		l.values, l.ahead = append(l.values, l.ahead[0]), l.ahead[1:]
		if len(l.ahead) == 0 {
			for ; owned < len(l.values); owned++ {
				l.values[owned] = l.values[owned].Clone() // their page may be released
			}
			if !l.refill() {
				return
			}
		}
		if l.ahead[0].RepetitionLevel() == 0 {
			return
		}
	}
}

func (l *leaf) open() {
	file, group, column := l.row.file, l.row.group, l.column.Index()
	l.widened = isNarrowDeltas(&file.Metadata().RowGroups[group].Columns[column].MetaData)
	if l.widened {
		var err error
		file, err = l.row.wide()
		l.check(err)
	}
	l.pages, l.batch = file.RowGroups()[group].ColumnChunks()[column].Pages(), make([]parquet.Value, leafBatch)
}

// refill reports false at the end of the row group.
func (l *leaf) refill() bool {
	if l.pages == nil {
		l.open()
	}
	for {
		if l.reader != nil {
			n, err := l.reader.ReadValues(l.batch)
			l.check(err)
			if l.widened {
				narrow(l.batch[:n])
			}
			l.ahead = l.batch[:n]
			if n > 0 {
				return true
			}
			parquet.Release(l.page)
			l.page, l.reader = nil, nil
		}
		page, err := l.pages.ReadPage()
		l.check(err)
		if err != nil {
			return false
		}
		l.page, l.reader = page, page.Values()
	}
}

func (l *leaf) check(err error) {
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a page that is cut short
		panic(fmt.Sprintf("column %s: %v", l.name(), err))
	}
}

func (l *leaf) name() string { return strings.Join(l.column.Path(), ".") }

func (l *leaf) take() *parquet.Value {
	l.taken++
	return &l.values[l.taken-1]
}

func (l *leaf) close() {
	if l.pages != nil {
		parquet.Release(l.page)
		_ = l.pages.Close() // it only returns buffers
		*l = leaf{row: l.row, column: l.column, repeated: l.repeated}
	}
}
