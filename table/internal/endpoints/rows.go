package endpoints

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
)

// source is how one source turns its records into rows.
type source struct {
	*plan.Source
	name string
	// columns has the path of each column, and read the names of the fields that the job looks at.
	columns [][]string
	read    []string
	// keepsWhole has the whole record follow a row's columns until the row is stamped.
	keepsWhole      bool
	spellingChecked sync.Once
	spares          *spares
}

func newSource(name string, op *plan.Source) *source {
	s := &source{Source: op, name: name, read: slices.Clone(op.Mentioned), spares: &spares{}}
	for _, column := range op.Columns {
		_, path, _ := column.Expr.Path()
		s.columns = append(s.columns, path)
	}
	// A column that is neither declared nor mentioned is one that a step only checks for, so it is no slip.
	named := slices.DeleteFunc(slices.Clone(s.columns), func(path []string) bool {
		return len(path) == 0 || op.Declared.Index(path[0]) < 0
	})
	if op.Time != nil {
		named = append(named, readings(op.Time.Field)...)
	}
	if op.Table != nil {
		for _, name := range op.Table.Key {
			named = append(named, readings(name)...)
		}
	}
	for _, path := range named {
		if len(path) > 0 {
			s.read = append(s.read, path[0])
		}
	}
	slices.Sort(s.read)
	s.read = slices.Compact(s.read)
	return s
}

// readings returns the paths that a name may stand for: the field of that very name, or else a path with dots.
func readings(name string) [][]string {
	if strings.Contains(name, ".") {
		return [][]string{{name}, strings.Split(name, ".")}
	}
	return [][]string{{name}}
}

// reach returns what a name stands for in a record, and whether the record has the field that it starts with.
func reach(record row.Value, name string) (row.Value, bool) {
	v, found := record.Lookup(name)
	first, rest, dotted := strings.Cut(name, ".")
	if found || !dotted {
		return v, found
	}
	v, found = record.Lookup(first)
	return v.Reach(strings.Split(rest, ".")), found
}

// pooled returns what decodes a record into a value for each path. It is safe for concurrent use.
func pooled[In any](format formats.Format[In], selection formats.Selection, from *spares) func(In) ([]row.Value, error) {
	type decoder struct {
		decode formats.Decoder[In]
		supply supply
	}
	pool := sync.Pool{New: func() any {
		return &decoder{format(selection), supply{spares: from, width: len(selection.Paths)}}
	}}
	return func(in In) ([]row.Value, error) {
		d := pool.Get().(*decoder)
		values := d.supply.take()
		err := d.decode(in, values)
		pool.Put(d)
		return values, err
	}
}

// wholeOf returns what decodes all of a record.
func wholeOf[In any](s *source, format formats.Format[In]) func(In) (row.Value, error) {
	decode := pooled(format, formats.Selection{Paths: [][]string{nil}, Read: s.read}, &spares{})
	return func(in In) (row.Value, error) {
		values, err := decode(in)
		return values[0], err
	}
}

// rowsOf returns what decodes a record straight into the source's columns.
func rowsOf[In any](s *source, format formats.Format[In]) decodeFunc[In, row.Row] {
	paths := slices.Clone(s.columns)
	if s.keepsWhole {
		paths = append(paths, nil)
	}
	width := len(paths)
	var timeAt []int
	if s.Time != nil {
		for _, path := range readings(s.Time.Field) {
			at := slices.IndexFunc(paths, func(other []string) bool { return slices.Equal(path, other) })
			if at < 0 {
				at, paths = len(paths), append(paths, path)
			}
			timeAt = append(timeAt, at)
		}
	}
	format = withTypes(s, format)
	decode, whole := pooled(format, formats.Selection{Paths: paths, Read: s.read}, s.spares), wholeOf(s, format)
	fromCSV := isCSV[In]()

	return func(in In, origin connectors.Origin) (r row.Row, err error) {
		values, err := decode(in)
		if err != nil {
			return r, err
		}
		s.spellingChecked.Do(func() {
			if record, err := whole(in); err == nil {
				s.warnOfSlips(record, origin)
			}
		})
		r = row.Row{Values: values[:width], Origin: origin}
		if timeAt == nil {
			return r, nil
		}
		v, found := values[timeAt[0]], true
		if v.IsNull() {
			v = values[timeAt[len(timeAt)-1]]
		}
		if v.IsNull() {
			record, _ := whole(in) // only to choose the error
			_, found = reach(record, s.Time.Field)
		}
		r.Time, err = s.timeOf(v, found, fromCSV)
		return r, err
	}
}

func isCSV[In any]() bool {
	_, is := any(new(In)).(*file.Row)
	return is
}

// Spreadsheets export a date without a format as its day number. These are the years 1954 to 2064.
const firstSerialDay, lastSerialDay = 20_000, 60_000

// timeOf reads the value of the field with the event time.
func (s *source) timeOf(v row.Value, found, fromCSV bool) (int64, error) {
	field := s.Time.Field
	if !found {
		return eventtime.None, fmt.Errorf("the record has no field %q, which eventTime.field names", field)
	}
	guessed := fromCSV && !s.Time.FormatStated && v.IsNumber()
	if guessed && v.Float() >= firstSerialDay && v.Float() < lastSerialDay {
		return eventtime.None, fmt.Errorf("the event time in %q is %s, which looks like a spreadsheet's day number; "+
			"export the column as text such as 2019-03-23 20:21:09, or set eventTime.format to EpochSeconds", field, v.Text())
	}
	t, err := s.Time.Format.Parse(v)
	if err == nil {
		return t.UnixNano(), nil
	}
	if errors.Is(err, timefmt.ErrNeedsFormat) {
		err = fmt.Errorf("%w, in eventTime.format", err)
	}
	return eventtime.None, fmt.Errorf("the event time in %q: %w", field, err)
}

func (s *source) stamp(r *row.Row, watermark int64) {
	r.Late, r.Watermark = r.Time <= watermark, watermark
	if s.keepsWhole {
		r.Values = r.Values[:len(s.columns)]
	}
}

func (s *source) describe(r row.Row) (origin string, data []byte) {
	schema := s.Columns.Schema()
	record := new(row.Builder).Of(schema.Names(), r.Values)
	if at := schema.Index(expr.RecordName); at >= 0 {
		record = r.Values[at]
	} else if len(r.Values) > len(schema) {
		record = r.Values[len(schema)]
	} else if len(schema) == 0 {
		return r.Origin.String(), nil
	}
	return r.Origin.String(), record.AppendJSON(nil)
}

// warnOfSlips logs each field that the job reads, and that a record lacks while it has an unread one of nearly that name.
// A missing field is null, so a slip would otherwise show only as wrong results. Records may differ, so it is no error.
func (s *source) warnOfSlips(record row.Value, origin connectors.Origin) {
	var present []string
	for name := range record.Members() {
		isDeclaredOnly := s.Declared.Index(name) >= 0 && !slices.Contains(s.read, name)
		if !isDeclaredOnly {
			present = append(present, name)
		}
	}
	for name, meant := range spelling.Slips(s.read, present) {
		// A record without its time is a bad one, which says so itself.
		if s.Time == nil || name != s.Time.Field {
			warning.Once("FieldMissing", s.name+" "+name,
				"The job reads the field %q, which %s lacks, so it is null there. Is %q meant?",
				name, cmp.Or(origin.String(), "a record"), meant)
		}
	}
}
