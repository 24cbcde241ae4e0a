package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// Where storage can only create a name once, head.json is written once, and says that the head is a chain.
// Each version of the head is then a link with the next number, and of all who try to create it, one succeeds.
//
// Old links are deleted, so a writer that was paused for long can create one a second time. But a link is
// deleted only once there is one keptLinks after it, and the last link never is. So a link that is closer
// than that to the end is the original, and everybody checks that after writing or reading one.
const keptLinks = 8

func linkName(link uint64) string { return fmt.Sprintf("%s%020d.json", chainPrefix, link) }

// links holds the numbers of a chain's links, in ascending order.
type links []uint64

func (l links) last() uint64 { return l[len(l)-1] }

func (l links) hasOriginal(link uint64) bool {
	return slices.Contains(l, link) && l.last() < link+keptLinks
}

func (f *Folder) listLinks(ctx context.Context) (links, error) {
	objects, err := f.list(ctx, chainPrefix)
	var found links
	for name := range objects {
		digits := strings.TrimSuffix(strings.TrimPrefix(name, chainPrefix), ".json")
		if link, err := strconv.ParseUint(digits, 10, 64); err == nil && name == linkName(link) {
			found = append(found, link)
		}
	}
	slices.Sort(found)
	return found, err
}

// beginChain makes the head of a folder that has none a chain, as yet without links.
func (f *Folder) beginChain(ctx context.Context, h storedHead) (storedHead, error) {
	if h.version != objstore.Absent {
		return h, f.cannotReplaceHead()
	}
	marker, err := seal(&headRecord{Chained: true})
	if err == nil {
		_, err = f.swap(ctx, headName, objstore.Absent, marker)
	}
	h.chained = true
	return h, err
}

func (f *Folder) cannotReplaceHead() error {
	return control.Failf(control.ReasonInvalidJob, "the job in %s must replace its %s, which this storage cannot do "+
		"safely; restore from that folder, and give the job another storage path", f.URL(), headName)
}

// readChain is [Folder.readHead] for a chain.
func (f *Folder) readChain(ctx context.Context) (storedHead, error) {
	h := storedHead{headRecord: &headRecord{}, chained: true}
	found, err := f.listLinks(ctx)
	if err != nil {
		return h, err
	}
	for range raceTries {
		if len(found) == 0 {
			return h, objstore.ErrNotFound
		}
		link := found.last()
		data, _, loadErr := f.load(ctx, linkName(link))
		if loadErr != nil && !errors.Is(loadErr, objstore.ErrNotFound) {
			return h, loadErr
		}
		found, err = f.listLinks(ctx)
		if err != nil {
			return h, err
		}
		if loadErr == nil && found.hasOriginal(link) {
			h.link, h.version = link, objstore.Version(linkName(link))
			return h, f.unseal(linkName(link), data, h.headRecord)
		}
	}
	return h, fmt.Errorf("the head of %s changes faster than it can be read", f.URL())
}

// addLink is a swap from the link before.
func (f *Folder) addLink(ctx context.Context, link uint64, data []byte) error {
	if _, err := f.swap(ctx, linkName(link), objstore.Absent, data); err != nil {
		return err
	}
	found, err := f.listLinks(ctx)
	if err != nil {
		return err
	}
	if !found.hasOriginal(link) {
		return fmt.Errorf("the head of %s has moved on: %w", f.URL(), objstore.ErrConflict)
	}
	var old []string
	for _, earlier := range found {
		if earlier+keptLinks <= link {
			old = append(old, linkName(earlier))
		}
	}
	if len(old) >= keptLinks { // so that most checkpoints do not wait for it
		_ = f.store.Delete(ctx, old...) // the next link makes up for a failure
	}
	return nil
}
