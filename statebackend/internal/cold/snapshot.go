package cold

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

// parallelRequests is how many files travel at once.
const parallelRequests = 16

// Snapshot is a store's files at one moment. Only their names are copied.
type Snapshot struct {
	store  *Store
	linked chan struct{}
	number int
	// tablets lacks its Files, which Upload fills in from sources.
	tablets []checkpoint.Tablet
	sources []map[string]string
}

func snapshotDir(number int) string { return fmt.Sprintf("/snapshot-%d", number) }

// Snapshot captures all buffers submitted so far, and none that follow.
func (s *Store) Snapshot(notes Notes) *Snapshot {
	s.writer.snapshots++
	snapshot := &Snapshot{store: s, linked: make(chan struct{}), number: s.writer.snapshots}
	s.ask(func() error {
		for _, t := range s.tablets {
			if err := snapshot.link(t, notes); err != nil {
				return err
			}
		}
		s.snapshotted.Store(true)
		close(snapshot.linked)
		return nil
	})
	return snapshot
}

func (p *Snapshot) link(t *tablet, notes Notes) error {
	s := p.store
	if t.db == nil {
		return nil
	}
	// With the log off, Pebble's checkpoint leaves the memtable out.
	if err := s.flush(t); err != nil {
		return err
	}
	dir := path.Join(snapshotDir(p.number), path.Base(t.dir))
	if err := t.db.Checkpoint(dir); err != nil {
		return err
	}
	names, err := s.fs.List(dir)
	if err != nil || len(s.fs.Objects(dir+"/")) == 0 {
		return err
	}
	r, sources := record{Notes: notes, Replaced: t.replaced}, map[string]string{}
	for _, name := range names {
		switch source := path.Join(dir, name); {
		case disk.IsObject(name):
			sources[name] = source
		case strings.HasPrefix(name, markerPrefix):
			r.Markers = append(r.Markers, name)
		case strings.HasPrefix(name, manifestPrefix):
			sources[name] = source + disk.CopySuffix
			if err := s.copyManifest(t, source, sources[name]); err != nil {
				return err
			}
		}
	}
	engine, err := json.Marshal(r)
	p.tablets = append(p.tablets, checkpoint.Tablet{Groups: t.groups, Engine: engine, Files: map[string]checkpoint.File{}})
	p.sources = append(p.sources, sources)
	return err
}

// copyManifest makes an object of a manifest, or reuses the last if nothing has changed.
func (s *Store) copyManifest(t *tablet, from, to string) error {
	// Pebble's checkpoint copies nothing of a manifest that it has not written itself.
	if path.Base(from) == t.restoredManifest {
		return s.fs.Link(t.manifestCopy(), to)
	}
	file, err := s.fs.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(data); sum != t.manifest {
		if err := s.writeFile(t.manifestCopy(), data); err != nil {
			return err
		}
		t.manifest = sum
	}
	return s.fs.Link(t.manifestCopy(), to)
}

// Upload sends the files that storage lacks. They stay held until a later snapshot has been uploaded.
func (p *Snapshot) Upload(ctx context.Context) ([]checkpoint.Tablet, error) {
	s := p.store
	select {
	case <-p.linked:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.ctx.Done():
		return nil, s.Err()
	}
	s.uploadMu.Lock()
	defer s.uploadMu.Unlock()
	// Snapshots that were never uploaded, or in vain, must not pile up while storage is away.
	if err := s.forget(s.lastUploaded+1, p.number); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(parallelRequests)
	for i, sources := range p.sources {
		for name, source := range sources {
			uploads.Go(func() error {
				file, err := s.fs.Upload(ctx, source)
				mu.Lock()
				defer mu.Unlock()
				p.tablets[i].Files[name] = file
				return err
			})
		}
	}
	if err := uploads.Wait(); err != nil {
		return nil, err
	}
	previous := s.lastUploaded
	s.lastUploaded = p.number
	return p.tablets, s.forget(previous, previous+1)
}

func (s *Store) forget(from, to int) error {
	for number := from; number < to; number++ {
		if err := s.fs.RemoveAll(snapshotDir(number)); err != nil {
			return err
		}
	}
	return nil
}

// uploadAhead sends files between checkpoints, so that a checkpoint has little left to send and
// the disk can drop them. It waits a little, since many a new file is soon compacted away.
func (s *Store) uploadAhead() {
	const patience, glance = 2 * time.Second, 50 * time.Millisecond
	for wait := glance; s.sleep(wait); {
		before := time.Now().Add(-patience)
		wait = upkeepEvery
		if s.config.Disk.Crowded() {
			before, wait = time.Now(), glance
		}
		var uploads errgroup.Group
		uploads.SetLimit(parallelRequests / 4)
		for _, name := range s.fs.Unsent(liveDir, before) {
			uploads.Go(func() error {
				_, err := s.fs.Upload(s.ctx, name)
				return err
			})
		}
		if err := uploads.Wait(); err != nil {
			s.config.Logger.Debug("an early upload failed; the next checkpoint repeats it", "error", err)
			wait = time.Second
		}
	}
}
