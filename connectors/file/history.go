package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

// parallelLooks is how many big or changed files are looked into at once.
const parallelLooks = 4

// A history is a file with the splits that the job knows of it.
type history struct {
	file       listedFile
	splits     []string
	positions  []position
	unfinished bool
	// round is for the file's next splits, whose names must be new.
	round int
}

func (h history) upToDate() bool {
	now := version(h.file.Info)
	return slices.ContainsFunc(h.positions, func(p position) bool { return p.Version == now })
}

// histories sorts the known splits by file. Those of the files that are gone are by name.
func histories(l listing, d stream.Discovery) (present []history, gone map[string]*history, err error) {
	present, gone = make([]history, len(l.files)), map[string]*history{}
	for i, file := range l.files {
		present[i].file = file
	}
	if d.Splits == nil {
		present = slices.DeleteFunc(present, func(h history) bool { return d.Known != nil && d.Known(h.file.Name) })
		return present, gone, nil
	}
	finder := newFinder(l)
	for split, finished := range d.Splits {
		name, p, err := decodeSplit(split)
		if err != nil {
			return nil, nil, err
		}
		h := gone[name]
		if i, found := finder.find(name, p.Real); found {
			h = &present[i]
		} else if h == nil {
			h = &history{}
			gone[name] = h
		}
		h.splits, h.positions = append(h.splits, split.Name), append(h.positions, p)
		h.unfinished, h.round = h.unfinished || !finished, max(h.round, p.Round+1)
	}
	return present, gone, nil
}

// takeUpAll returns the splits for files that are new or have changed, and those that they replace.
func (s *source[T]) takeUpAll(ctx context.Context, files []history, d stream.Discovery) (stream.Listing, error) {
	parts, forgotten := make([]stream.Listing, len(files)), decodeTraces(d.State)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLooks)
	for i, h := range files {
		name := h.file.Name
		if len(h.splits) == 0 && forgotten[traceOf(name)] {
			warning.Once("FileNameReused", name+version(h.file.Info), "File %s has the name of one that was read and removed. "+
				"It is read as a new file, so if it is the old one, its records count twice.", name)
		}
		group.Go(func() (err error) {
			parts[i], err = s.takeUp(ctx, h)
			return err
		})
	}
	err := group.Wait()
	var all stream.Listing
	for _, part := range parts {
		all.Splits, all.Forget = append(all.Splits, part.Splits...), append(all.Forget, part.Forget...)
	}
	return all, err
}

func (s *source[T]) takeUp(ctx context.Context, h history) (stream.Listing, error) {
	last, change, err := s.compare(ctx, h.file.Info, h.positions)
	if errors.Is(err, fs.ErrNotExist) {
		return stream.Listing{}, nil
	}
	if err != nil {
		return stream.Listing{}, fmt.Errorf("%s: %w", h.file.Name, err)
	}
	change.warn(h.file.Info)
	if change == unread || change == replaced {
		splits, err := s.cut(ctx, h.file, h.round)
		return stream.Listing{Splits: splits, Forget: h.splits}, err
	}
	// The last split goes on under a new name. It records the file's version even if nothing was added.
	p := h.positions[last]
	rest := newSplit(h.file, p, h.round, p.size(h.file.Size))
	return stream.Listing{Splits: []stream.Split{rest}, Forget: h.splits[last : last+1]}, nil
}
