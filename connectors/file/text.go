package file

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirstream/weir/internal/objstore"
)

var (
	// notText has the first bytes of files that get taken for text, and would be read as many bad records.
	notText = map[string]string{
		"\x1f\x8b\x08":     "holds gzip data; set compression to Gzip",
		"\x28\xb5\x2f\xfd": "holds zstd data; set compression to Zstd",
		"PK\x03\x04":       "is a zip archive or an Excel workbook; unpack it, or export it as CSV",
		"PAR1\x15":         "holds Parquet; set format to Parquet",
		"Obj\x01":          "holds Avro; set format to Avro",
		"%PDF-":            "is a PDF document; leave it out with a glob",
	}
)

// An input is one file of a source, as it was when it was looked at.
type input struct {
	objstore.Info
	format      Format
	compression Compression
	charset     encoding.Encoding // nil for UTF-8
	store       objstore.Store
	base        string
}

func (c *sourceConfig) input(info objstore.Info) (in *input, err error) {
	in = &input{Info: info}
	in.format, in.compression = c.kind(info.Name)
	if in.format == "" {
		return nil, faultf("the file's extension does not say what it holds; " +
			"set format, or leave the file out with a glob")
	}
	in.charset, err = c.charset()
	if err != nil {
		return nil, err
	}
	var folder string
	folder, in.base = cutBase(info.Name)
	in.store, err = c.s3.open(cmp.Or(folder, "."))
	return in, err
}

func (c *sourceConfig) kind(name string) (Format, Compression) {
	format, compression := byExtension(name)
	return cmp.Or(c.format, format), cmp.Or(c.compression, compression, Uncompressed)
}

func (c *sourceConfig) charset() (encoding.Encoding, error) {
	charset, err := htmlindex.Get(cmp.Or(c.encoding, "utf-8"))
	if err != nil {
		return nil, fmt.Errorf("encoding %q is not known; use a name such as utf-8, windows-1252 or shift_jis", c.encoding)
	}
	if charset == unicode.UTF8 {
		charset = nil
	}
	return charset, nil
}

// text is a file's content as UTF-8.
type text struct {
	io.Reader
	stored      *storedBytes
	compression Compression
	// direct says that offsets in the text are offsets in the file.
	direct  bool
	release func()
}

func (t *text) Close() error {
	t.release()
	return t.stored.body.Close()
}

// storedBytes counts what is read of a file, and makes a long read on disk heed its context.
type storedBytes struct {
	ctx          context.Context
	body         io.ReadCloser
	offset, size int64
	// err is the storage's own error, if it has given one.
	err error
}

func (s *storedBytes) Read(p []byte) (int, error) {
	s.err = s.ctx.Err()
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.body.Read(p)
	// An early EOF, even that of a broken connection wrapped in another error, must not end a split.
	s.offset += int64(n)
	if errors.Is(err, io.EOF) && s.offset < s.size {
		err = fmt.Errorf("only %d of its %d bytes could be read (%s); was it changed while it was being read?", s.offset, s.size, err.Error())
	}
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// openAt reads a file whose text is direct.
func (in *input) openAt(ctx context.Context, offset int64) (*text, error) {
	return in.openRange(ctx, offset, in.Size-offset)
}

func (in *input) openRange(ctx context.Context, offset, length int64) (*text, error) {
	body, err := in.store.Get(ctx, in.base, offset, length)
	if isLocal(in.Name) && errors.Is(err, fs.ErrPermission) {
		return nil, faultf("the job may not read the file: %w", err)
	}
	if err != nil {
		return nil, err
	}
	stored := &storedBytes{ctx: ctx, body: body, offset: offset, size: offset + length}
	return &text{Reader: stored, stored: stored, compression: in.compression, direct: true, release: func() {}}, nil
}

// open reads any file from its start.
func (in *input) open(ctx context.Context) (*text, error) {
	t, err := in.openAt(ctx, 0)
	if err != nil || in.Size == 0 {
		return t, err
	}
	if err := t.unpack(); err != nil {
		return nil, errors.Join(t.explain(err), t.Close())
	}
	buffered := bufio.NewReader(t.Reader)
	t.Reader = buffered
	first, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(t.explain(err), t.Close())
	}
	for signature, problem := range notText {
		if strings.HasPrefix(string(first), signature) {
			return nil, errors.Join(faultf("the file %s", problem), t.Close())
		}
	}
	// Every byte-order mark starts this high. Other UTF-8 skips the copying, and can be split.
	const lowestMark = 0xEF
	if in.charset != nil || len(first) > 0 && first[0] >= lowestMark {
		fallback := cmp.Or(in.charset, encoding.Nop).NewDecoder()
		t.Reader, t.direct = transform.NewReader(buffered, unicode.BOMOverride(fallback)), false
	}
	return t, nil
}

func (t *text) unpack() error {
	if t.compression == Uncompressed {
		return nil
	}
	t.direct = false
	packed := bufio.NewReaderSize(t.stored, 32<<10)
	if t.compression == Gzip {
		r, err := gzip.NewReader(packed)
		t.Reader = r
		return err
	}
	r, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
	if err == nil {
		t.Reader, t.release = r, r.Close
	}
	return err
}

// explain blames an error in reading the text on the storage, or else on the file.
func (t *text) explain(err error) error {
	switch {
	case t.stored.err != nil:
		return t.stored.err
	case t.compression == Uncompressed:
		return err
	}
	// The cause is not wrapped, since an EOF would pass for the end of the split.
	return faultf("the file is cut short, damaged, or not compressed with %s (%s); replace it, or set compression",
		strings.ToLower(string(t.compression)), err.Error())
}
