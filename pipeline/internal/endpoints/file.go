package endpoints

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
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

func fileSource(at check.Place, spec *v1alpha1.FileSource, d *decoding, secrets Secrets) stream.Source[row.Row] {
	options := []file.SourceOption{
		access(at, &spec.FileLocation, secrets), compression(at, spec.Compression), file.Encoding(spec.Encoding),
		file.Separator(character(at.Field("separator"), spec.Separator)), file.Decimal(character(at.Field("decimal"), spec.Decimal)),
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
	return file.SourceWith(spec.Path, file.Decoder[row.Row]{JSON: d.line, CSV: d.cells}, options...)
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

func (d *decoding) line(data []byte, origin connectors.Origin) (row.Row, error) {
	dec := d.decoders.Get().(*decoder)
	defer d.decoders.Put(dec)
	d.checkSpelling(data, origin)
	return d.timed(dec.Decode(data, origin))
}

func fileSink(at check.Place, spec *v1alpha1.FileSink, options formula.Options, secrets Secrets) stream.Sink[row.Row] {
	settings := []file.SinkOption{access(at, &spec.FileLocation, secrets), compression(at, spec.Compression)}
	if roll, at := spec.Roll, at.Field("roll"); roll != nil {
		settings = append(settings, file.Roll(at.Field("size").Bytes(roll.Size), at.Field("interval").Positive(roll.Interval)))
	}
	encoder := file.Encoder[row.Row]{JSON: appendJSON}
	at.Field("partitionBy").Count(len(spec.PartitionBy), 0, 8)
	for i, partition := range spec.PartitionBy {
		value := at.Field("partitionBy").Index(i).Field("value").Formula(partition.Value, options)
		encoder.PartitionBy = append(encoder.PartitionBy, file.Partition[row.Row]{
			Name: partition.Name,
			Value: func(r row.Row, eventTime time.Time) (string, error) {
				text, err := textOf(value, r, eventTime)
				return string(text), err
			},
		})
	}
	return file.SinkWith(spec.Path, encoder, settings...)
}

// textOf evaluates one of a sink's expressions. It gives text as it is, nil for null, and anything else as canonical JSON.
func textOf(f *formula.Formula, r row.Row, eventTime time.Time) ([]byte, error) {
	switch v, err := f.Eval(r, eventTime.UnixNano()); {
	case err != nil && r.Origin.String() != "":
		return nil, fmt.Errorf("%s: %w", r.Origin, err)
	case err != nil || v.IsNull():
		return nil, err
	case v.IsNumber() || v.Kind() == row.Array || v.Kind() == row.Object:
		return v.AppendCanonical(nil), nil
	default:
		return []byte(v.Text()), nil
	}
}
