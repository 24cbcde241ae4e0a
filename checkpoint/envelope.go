package checkpoint

import (
	"encoding/json"
	"fmt"
	"hash/crc32"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
)

// An envelope is the stored form of a head or a manifest.
type envelope struct {
	Format int `json:"format"`
	// Checksum is the CRC-32C of Body, exactly as it is stored.
	Checksum uint32          `json:"checksum"`
	Body     json.RawMessage `json:"body"`
}

// headFormat stays behind [Format] while earlier releases can read the head. An upgrade that fails before
// its first checkpoint has rewritten only the head, so the job can then go back to its former image.
const headFormat = 1

func seal[T headRecord | Manifest | savepointRecord](body *T) ([]byte, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	format := Format
	switch body := any(body).(type) {
	case *headRecord:
		if !body.Chained { // earlier releases would take the mark of a chain for a blank head
			format = headFormat
		}
	case *savepointRecord:
		format = body.Manifest.Format
	}
	checksum := crc32.Checksum(data, castagnoli)
	return fmt.Appendf(nil, `{"format":%d,"checksum":%d,"body":%s}`+"\n", format, checksum, data), nil
}

// A record can tell whether it makes sense.
type record interface{ check() error }

// unseal decodes the object of that name into body.
func (f *Folder) unseal(name string, data []byte, body record) error {
	var e envelope
	err := json.Unmarshal(data, &e)
	switch {
	case e.Format > Format:
		return control.Failf(control.ReasonIncompatibleState, "%s has format version %d, but this release of Weir reads only up to %d; use a newer release",
			objstore.Join(f.URL(), name), e.Format, Format)
	case err != nil || e.Format < 1:
		return f.damaged(name, "is cut short or garbled")
	case crc32.Checksum(e.Body, castagnoli) != e.Checksum:
		return f.damaged(name, "does not match its checksum")
	}
	err = json.Unmarshal(e.Body, body)
	if err == nil {
		err = body.check()
	}
	if err != nil {
		return f.damaged(name, fmt.Sprintf("is not valid (%v)", err))
	}
	return nil
}

func (m *Manifest) check() error {
	if m.ID == 0 {
		return fmt.Errorf("the checkpoint ID %d is not positive", m.ID)
	}
	if m.MaxParallelism < 1 || m.MaxParallelism > keygroup.MaxCount {
		return fmt.Errorf("maxParallelism %d is out of range", m.MaxParallelism)
	}
	for part := range partsOf(m.Steps) {
		ranges := []keygroup.Range{part.Groups}
		for _, tablet := range part.Tablets {
			ranges = append(ranges, tablet.Groups)
			for local := range tablet.Files {
				if !objstore.ValidName(local) {
					return fmt.Errorf("the file name %q leaves its folder", local)
				}
			}
		}
		for _, groups := range ranges {
			if groups.Start < 0 || groups.End < groups.Start || groups.End > m.MaxParallelism {
				return fmt.Errorf("the key groups %s are out of range", groups)
			}
		}
	}
	for file := range m.Files() {
		if !isStateFile(file.Name) || file.Size < 0 {
			return fmt.Errorf("%q, of %d bytes, cannot be a state file of this folder", file.Name, file.Size)
		}
	}
	return nil
}
