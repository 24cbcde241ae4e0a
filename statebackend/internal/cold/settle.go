package cold

import (
	"fmt"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

// headStart lets the first reads of all tasks go ahead of downloads, whose number grows with the state.
const headStart = 200 * time.Millisecond

// settle does what a restore put off, while the task is already at work.
func (s *Store) settle() {
	if len(s.withDB()) > 0 && !s.sleep(headStart) {
		return
	}
	for {
		err := s.Fetch()
		if err == nil {
			err = s.excise()
		}
		if err == nil {
			s.settled.Store(true)
			return
		}
		if disk.Lasting(err) {
			s.fail(err)
		}
		if !s.sleep(time.Second) {
			return
		}
		s.config.Logger.Warn("restored state is not all on the local disk yet", "error", err)
	}
}

// withDB returns the tablets that have a database. None is closed or resized before the store has settled.
func (s *Store) withDB() (tablets []*tablet) {
	s.anyDB(func(t *tablet) bool {
		tablets = append(tablets, t)
		return false
	})
	return tablets
}

// Fetch copies the files that hold the store's key groups to the disk, as far as they fit.
func (s *Store) Fetch() error {
	var tables, blobs []string
	for _, t := range s.withDB() {
		moreTables, moreBlobs, err := s.needed(t)
		if err != nil {
			return err
		}
		tables, blobs = append(tables, moreTables...), append(blobs, moreBlobs...)
	}
	each := func(names []string, limit int, fetch func(string) error) error {
		var requests errgroup.Group
		requests.SetLimit(limit)
		for _, name := range names {
			requests.Go(func() error { return fetch(name) })
		}
		return requests.Wait()
	}
	if err := each(tables, parallelRequests, s.fs.FetchTail); err != nil {
		return err
	}
	// Few downloads at once leave the network to the reads that records are waiting for.
	return each(append(tables, blobs...), parallelRequests/4, s.fs.Download)
}

// needed returns the names of t's files, without those known to hold only other key groups.
func (s *Store) needed(t *tablet) (tables, blobs []string, err error) {
	levels, err := t.db.SSTables()
	if err != nil {
		return nil, nil, err
	}
	wanted := map[string]bool{}
	for _, table := range slices.Concat(levels...) {
		overlaps := groupsOf(table).Intersect(t.groups).Len() > 0
		if name := fmt.Sprintf("%s/%s.sst", t.dir, table.BackingSSTNum); overlaps && !wanted[name] {
			tables, wanted[name] = append(tables, name), true
		}
		for _, id := range table.GetBlobReferenceFiles() {
			name := fmt.Sprintf("%s/%06d.blob", t.dir, uint64(id))
			wanted[name] = wanted[name] || overlaps
		}
	}
	for _, name := range s.fs.Objects(t.dir + "/") {
		// A blob file that was rewritten no longer has the number by which tables know it.
		if want, known := wanted[name]; disk.IsBlob(name) && (want || !known) {
			blobs = append(blobs, name)
		}
	}
	return tables, blobs, nil
}

func groupsOf(table pebble.SSTableInfo) keygroup.Range {
	end := coldrow.Group(table.Largest.UserKey)
	if len(table.Largest.UserKey) > len(coldrow.GroupStart(0)) { // or else it is the exclusive bound that an excision left
		end++
	}
	return keygroup.Range{Start: coldrow.Group(table.Smallest.UserKey), End: end}
}

// excise removes the rows of other tasks' key groups. It rewrites nothing.
func (s *Store) excise() error {
	for _, t := range s.withDB() {
		levels, err := t.db.SSTables()
		if err != nil {
			return err
		}
		for _, foreign := range []keygroup.Range{{End: t.groups.Start}, {Start: t.groups.End, End: keygroup.MaxCount}} {
			holdsForeign := func(table pebble.SSTableInfo) bool { return groupsOf(table).Intersect(foreign).Len() > 0 }
			if !slices.ContainsFunc(slices.Concat(levels...), holdsForeign) {
				continue
			}
			if err := t.db.Excise(s.ctx, pebble.KeyRange{Start: coldrow.GroupStart(foreign.Start), End: coldrow.GroupStart(foreign.End)}); err != nil {
				return err
			}
		}
	}
	return nil
}
