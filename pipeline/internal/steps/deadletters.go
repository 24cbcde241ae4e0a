package steps

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

// DeadLetters turns the bad records of a source or step into rows.
func DeadLetters(name string, bad []stream.Stream[stream.BadRecord]) Rows {
	return stream.Map(stream.Union(bad[0], bad[1:]...), name+".errors", func(record stream.BadRecord) row.Row {
		var b row.Builder
		text := func(field, s string) { b.Add(field, row.OfString(strings.ToValidUTF8(s, "\uFFFD"))) }
		text("step", name)
		text("origin", record.Origin)
		text("error", redact.Text(record.Error))
		text("data", string(record.Data))
		if !utf8.Valid(record.Data) {
			text("dataBase64", base64.StdEncoding.EncodeToString(record.Data))
		}
		return b.Row(connectors.Origin{})
	})
}
