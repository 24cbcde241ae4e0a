package iceberg

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// A draft is a snapshot that is being put together.
type draft struct {
	table *metadata
	files storage
	snapshot
	// added has the new manifests, and kept those of the snapshot before.
	added, kept []manifest
}

// newDraft returns the snapshot that follows a table's current one with the tokens' layers.
//
// An equality delete removes only rows with a lower sequence number. So each layer that deletes takes the next
// number, and the snapshot the last of them: all intervals apply in order, and readers see only the end.
func newDraft(ctx context.Context, m *metadata, files storage, tokens []token) (d *draft, err error) {
	d = &draft{table: m, files: files}
	d.snapshot = snapshot{
		ID: 1 + rand.Int64N(math.MaxInt64), Sequence: m.LastSequence + 1, SchemaID: m.SchemaID,
		Timestamp: max(time.Now().UnixMilli(), m.LastUpdated+1), // A catalog refuses a time that goes back.
	}
	d.ManifestList = fmt.Sprintf("%ssnap-%d-1-%s.avro", m.folder("metadata"), d.ID, uuid.NewString())
	parent := m.current()
	if parent != nil {
		d.ParentID = &parent.ID
	}
	var bytes int64
	before, highest := m.LastSequence, m.LastSequence
	for i, t := range tokens {
		if i > 0 && t.Checkpoint != tokens[i-1].Checkpoint {
			before = highest // Tasks of one checkpoint have different keys, so they can share numbers.
		}
		used := before
		for _, l := range t.Layers {
			sequence := m.LastSequence + 1
			if l.hasDeletes() {
				used++
				sequence, highest = used, max(highest, used)
			}
			for _, added := range l.Manifests {
				added.SnapshotID, added.Sequence, added.MinSequence = d.ID, sequence, sequence
				d.added = append(d.added, added)
			}
			bytes += l.Bytes
		}
	}
	d.Sequence = max(d.Sequence, highest)
	d.Summary = summaryOf(d.added, bytes, parent)
	d.kept, err = readList(ctx, files, parent)
	return d, err
}

func summaryOf(added []manifest, bytes int64, parent *snapshot) map[string]string {
	var files, rows [2]int64
	for _, m := range added {
		files[m.Content] += m.AddedFiles
		rows[m.Content] += m.AddedRows
	}
	summary := map[string]string{"operation": "overwrite", "engine-name": "weir"}
	if files[deleteManifest] == 0 {
		summary["operation"] = "append"
	} else if files[dataManifest] == 0 {
		summary["operation"] = "delete"
	}
	for name, count := range map[string]int64{
		"data-files": files[dataManifest], "records": rows[dataManifest], "files-size": bytes,
		"delete-files": files[deleteManifest], "equality-deletes": rows[deleteManifest], "position-deletes": 0,
	} {
		if count > 0 {
			summary["added-"+name] = strconv.FormatInt(count, 10)
		}
		before := "0"
		if parent != nil {
			before = parent.Summary["total-"+name]
		}
		if total, err := strconv.ParseInt(before, 10, 64); err == nil {
			summary["total-"+name] = strconv.FormatInt(total+count, 10)
		}
	}
	return summary
}

// missesRows reports whether a manifest's deletes would leave rows alone, as they reach only those of their own spec.
func (d *draft) missesRows(deletes manifest) bool {
	isUnpartitioned := func(s spec) bool { return s.ID == deletes.SpecID && len(s.Fields) == 0 }
	hasOtherRows := func(m manifest) bool {
		return m.Content == dataManifest && m.SpecID != deletes.SpecID && m.AddedFiles+m.ExistingFiles > 0
	}
	return deletes.Content == deleteManifest && !slices.ContainsFunc(d.table.Specs, isUnpartitioned) &&
		slices.ContainsFunc(d.kept, hasOtherRows)
}

// widenDeletes lists the deletes that would miss rows under a spec without fields, where they reach all partitions.
func (d *draft) widenDeletes(ctx context.Context, unpartitioned spec) error {
	l, err := d.table.layout(d.table.SchemaID, unpartitioned.ID)
	if err != nil {
		return err
	}
	for i, m := range d.added {
		if !d.missesRows(m) {
			continue
		}
		w, err := newManifestWriter(l, deleteManifest)
		if err != nil {
			return err
		}
		w.SnapshotID, w.Sequence, w.MinSequence = m.SnapshotID, m.Sequence, m.MinSequence
		if err := readContainer(ctx, d.files, m.Path, func(e entry) error { return w.add(e.File, nil) }); err != nil {
			return err
		}
		d.added[i], err = w.finish(ctx, d.files, d.table.folder("metadata"))
		if err != nil {
			return err
		}
	}
	return nil
}

// mergeManifests joins Weir's own small manifests once there are many, since every reader opens each.
func (d *draft) mergeManifests(ctx context.Context) error {
	const smallShare = 8
	m := d.table
	if strings.EqualFold(m.Properties["commit.manifest-merge.enabled"], "false") {
		return nil
	}
	targetSize := m.number("commit.manifest.target-size-bytes", 8<<20)
	least := max(2, m.number("commit.manifest.min-count-to-merge", 100))
	type kind struct{ content, specID int }
	small := map[kind][]manifest{}
	for _, kept := range d.kept {
		if strings.HasPrefix(path.Base(kept.Path), manifestPrefix) && kept.Length < targetSize/smallShare {
			k := kind{kept.Content, kept.SpecID}
			small[k] = append(small[k], kept)
		}
	}
	for k, manifests := range small {
		l, err := m.layout(m.SchemaID, k.specID)
		if err != nil || int64(len(manifests)) < least { // A spec whose column is gone is left as it is.
			continue
		}
		if err := d.merge(ctx, l, manifests, targetSize); err != nil {
			return err
		}
	}
	return nil
}

// merge puts one manifest in the place of as many of those as fit in it.
func (d *draft) merge(ctx context.Context, l layout, manifests []manifest, targetSize int64) error {
	w, err := newManifestWriter(l, manifests[0].Content)
	if err != nil {
		return err
	}
	w.SnapshotID, w.Sequence = d.ID, d.Sequence
	for _, m := range manifests {
		if int64(w.data.Len()) >= targetSize {
			break
		}
		if err := w.carryOver(ctx, d.files, m); err != nil {
			return err
		}
		d.kept = slices.DeleteFunc(d.kept, func(kept manifest) bool { return kept.Path == m.Path })
	}
	merged, err := w.finish(ctx, d.files, d.table.folder("metadata"))
	d.kept = append(d.kept, merged)
	return err
}

// store writes the list of manifests, after which the snapshot can be added.
func (d *draft) store(ctx context.Context) error {
	if err := d.mergeManifests(ctx); err != nil {
		return err
	}
	return writeList(ctx, d.files, d.snapshot, slices.Concat(d.added, d.kept))
}
