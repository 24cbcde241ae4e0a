package endpoints

import (
	"log/slog"
	"slices"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/row"
)

// checkSpelling looks at the source's first JSON record, to which the source adds the further fields.
func (d *decoding) checkSpelling(data []byte, origin connectors.Origin, further ...string) {
	d.spellingChecked.Do(func() {
		r, err := row.NewDecoder(row.All()).Decode(data, origin)
		if err != nil {
			return
		}
		names := slices.Clone(further)
		for name := range r.Fields {
			names = append(names, name)
		}
		d.warnOfSlips(names, origin.String())
	})
}

// warnOfSlips logs each field that the job reads, and that a record lacks while it has an unread one of nearly that name.
// A missing field is null, so a slip would otherwise show only as wrong results. Records may differ, so it is no error.
func (d *decoding) warnOfSlips(present []string, record string) {
	read := d.fields.Names()
	unread := slices.DeleteFunc(slices.Clone(present), func(name string) bool { return slices.Contains(read, name) })
	for _, name := range read {
		// A record without its time is a bad one, which says so itself.
		if slices.Contains(present, name) || name == d.timeField {
			continue
		}
		if nearest := spelling.Nearest(name, unread); nearest != "" {
			slog.Warn("The job reads a field that this record lacks, so it is null; is it misspelt?", "field", name, "similar", nearest, "record", record)
		}
	}
}
