package file

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/internal/csvfile"
	"github.com/weirstream/weir/connectors/internal/lines"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
)

// A position is how far a split has been read. It is stored in checkpoints, as JSON.
type position struct {
	// Mark is in the file's text, which is after decompression and decoding.
	lines.Mark
	// The split holds the records that start from Start and before End. An End of zero is the file's.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	// Relative says that Mark.Lines counts from Start.
	Relative bool `json:"relative,omitempty"`
	// Direct says that offsets in the text are known to be offsets in the file.
	Direct bool `json:"direct,omitempty"`
	// Array says that the records are the elements of a JSON array.
	Array bool `json:"array,omitempty"`
	// Before counts the records ahead of Start in a whole-file format, and Fingerprint identifies such a file.
	Before      int64  `json:"before,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Round counts the earlier times that a watched file of this name was taken up.
	Round int `json:"round,omitempty"`
	// Real is a local file's absolute path without links, unless that is its name. Earlier releases stored none.
	Real    string `json:"real,omitempty"`
	Version string `json:"version"`
}

// noVersion is the version of a file that was gone when it was to be read.
const noVersion = "0-0"

func (p position) encode() []byte {
	data, _ := json.Marshal(p) // plain fields always encode
	return data
}

// shared reports whether the file has other splits.
func (p position) shared() bool { return p.Start > 0 || p.End > 0 }

// size is that of the split, in a file of that size.
func (p position) size(file int64) int64 { return cmp.Or(p.End, file) - p.Start }

// suffix follows the file's name in the split's.
func (p position) suffix() (suffix string) {
	if p.Round > 0 {
		suffix = fmt.Sprintf("/#%d", p.Round) // no file can have that name beside this one
	}
	if p.Start > 0 {
		suffix += fmt.Sprintf("@%015d", p.Start)
	}
	return suffix
}

func newSplit(file listedFile, p position, round int, size int64) stream.Split {
	p.Version, p.Round, p.Real = version(file.Info), round, ""
	if file.real != file.Name {
		p.Real = file.real
	}
	return stream.Split{Name: file.Name + p.suffix(), Position: p.encode(), Size: size}
}

func decodeSplit(split stream.Split) (file string, p position, err error) {
	if err := json.Unmarshal(split.Position, &p); err != nil || p.Version == "" {
		return "", p, fmt.Errorf("the stored position of split %q is not a file's; give the source a new name", split.Name)
	}
	return strings.TrimSuffix(split.Name, p.suffix()), p, nil
}

// version differs whenever a file's content may.
func version(f objstore.Info) string {
	modified := f.Modified
	if !isLocal(f.Name) {
		modified = modified.Truncate(time.Second) // only S3's listings are more precise
	}
	return fmt.Sprintf("%d-%d", f.Size, modified.UnixNano())
}

// cut returns a file's splits, which depend on its content and the split size alone.
func (s *source[T]) cut(ctx context.Context, file listedFile, round int) ([]stream.Split, error) {
	info := file.Info
	starts := []position{{}}
	if size := s.splitSizeOf(info.Name); info.Size > size {
		later, err := s.laterStarts(ctx, info, size)
		if err != nil && !isFault(err) { // the reader reports a fault
			return nil, fmt.Errorf("%s: %w", info.Name, err)
		}
		starts = append(starts, later...)
	}
	splits := make([]stream.Split, len(starts))
	for i, p := range starts {
		p.Direct = len(starts) > 1
		if i+1 < len(starts) {
			next := starts[i+1]
			p.End = next.Start
			if next.MidLine {
				p.End++ // a line that starts at next.Start is skipped there
			}
			p.Fingerprint = next.Fingerprint
		}
		splits[i] = newSplit(file, p, round, p.size(info.Size))
	}
	return splits, nil
}

func (c *sourceConfig) splitSizeOf(name string) int64 {
	switch format, _ := c.kind(name); {
	case c.splitSize != nil:
		return *c.splitSize
	case format.isWhole():
		return wholeSplitSize
	}
	return defaultSplitSize
}

// laterStarts returns where the splits after the first start.
func (s *source[T]) laterStarts(ctx context.Context, info objstore.Info, size int64) (starts []position, err error) {
	in, err := s.input(info)
	if err != nil || in.compression != Uncompressed {
		return nil, err
	}
	if in.format.isWhole() {
		return s.pieceStarts(ctx, in, size)
	}
	t, err := in.open(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	switch {
	case !t.direct:
		return nil, nil
	case in.format == CSV:
		return s.rowStarts(ctx, in, t, size)
	}
	head, err := lines.NewScanner(t, lines.Mark{}).Head()
	if err != nil || isBinary(head) || s.isArray(head) {
		return nil, err
	}
	for start := size; start < in.Size; start += size {
		starts = append(starts, position{Mark: lines.Mark{Offset: start, MidLine: true}, Start: start, Relative: true})
	}
	return starts, nil
}

// rowStarts reads a CSV file through, since only that tells a line end from one in a quoted cell.
func (c *sourceConfig) rowStarts(ctx context.Context, in *input, t *text, size int64) (starts []position, err error) {
	layout, err := c.layout(ctx, in)
	if err != nil {
		return nil, err
	}
	s := lines.NewScanner(t, lines.Mark{})
	for next := size; next < in.Size; {
		if s.Offset() < layout.DataStart {
			_, err = s.Next()
		} else {
			_, err = layout.Record(s)
		}
		switch {
		case errors.Is(err, lines.ErrTooLong):
		case errors.Is(err, io.EOF), errors.Is(err, csvfile.ErrOpenQuote), errors.Is(err, csvfile.ErrRunaway):
			return starts, nil // the last split's reader reports a fault when it gets there
		case err != nil:
			return nil, t.explain(err)
		case s.Offset() >= next && s.Offset() < in.Size:
			starts = append(starts, position{Mark: lines.Mark{Offset: s.Offset(), Lines: s.Lines()}, Start: s.Offset()})
			next = s.Offset() + size
		}
	}
	return starts, nil
}

func (c *sourceConfig) layout(ctx context.Context, in *input) (*csvfile.Layout, error) {
	t, err := in.open(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	head, err := io.ReadAll(io.LimitReader(t, csvfile.HeadSize))
	if err != nil {
		return nil, t.explain(err)
	}
	layout, err := csvfile.FindLayout(head, c.csv)
	if err != nil {
		return nil, fault{err}
	}
	return layout, nil
}
