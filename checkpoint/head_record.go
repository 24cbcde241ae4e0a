package checkpoint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/internal/objstore"
)

// headRecord is the body of head.json, or of a link of its chain. Its methods are the rules for changing it,
// and do no I/O.
type headRecord struct {
	// Chained stands alone in the head.json of a folder whose head is a chain.
	Chained bool `json:"chained,omitempty"`

	Owner owner `json:"owner"`
	// Former holds the uids of earlier owners.
	Former []string `json:"former,omitempty"`
	// Sequence is that of the owner's latest deployment.
	Sequence uint64 `json:"sequence,omitempty"`
	Attempt  uint64 `json:"attempt"`
	// Writer tells apart two claims of one attempt number, and Serial counts the writes. Thanks to
	// them no two versions of a head are alike, and a writer can recognise its own.
	Writer string `json:"writer"`
	Serial uint64 `json:"serial"`

	// Generation is the highest restore generation seen, and Applied the restore settings last applied.
	Generation int64   `json:"generation,omitempty"`
	Applied    restore `json:"applied,omitzero"`

	// LastID is the highest checkpoint ID that the folder has ever held.
	LastID uint64 `json:"lastID,omitempty"`
	// Emptied means that the job was told to start empty, and has not checkpointed since.
	Emptied bool `json:"emptied,omitempty"`
	// Checkpoints holds the retained and the pinned ones, oldest first.
	Checkpoints []entry `json:"checkpoints,omitempty"`
	// Pins maps a savepoint in progress to its checkpoint.
	Pins map[string]uint64 `json:"pins,omitempty"`
}

type owner struct {
	Cluster string `json:"cluster,omitempty"`
	UID     string `json:"uid,omitempty"`
	// Local marks a run outside any cluster, whose uid was generated.
	Local bool `json:"local,omitempty"`
}

// restore is the part of the restore settings that names a state.
type restore struct {
	URL        string `json:"url,omitempty"`
	Empty      bool   `json:"empty,omitempty"`
	Checkpoint uint64 `json:"checkpoint,omitempty"`
	Generation int64  `json:"generation,omitempty"`
}

func (r restore) namesState() bool { return r.URL != "" || r.Empty || r.Checkpoint != 0 }

type entry struct {
	ID       uint64 `json:"id"`
	Manifest string `json:"manifest"`
	// Revision is empty for a checkpoint that a restore made.
	Revision string `json:"revision,omitempty"`
	// From is the savepoint or folder that a restore copied.
	From string `json:"from,omitempty"`
	// Abandoned means that a restore of other state followed, which left its uncommitted output behind.
	Abandoned bool `json:"abandoned,omitempty"`
}

func (h *headRecord) check() error {
	var last uint64
	for _, e := range h.Checkpoints {
		if e.ID <= last || e.ID > h.LastID {
			return fmt.Errorf("checkpoint %d is out of order", e.ID)
		}
		if !objstore.ValidName(e.Manifest) || originOf(e.Manifest).kind != manifestObject {
			return fmt.Errorf("%q cannot be a manifest of this folder", e.Manifest)
		}
		last = e.ID
	}
	return nil
}

func (h *headRecord) clone() *headRecord {
	out := *h
	out.Former, out.Checkpoints, out.Pins = slices.Clone(h.Former), slices.Clone(h.Checkpoints), maps.Clone(h.Pins)
	return &out
}

// current returns the checkpoint that the job resumes from.
func (h *headRecord) current() (entry, bool) {
	if h.Emptied || len(h.Checkpoints) == 0 {
		return entry{}, false
	}
	return h.Checkpoints[len(h.Checkpoints)-1], true
}

func (h *headRecord) find(id uint64) (entry, bool) {
	i := slices.IndexFunc(h.Checkpoints, func(e entry) bool { return e.ID == id })
	if i < 0 {
		return entry{}, false
	}
	return h.Checkpoints[i], true
}

func (h *headRecord) ids() []uint64 {
	ids := make([]uint64, len(h.Checkpoints))
	for i, e := range h.Checkpoints {
		ids[i] = e.ID
	}
	return ids
}

// add makes e the current checkpoint.
func (h *headRecord) add(e entry) error {
	if e.ID <= h.LastID {
		return fmt.Errorf("checkpoint %d cannot follow checkpoint %d", e.ID, h.LastID)
	}
	h.Checkpoints, h.LastID, h.Emptied = append(h.Checkpoints, e), e.ID, false
	return nil
}

// trim drops all checkpoints but the pinned ones and the newest retain.
func (h *headRecord) trim(retain int) {
	if len(h.Checkpoints) <= retain {
		return
	}
	oldest := h.Checkpoints[len(h.Checkpoints)-retain].ID
	pinned := slices.Collect(maps.Values(h.Pins))
	h.Checkpoints = slices.DeleteFunc(h.Checkpoints, func(e entry) bool { return e.ID < oldest && !slices.Contains(pinned, e.ID) })
}

func (h *headRecord) pin(id uint64, savepointID string) error {
	if _, ok := h.find(id); !ok {
		return fmt.Errorf("checkpoint %d is no longer retained, so no savepoint can be made of it", id)
	}
	if h.Pins == nil {
		h.Pins = map[string]uint64{}
	}
	h.Pins[savepointID] = id
	return nil
}
