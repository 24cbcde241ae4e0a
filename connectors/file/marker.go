package file

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// ByCheckpoint is for files that only make sense in order, such as those of a table's changes. Each is named
// part-<checkpoint>-…, and once all files up to a checkpoint are in place, an empty _checkpoint-<checkpoint>.done
// follows them. A checkpoint without output has none. It cannot be used with [Roll].
func ByCheckpoint() SinkOption {
	return sinkOption(func(c *sinkConfig) { c.byCheckpoint = true })
}

// nameAfter renames the files that are ready, whose checkpoint was not known when they were begun.
func (w *writer[T]) nameAfter(checkpoint uint64) {
	w.token.Checkpoint = checkpoint
	for i, f := range w.ready {
		folder, name := path.Split(f.Name)
		w.ready[i].Name = fmt.Sprintf("%spart-%010d-%s", folder, checkpoint, strings.TrimPrefix(name, "part-"))
	}
}

// mark marks only the latest checkpoint, since one that failed may not have reached every task.
func (c *commit) mark(ctx context.Context) error {
	var latest uint64
	for _, t := range c.tokens {
		latest = max(latest, t.Checkpoint)
	}
	if latest == 0 {
		return nil
	}
	return c.store.Put(ctx, fmt.Sprintf("_checkpoint-%010d.done", latest), strings.NewReader(""), 0)
}
