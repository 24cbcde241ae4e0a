package file

import (
	"context"
	"errors"
	"io"

	"github.com/weirstream/weir/connectors/internal/lines"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
)

// A change is how a file's content differs from what was read under its name.
type change int

const (
	unread change = iota
	touched
	grown
	replaced
)

func (c change) warn(file objstore.Info) {
	subject := file.Name + version(file)
	switch c {
	case unread:
	case touched:
		warning.Once("FileTouched", subject,
			"File %s was touched or copied back. It holds what was read before, so it is not read again.", file.Name)
	case grown:
		warning.Once("FileGrown", subject,
			"File %s has grown since it was read. Only what was added is read now.", file.Name)
	case replaced:
		warning.Once("FileReplaced", subject, "File %s differs from the one that was read under its name, "+
			"so it is read as a new file. Any record that both hold counts twice.", file.Name)
	}
}

// compare checks a file against the checksums of its finished splits, and also returns which of them is the last.
func (c *sourceConfig) compare(ctx context.Context, file objstore.Info, read []position) (last int, _ change, err error) {
	if in, err := c.input(file); len(read) > 0 && err == nil && in.format.isWhole() {
		found, err := c.compareWhole(ctx, in, read)
		return len(read) - 1, found, err
	}
	for i, p := range read {
		if p.Offset > read[last].Offset {
			last = i
		}
	}
	if len(read) == 0 || read[last].Offset == 0 {
		return last, unread, nil
	}
	result := replaced
	for i, p := range read {
		if p.Offset < p.End {
			return last, replaced, nil // this piece was given up, so nobody knows what it held
		}
		found, err := c.compareSplit(ctx, file, p)
		switch {
		case isFault(err), err == nil && found == replaced:
			return last, replaced, nil
		case err != nil:
			return last, replaced, err
		case i == last:
			result = found
		}
	}
	return last, result, nil
}

func (c *sourceConfig) compareSplit(ctx context.Context, file objstore.Info, p position) (change, error) {
	if p.Direct && p.Offset > file.Size {
		return replaced, nil
	}
	in, err := c.input(file)
	if err != nil {
		return replaced, err
	}
	var t *text
	if p.Direct {
		t, err = in.openAt(ctx, p.Start)
	} else {
		t, err = in.open(ctx)
	}
	if err != nil {
		return replaced, err
	}
	defer t.Close()

	var end lastByte
	same, err := lines.Mark{Offset: p.Offset - p.Start, Checksum: p.Checksum}.Replay(io.TeeReader(t, &end))
	if err != nil {
		return replaced, t.explain(err)
	}
	if !same {
		return replaced, nil
	}
	var next [1]byte
	_, err = io.ReadFull(t, next[:])
	atLineEnd := endsLine(byte(end)) || endsLine(next[0])
	switch {
	case errors.Is(err, io.EOF):
		return touched, nil
	case err != nil:
		return grown, t.stored.err // damage further on is the reader's to report
	case p.Array || p.MidLine || atLineEnd:
		return grown, nil
	}
	return replaced, nil // the last line goes on, so it is not the record that was read
}

func endsLine(b byte) bool { return b == '\n' || b == '\r' }

// lastByte keeps the last byte written to it.
type lastByte byte

func (b *lastByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*b = lastByte(p[len(p)-1])
	}
	return len(p), nil
}
