package lower

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

func fileInput(at check.Place, spec *pipelinespec.FileSource, secrets Secrets) *plan.FileInput {
	options := []file.SourceOption{
		access(at, &spec.FileLocation, secrets), compression(at, spec.Compression, "None", "Gzip", "Zstd"),
		file.Encoding(spec.Encoding),
		file.Separator(character(at.Field("separator"), spec.Separator)),
		file.Decimal(character(at.Field("decimal"), spec.Decimal)),
		file.Columns(spec.Columns...), file.Nulls(spec.Nulls...), file.TextColumns(spec.TextColumns...),
	}
	options = append(options, fileFormat(at, spec.Format))
	if spec.Watch != "" {
		options = append(options, file.Watch(at.Field("watch").Positive(spec.Watch)))
	}
	if spec.SplitSize != nil {
		options = append(options, file.SplitSize(at.Field("splitSize").Bytes(spec.SplitSize)))
	}
	if spec.Quote != nil {
		options = append(options, file.Quote(character(at.Field("quote"), *spec.Quote)))
	}
	if spec.SkipLines != nil {
		options = append(options, file.SkipLines(int(*spec.SkipLines)))
	}
	return &plan.FileInput{Path: spec.Path, Options: options, Watched: spec.Watch != ""}
}

func fileFormat(at check.Place, name string) file.Format {
	if name == "jsonl" || name == "json" {
		return file.JSONLines
	}
	return file.Format(capitalized(at.Field("format"), name, "JSONLines", "CSV", "Parquet", "Avro"))
}

func compression(at check.Place, name string, choices ...string) file.Compression {
	return file.Compression(capitalized(at.Field("compression"), name, choices...))
}

// capitalized returns one of the choices, which may also be written in lower case.
func capitalized(at check.Place, name string, choices ...string) string {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.ToLower(choice) == name }); i >= 0 {
		return choices[i]
	}
	return at.OneOf(name, choices...)
}

// character reads a field of one character, which is zero when unset.
func character(at check.Place, text string) rune {
	if utf8.RuneCountInString(text) > 1 {
		at.Fail(`%q is not one character; a tab is written "\t" in double quotes`, text)
	}
	for _, r := range text {
		return r
	}
	return 0
}
