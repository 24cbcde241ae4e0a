// Package csvfile reads CSV as people save it: it finds a file's separator and header, cuts records
// into cells, and says which cells are numbers.
//
// Where a file could mean two things, it returns an error that names the option which decides.
// A Layout never changes once found, and is safe for concurrent use.
//
// With encoding/csv, a YAML job that filters a file takes under 20% more CPU time. But that library cannot change
// the quote or do without one, end a line at a lone CR, or keep a CRLF inside a cell.
package csvfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// A Dialect is what the user says of a source's CSV files. Its zero value suits most files.
type Dialect struct {
	Separator, Decimal rune
	// Quote points to zero where no character quotes.
	Quote                       *rune
	SkipLines                   *int
	Columns, Nulls, TextColumns []string
}

// IsSet reports whether the user said anything.
func (d Dialect) IsSet() bool {
	return d.Separator != 0 || d.Decimal != 0 || d.Quote != nil || d.SkipLines != nil ||
		len(d.Columns)+len(d.Nulls)+len(d.TextColumns) > 0
}

// Validate refuses what no file could satisfy.
func (d Dialect) Validate() error {
	switch {
	case d.Separator != 0 && !canSeparate(d.Separator):
		return fmt.Errorf("separator is %q; use an ASCII character such as ',', ';' or a tab", d.Separator)
	case d.quote() != 0 && d.quote() != '"' && !canSeparate(d.quote()):
		return fmt.Errorf(`quote is %q; use an ASCII character such as '"', or none`, d.quote())
	case d.Separator != 0 && d.Separator == d.quote():
		return fmt.Errorf("separator and quote are both %q", d.Separator)
	case d.Decimal != 0 && d.Decimal != '.' && d.Decimal != ',':
		return fmt.Errorf("decimal is %q; use '.' or ','", d.Decimal)
	case d.SkipLines != nil && *d.SkipLines < 0:
		return errors.New("skipLines cannot be negative")
	}
	return nil
}

func (d Dialect) quote() rune {
	if d.Quote == nil {
		return '"'
	}
	return *d.Quote
}

func canSeparate(r rune) bool {
	isASCII := r > 0 && r < unicode.MaxASCII
	hasOtherUse := strings.ContainsRune("\" \r\n", r) || unicode.IsLetter(r) || unicode.IsDigit(r)
	return isASCII && !hasOtherUse
}
