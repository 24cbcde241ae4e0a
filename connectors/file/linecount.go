package file

import (
	"context"
	"errors"
	"sync"

	"github.com/weirstream/weir/connectors/internal/lines"
)

// lineCounts gives line numbers to splits that start in the middle of a file. It counts only when
// a fault is reported, and goes on from its earlier counts, so that a huge file with a bad record
// in every split is not read once per split.
type lineCounts struct {
	mu sync.Mutex
	// marks holds the line starts that earlier counts reached, by file name and version.
	marks map[[2]string][]lines.Mark
}

// linesBefore counts the lines that end at or before an offset in a file whose text is direct.
func (c *lineCounts) linesBefore(in *input, offset int64) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]string{in.Name, version(in.Info)}
	var at lines.Mark
	for _, mark := range c.marks[key] {
		if mark.Offset <= offset && mark.Offset > at.Offset {
			at = mark
		}
	}
	// The reader and its context may be long gone when somebody asks.
	t, err := in.openAt(context.Background(), at.Offset)
	if err != nil {
		return 0, err
	}
	defer t.Close()
	for s := lines.NewScanner(t, at); s.Offset() <= offset; {
		at = lines.Mark{Offset: s.Offset(), Lines: s.Lines()}
		_, err = s.Next()
		if errors.Is(err, lines.ErrTooLong) {
			err = s.Align()
		}
		if err != nil {
			return 0, err
		}
	}
	if c.marks == nil {
		c.marks = map[[2]string][]lines.Mark{}
	}
	c.marks[key] = append(c.marks[key], at)
	return at.Lines, nil
}
