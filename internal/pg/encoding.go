package pg

// A Row is a record on its way to a table, as the text of each of the table's columns.
type Row struct {
	// Deleted says that the row with this one's key is to be removed.
	Deleted bool

	texts, buffers [][]byte
	given          []bool
}

// NewRow returns a row that gives none of a table's columns.
func NewRow(t *Table) *Row {
	n := len(t.Columns)
	return &Row{texts: make([][]byte, n), buffers: make([][]byte, n), given: make([]bool, n)}
}

// Reset takes back all that was set.
func (r *Row) Reset() {
	r.Deleted = false
	clear(r.texts)
	clear(r.given)
}

// Buffer returns room for a column's text. It is empty, but never nil.
func (r *Row) Buffer(column int) []byte {
	const mostKept = 64 << 10
	if r.buffers[column] == nil || cap(r.buffers[column]) > mostKept {
		r.buffers[column] = make([]byte, 0, 32)
	}
	return r.buffers[column][:0]
}

// Set gives a column the text that was appended to its Buffer, or NULL for nil.
func (r *Row) Set(column int, text []byte) {
	r.texts[column], r.given[column] = text, true
	if text != nil {
		r.buffers[column] = text
	}
}

// Text returns what a column was set to, and nil if it was not.
func (r *Row) Text(column int) []byte { return r.texts[column] }

// Gives reports whether a column was set.
func (r *Row) Gives(column int) bool { return r.given[column] }

// An Encoder makes rows of records for one table. It belongs to one goroutine.
type Encoder[T any] struct {
	// Columns has the positions of the columns that every record gives.
	Columns []int
	// Open says that a record may give any others too.
	Open bool
	// Netted says that a key comes at most once in a checkpoint.
	Netted bool
	Encode func(record T, to *Row) error
}

// An Encoding returns the encoder for a table, or says why records do not fit it.
type Encoding[T any] func(*Table) (Encoder[T], error)

// Encodable is the sink of package postgres, to which the table engine gives its own encoding.
type Encodable[T any] interface{ EncodeWith(Encoding[T]) }

// AppendElement appends an element to the text of an array, which starts with "{". Nil is NULL.
func AppendElement(array, text []byte) []byte {
	if array[len(array)-1] != '{' {
		array = append(array, ',')
	}
	if text == nil {
		return append(array, "NULL"...)
	}
	array = append(array, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			array = append(array, '\\')
		}
		array = append(array, c)
	}
	return append(array, '"')
}
