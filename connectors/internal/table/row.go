package table

// A Dialect is what the user says of a source's CSV files. Its zero value suits most files.
type Dialect struct {
	Separator, Decimal          rune
	SkipLines                   *int
	Columns, Nulls, TextColumns []string
}

// A Row is a row of a CSV file.
type Row struct{ Header, Cells []string }

// AppendCell appends cell i as JSON.
func (r Row) AppendCell(dst []byte, i int) ([]byte, error) { panic("not written yet") }

// AppendJSON appends the row as a JSON object.
func (r Row) AppendJSON(dst []byte) ([]byte, error) { panic("not written yet") }
