package file

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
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
	compressions = map[string]Compression{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd}
	formats      = map[string]Format{
		".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines, ".csv": CSV, ".tsv": CSV,
	}
	// notText has the first bytes of files that get taken for text, and would be read as many bad records.
	notText = map[string]string{
		"\x1f\x8b\x08":     "holds gzip data that its name does not account for; set compression to Gzip",
		"\x28\xb5\x2f\xfd": "holds zstd data that its name does not account for; set compression to Zstd",
		"PK\x03\x04":       "is a zip archive or an Excel workbook; unpack it, or export it as CSV",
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
	if in.format, in.compression = c.kind(info.Name); in.format == "" {
		return nil, fmt.Errorf("the extension of %s does not say what it holds; set format to JSONLines or CSV, or leave the file out with a glob", info.Name)
	}
	if in.charset, err = c.charset(); err != nil {
		return nil, err
	}
	var folder string
	folder, in.base = cutBase(info.Name)
	in.store, err = c.s3.open(cmp.Or(folder, "."))
	return in, err
}

func (c *sourceConfig) kind(name string) (Format, Compression) {
	name = strings.ToLower(name)
	compression := compressions[path.Ext(name)]
	if compression != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return cmp.Or(c.format, formats[path.Ext(name)]), cmp.Or(c.compression, compression, Uncompressed)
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
	stored *storedBytes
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
}

func (s *storedBytes) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.body.Read(p)
	// An early EOF, even that of a broken connection wrapped in another error, must not end a split.
	if s.offset += int64(n); errors.Is(err, io.EOF) && s.offset < s.size {
		err = fmt.Errorf("only %d of its %d bytes could be read (%s); was it changed while it was being read?", s.offset, s.size, err.Error())
	}
	return n, err
}

// openAt reads a file whose text is direct.
func (in *input) openAt(ctx context.Context, offset int64) (*text, error) {
	body, err := in.store.Get(ctx, in.base, offset, in.Size-offset)
	if err != nil {
		return nil, err
	}
	stored := &storedBytes{ctx, body, offset, in.Size}
	return &text{Reader: stored, stored: stored, direct: true, release: func() {}}, nil
}

// open reads any file from its start.
func (in *input) open(ctx context.Context) (*text, error) {
	t, err := in.openAt(ctx, 0)
	if err != nil || in.Size == 0 {
		return t, err
	}
	if err := t.unpack(in.compression); err != nil {
		return nil, errors.Join(in.readError(err), t.Close())
	}
	buffered := bufio.NewReader(t.Reader)
	t.Reader = buffered
	first, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(in.readError(err), t.Close())
	}
	for signature, problem := range notText {
		if strings.HasPrefix(string(first), signature) {
			return nil, errors.Join(fmt.Errorf("%s %s", in.Name, problem), t.Close())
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

func (t *text) unpack(compression Compression) error {
	if compression == Uncompressed {
		return nil
	}
	t.direct = false
	packed := bufio.NewReaderSize(t.stored, 32<<10)
	if compression == Gzip {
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

func (in *input) readError(err error) error {
	if in.compression == Uncompressed || errors.Is(err, objstore.ErrUnavailable) || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	return fmt.Errorf("%s is cut short, damaged, or not compressed with %s: %w",
		in.Name, strings.ToLower(string(in.compression)), err)
}
