package file_test

import (
	"os"
	"strings"
	"testing"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestAnExtensionMustNotContradictTheFormat(t *testing.T) {
	f := onDisk(t)
	f.put("earlier.csv/.weir/receipt", "")
	for path, refused := range map[string]bool{"new.csv": true, "new.parquet": true, "new.csv/": false, "earlier.csv": false, "new.json": false} {
		w, err := file.Sink[int](f.URL()+"/"+path).Open(t.Context(), stream.SinkTask{Attempt: attempt(1)})
		if err == nil {
			f.check(w.Close())
			f.check(os.RemoveAll(f.URL() + "/new.csv"))
		}
		if refused != (err != nil && strings.Contains(err.Error(), "but the format is JSONLines")) {
			t.Errorf("%s: got %v", path, err)
		}
	}

	const lines, csv = "{\"a\":1}\n{\"a\":2}\n", "a\n1\n2\n"
	for _, tc := range []struct {
		name, content string
		format        file.Format
		refusal       string
	}{
		{"a.parquet", lines, file.JSONLines, ""},
		{"b.csv", lines, file.JSONLines, ""},
		{"c.json", csv, file.CSV, ""},
		{"d.parquet", "PAR1\x15\x00", file.JSONLines, "holds Parquet"},
		{"e.csv", csv, file.JSONLines, "say CSV, but the format is JSONLines"},
		{"f.json", lines, file.CSV, "say JSONLines, but the format is CSV"},
		{"g.parquet", lines, "", "says Parquet, which this source cannot read"},
	} {
		f.put(tc.name, tc.content)
		got, bad, err := streamtest.ReadAll(t.Context(), f.asText(tc.name, tc.format))
		f.check(err)
		isRead, isRefused := len(got) == 2 && bad == nil, len(got) == 0 && len(bad) == 1 && strings.Contains(bad[0].Error, tc.refusal)
		if tc.refusal == "" && !isRead || tc.refusal != "" && !isRefused {
			t.Errorf("%s: got %q and %v", tc.name, got, bad)
		}
	}
}
