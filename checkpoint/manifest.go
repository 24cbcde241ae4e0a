package checkpoint

import (
	"encoding/json"
	"time"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/ledger"
)

// Format is the version of the manifest and of everything that it names.
const Format = 2

// Manifest lists everything in one checkpoint or savepoint.
type Manifest struct {
	Format int       `json:"format"`
	ID     uint64    `json:"id"`
	Time   time.Time `json:"time"`
	// Job is <namespace>/<name>.
	Job            string `json:"job"`
	Attempt        uint64 `json:"attempt"`
	Revision       string `json:"revision,omitempty"`
	MaxParallelism int    `json:"maxParallelism"`
	// Finished marks the checkpoint after the last record and the last timer.
	Finished bool `json:"finished,omitempty"`
	// NextDue is when the next checkpoint should be complete, and is zero if the job stops at this one.
	NextDue time.Time `json:"nextDue,omitzero"`
	Steps   []Step    `json:"steps"`
	// Marks names the last commit that the checkpoint covers, for each sink whose destination records its commits.
	Marks map[string]ledger.Mark `json:"marks,omitempty"`
	// OpenMarks names the further commit that a restore makes of such a sink's Open output.
	OpenMarks map[string]ledger.Mark `json:"openMarks,omitempty"`
	// Origin is the folder of the job that took the checkpoint. It is empty in a savepoint
	// of the first release, which also lacks the tokens of any uncommitted output.
	Origin string `json:"-"`
}

// Step is the state of one source, step or sink.
type Step struct {
	StepInfo
	// Parts has one entry per task, in task order.
	Parts  []Part       `json:"parts,omitempty"`
	Source *SourceState `json:"source,omitempty"`
	Sink   *SinkState   `json:"sink,omitempty"`
	// Destination says where a sink writes, if it tells.
	Destination string `json:"destination,omitempty"`
}

// StepInfo is what a job's code says of a step's state. Restore compares the stored one with the job's.
type StepInfo struct {
	Name string `json:"name"`
	// Fingerprint says in words what else gives the state its meaning, such as "tumbling 1h by channel".
	Fingerprint string `json:"fingerprint,omitempty"`
	// Layout is set for a step that decides itself what it keeps. Its Fingerprint is then only for people.
	Layout *Layout `json:"layout,omitempty"`
	// Key is nil for a step without keys.
	Key    *codec.Info `json:"key,omitempty"`
	States []StateInfo `json:"states,omitempty"`
}

// StateInfo describes one named state.
type StateInfo struct {
	Name string `json:"name"`
	// ID stands for the name in row keys.
	ID     uint16      `json:"id,omitempty"`
	Kind   string      `json:"kind"`
	MapKey *codec.Info `json:"mapKey,omitempty"`
	Value  codec.Info  `json:"value"`
}

// Part is the state of one task of a step.
type Part struct {
	Groups keygroup.Range `json:"groups"`
	// Watermark is the one that the step had reached.
	Watermark int64 `json:"watermark"`
	// EarliestEventTimer and EarliestProcessingTimer spare a restore the search for timers.
	EarliestEventTimer      int64    `json:"earliestEventTimer,omitempty"`
	EarliestProcessingTimer int64    `json:"earliestProcessingTimer,omitempty"`
	Tablets                 []Tablet `json:"tablets,omitempty"`
	// Operator holds the files of each operator state, by name.
	Operator map[string][]File `json:"operator,omitempty"`
}

// Tablet is one database of keyed state. Only its rows within Groups count.
type Tablet struct {
	Groups keygroup.Range `json:"groups"`
	// Files maps the database's own file names to files in storage.
	Files map[string]File `json:"files"`
	// Engine is what else the state engine wants back at restore.
	Engine json.RawMessage `json:"engine,omitempty"`
}

// File is an object that never changes.
type File struct {
	// Name is relative to the folder of the job or savepoint, and is never used twice there.
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Checksum is the CRC-32C of the whole file.
	Checksum uint32 `json:"checksum"`
}

// SourceState is how far a source has read.
type SourceState struct {
	// SplitFiles, oldest first, and then Splits list the splits in name order. The last entry for a name counts.
	SplitFiles []SplitFile  `json:"splitFiles,omitempty"`
	Splits     []SplitState `json:"splits"`
	// Complete means that no further splits will be found.
	Complete bool `json:"complete,omitempty"`
	// Endless means that the splits never end.
	Endless bool `json:"endless,omitempty"`
	// Floor is the watermark that a new split starts from.
	Floor int64 `json:"floor"`
	// Forgotten is how far the splits had come that are no longer listed.
	Forgotten *Reached `json:"forgotten,omitempty"`
	// Listing is what the source itself keeps for its next listing.
	Listing []byte `json:"listing,omitempty"`
	// ResetMark names the request to reset watermarks that has been met, for as long as the job makes it.
	ResetMark string `json:"resetMark,omitempty"`
}

// Reached is the greatest event time and the greatest watermark of some splits.
type Reached struct {
	Latest    int64 `json:"latest"`
	Watermark int64 `json:"watermark"`
}

// SplitState is how far one split has been read.
type SplitState struct {
	Name     string `json:"name"`
	Position []byte `json:"position,omitempty"`
	// Size is the split's weight in a progress bar.
	Size int64 `json:"size,omitempty"`
	// Latest is the greatest event time read so far, and Watermark the split's own.
	Latest    int64 `json:"latest"`
	Watermark int64 `json:"watermark"`
	CaughtUp  bool  `json:"caughtUp,omitempty"`
	Finished  bool  `json:"finished,omitempty"`
	// Forgotten cancels earlier entries of this name.
	Forgotten bool `json:"forgotten,omitempty"`
}

// SinkState is output that a checkpoint covers, but that may not be visible yet.
// A savepoint that a running job made has none.
type SinkState struct {
	// Ready is committed once the head names the checkpoint, and again by a restore.
	Ready [][]byte `json:"ready,omitempty"`
	// Open is committed only by a restore.
	Open [][]byte `json:"open,omitempty"`
	// Inherited was Open in the job that this checkpoint was copied from.
	Inherited [][]byte `json:"inherited,omitempty"`
}
