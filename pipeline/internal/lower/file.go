package lower

import (
	"unicode/utf8"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/expression"
	"github.com/weirstream/weir/table/plan"
)

func access(at check.Place, spec *v1alpha1.FileLocation, secrets Secrets) file.S3 {
	at.Field("path").Require(spec.Path)
	s3 := file.S3{Endpoint: spec.Endpoint, Region: spec.Region}
	if ref := spec.CredentialsSecretRef; ref != nil {
		at := at.Field("credentialsSecretRef")
		s3.AccessKeyID = secrets.read(at, ref, "AWS_ACCESS_KEY_ID", true)
		s3.SecretAccessKey = secrets.read(at, ref, "AWS_SECRET_ACCESS_KEY", true)
		s3.SessionToken = secrets.read(at, ref, "AWS_SESSION_TOKEN", false)
	}
	return s3
}

func fileInput(at check.Place, spec *v1alpha1.FileSource, secrets Secrets) *plan.FileInput {
	options := []file.SourceOption{
		access(at, &spec.FileLocation, secrets), compression(at, spec.Compression), file.Encoding(spec.Encoding),
		file.Separator(character(at.Field("separator"), spec.Separator)),
		file.Decimal(character(at.Field("decimal"), spec.Decimal)),
		file.Columns(spec.Columns...), file.Nulls(spec.Nulls...), file.TextColumns(spec.TextColumns...),
	}
	switch at.Field("format").OneOf(spec.Format, "JSONLines", "CSV", "jsonl", "json", "csv") {
	case "JSONLines", "jsonl", "json":
		options = append(options, file.JSONLines)
	case "CSV", "csv":
		options = append(options, file.CSV)
	}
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

func compression(at check.Place, name string) file.Compression {
	switch at.Field("compression").OneOf(name, "None", "Gzip", "Zstd", "none", "gzip", "zstd") {
	case "None", "none":
		return file.Uncompressed
	case "Gzip", "gzip":
		return file.Gzip
	case "Zstd", "zstd":
		return file.Zstd
	}
	return ""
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

func fileOutput(at check.Place, spec *v1alpha1.FileSink, scope expression.Scope, secrets Secrets) *plan.FileOutput {
	out := &plan.FileOutput{
		Path:    spec.Path,
		Options: []file.SinkOption{access(at, &spec.FileLocation, secrets), compression(at, spec.Compression)},
	}
	if roll, at := spec.Roll, at.Field("roll"); roll != nil {
		size, interval := at.Field("size").Bytes(roll.Size), at.Field("interval").Positive(roll.Interval)
		out.Options = append(out.Options, file.Roll(size, interval))
	}
	at.Field("partitionBy").Count(len(spec.PartitionBy), 0, 8)
	for i, partition := range spec.PartitionBy {
		value := formula(at.Field("partitionBy").Index(i).Field("value"), partition.Value, scope)
		out.PartitionBy = append(out.PartitionBy, plan.Column{Name: partition.Name, Expr: value.Expr})
	}
	return out
}
