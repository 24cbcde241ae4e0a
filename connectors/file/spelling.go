package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

// A finder tells which file of a listing is meant by a name from a checkpoint,
// where the source's path may have been spelled another way. It belongs to one goroutine.
type finder struct {
	listing
	byName, byReal map[string]int
	// byBase is made when a name first leads nowhere.
	byBase map[string][]int
}

func newFinder(l listing) *finder {
	f := &finder{listing: l, byName: make(map[string]int, len(l.files)), byReal: map[string]int{}}
	for i, file := range l.files {
		f.byName[file.Name] = i
		if file.real != "" {
			f.byReal[file.real] = i
		}
	}
	return f
}

// find returns the index in the listing of the file that had this name and, if it is known, this real path.
func (f *finder) find(name, formerReal string) (index int, found bool) {
	index, found = f.byReal[formerReal]
	if found {
		return index, true
	}
	index, found = f.byName[name]
	if found || !isLocal(name) {
		return index, found
	}
	if resolved, err := realPath(cmp.Or(formerReal, name)); err == nil {
		index, found = f.byReal[resolved]
		return index, found
	}
	if f.root != "" && strings.HasPrefix(name, f.root) {
		return 0, false // it is spelled as the others are, and so is gone
	}
	return f.findByEnding(name)
}

// findByEnding serves a name that leads nowhere, since the working directory is another or the folder has moved.
// The name must hold the file's whole path below the root, or be the end of its real path.
func (f *finder) findByEnding(name string) (index int, found bool) {
	if f.byBase == nil {
		f.byBase = map[string][]int{}
		for i, file := range f.files {
			base := path.Base(file.Name)
			f.byBase[base] = append(f.byBase[base], i)
		}
	}
	longest := 0
	for _, i := range f.byBase[path.Base(name)] {
		file, length := f.files[i], 0
		if below := strings.TrimPrefix(file.Name, f.root); strings.HasSuffix("/"+name, "/"+below) {
			length = len(below)
		}
		if strings.HasSuffix(file.real, "/"+name) {
			length = len(name)
		}
		if length > longest {
			index, longest = i, length
		}
	}
	return index, longest > 0
}

// realPath returns the one absolute path of a local file that leads through no link.
func realPath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, resolved), err
}

// find describes the file of a split, under whatever name it now has.
func (s *source[T]) find(ctx context.Context, name string, p position) (objstore.Info, error) {
	info, err := s.s3.stat(ctx, name)
	if p.Real != "" && (err != nil || version(info) != p.Version) {
		// The name may lead elsewhere by now.
		former, formerErr := s.s3.stat(ctx, p.Real)
		if formerErr == nil && (err != nil || version(former) == p.Version) {
			return former, nil
		}
	}
	if !errors.Is(err, fs.ErrNotExist) || !isLocal(name) {
		return info, err
	}
	s.finding.Lock()
	defer s.finding.Unlock()
	if s.finder == nil {
		l, err := s.s3.list(ctx, s.path)
		if err != nil {
			return info, err
		}
		s.finder = newFinder(l)
	}
	if i, found := s.finder.find(name, p.Real); found {
		return s.s3.stat(ctx, s.finder.files[i].Name)
	}
	return info, fs.ErrNotExist
}
