package file

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

var (
	compressions = map[string]Compression{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd}
	formats      = map[string]Format{
		".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines, ".csv": CSV, ".tsv": CSV,
		".parquet": Parquet, ".parq": Parquet, ".avro": Avro,
	}
	formatExtensions = map[Format]string{JSONLines: ".jsonl", CSV: ".csv", Parquet: ".parquet", Avro: ".avro"}
)

// byExtension returns what a name says of its file. Either may be empty.
func byExtension(name string) (Format, Compression) {
	name = strings.ToLower(name)
	compression := compressions[path.Ext(name)]
	if compression != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return formats[path.Ext(name)], compression
}

// checkExtension refuses a path that names another format.
func checkExtension(url string, format Format) error {
	named, _ := byExtension(strings.TrimSuffix(url, "/"))
	if _, base := cutBase(strings.TrimSuffix(url, "/")); base == "" || named == "" || named == format {
		return nil // a bucket may have any name
	}
	return fmt.Errorf("the extension of %s says %s, but the format is %s; correct one of them", url, named, format)
}

// checkNewFolder is [checkExtension] for JSON Lines. Release 1 wrote those under any name,
// so a path that is spelled as a folder, or that holds earlier output, goes on working.
func (s *sink[T]) checkNewFolder(ctx context.Context, store objstore.Store) error {
	contradiction := checkExtension(s.path, JSONLines)
	goesByName := s.format == JSONLines && s.extension == ""
	if contradiction == nil || !goesByName || s.spelledAsFolder {
		return nil
	}
	for _, err := range store.List(ctx, "") {
		return err
	}
	return fmt.Errorf("%w, or end the path with / to have JSON Lines in a folder of that name", contradiction)
}

// checkContent refuses text that is what its extension says, and not what the source's format does.
// A file that merely has the wrong extension is read.
func (r *reader[T]) checkContent(head []byte) error {
	named, _ := byExtension(r.input.Name)
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	startsJSON := bytes.HasPrefix(first, []byte("{")) || bytes.HasPrefix(first, []byte("["))
	wantsHeader := r.input.format == CSV && len(r.source.csv.Columns) == 0
	namedJSON := wantsHeader && named == JSONLines
	isJSONForCSV := namedJSON && startsJSON && json.Valid(first)
	hasRecord := bytes.Contains(head, []byte("\n{"))
	isOtherText := len(first) > 0 && !startsJSON && !hasRecord
	namedCSV := r.input.format == JSONLines && named == CSV
	isCSVForJSON := namedCSV && isOtherText && !json.Valid(first)
	if isJSONForCSV || isCSVForJSON {
		return faultf("the file's extension and content say %s, but the format is %s; correct the format", named, r.input.format)
	}
	return nil
}
