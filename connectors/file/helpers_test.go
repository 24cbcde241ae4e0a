package file_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// A folder is an empty place on disk or on S3.
type folder struct {
	*testing.T
	objstore.Store
	s3 file.S3
}

func onDisk(t *testing.T) folder {
	return folder{T: t, Store: testenv.Must(objstore.Open(t.TempDir(), objstore.Config{}))(t)}
}

func onDiskAndS3(t *testing.T, test func(f folder)) {
	t.Run("disk", func(t *testing.T) { test(onDisk(t)) })
	t.Run("s3", func(t *testing.T) {
		bucket := testenv.MinIO(t)
		c := bucket.Config
		test(folder{t, testenv.Must(objstore.Open(bucket.URL+"/data", c))(t),
			file.S3{Endpoint: c.Endpoint, Region: c.Region, AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey}})
	})
}

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) put(name, content string) {
	f.Helper()
	f.check(f.Put(f.Context(), name, strings.NewReader(content), int64(len(content))))
}

// asText is a source of "origin: JSON", with origins relative to the folder.
func (f folder) asText(name string, opts ...file.SourceOption) stream.Source[string] {
	text := func(at connectors.Origin, json []byte) string {
		return strings.TrimPrefix(at.String(), f.URL()+"/") + ": " + string(json)
	}
	return file.SourceWith(f.URL()+"/"+name, file.Decoder[string]{
		JSON: func(line []byte, at connectors.Origin) (string, error) { return text(at, line), nil },
		CSV: func(row file.Row, at connectors.Origin) (string, error) {
			json, err := row.AppendJSON(nil)
			return text(at, json), err
		},
	}, append(opts, f.s3)...)
}

func (f folder) discover(source stream.Source[string]) []stream.Split {
	f.Helper()
	return testenv.Must(source.Discover(f.Context(), stream.Discovery{First: true}))(f).Splits
}

// readOnce opens a split, reads up to limit records, and moves the split's position.
func readOnce[T any](t testing.TB, source stream.Source[T], split *stream.Split, limit int) (streamtest.Chunk[T], error) {
	r, err := source.Open(t.Context(), *split)
	if err != nil {
		return streamtest.Chunk[T]{}, err
	}
	defer r.Close()
	chunk, err := streamtest.Read(t.Context(), r, limit)
	split.Position = chunk.Position
	return chunk, err
}

// readRestarting reads all splits, and starts afresh from the position after every limit records.
func (f folder) readRestarting(source stream.Source[string], limit int) (values []string) {
	f.Helper()
	for _, split := range f.discover(source) {
		for {
			chunk, err := readOnce(f, source, &split, limit)
			if values = append(values, chunk.Values...); len(chunk.Rejected) > 0 {
				f.Fatalf("rejected %s: %s", chunk.Rejected[0].Origin, chunk.Rejected[0].Error)
			}
			if errors.Is(err, io.EOF) {
				if chunk.Progress != split.Size || chunk.Backlog != 0 {
					f.Errorf("split %s ends at progress %d of %d with backlog %d", split.Name, chunk.Progress, split.Size, chunk.Backlog)
				}
				break
			}
			f.check(err)
		}
	}
	return values
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}
