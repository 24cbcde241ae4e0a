package iceberg

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
)

// A token is what one task has written up to a checkpoint, since its last token that was Ready.
// Checkpoints hold it, as JSON.
type token struct {
	Table      Name   `json:"table"`
	TableUUID  string `json:"tableUUID"`
	JobUID     string `json:"jobUID"`
	Attempt    uint64 `json:"attempt"`
	Checkpoint uint64 `json:"checkpoint"`
	// Layers come oldest first, and the journal's rows after them.
	Layers  []layer `json:"layers,omitempty"`
	Journal journal `json:"journal,omitzero"`
}

// A journal keeps rows safe that are too few for files of their own yet. Each checkpoint adds a piece.
type journal struct {
	// Prefix starts the URLs of the pieces, which end in their numbers.
	Prefix string `json:"prefix"`
	// The pieces from First up to End have the rows. Those before have gone into layers.
	First    int   `json:"first"`
	End      int   `json:"end"`
	SchemaID int   `json:"schema"`
	SpecID   int   `json:"spec"`
	KeyIDs   []int `json:"key,omitempty"`
}

// journalPrefix starts the URLs of the journals of one sink of a job. The attempt's number follows it.
func journalPrefix(m *metadata, jobUID, step string) string {
	return m.folder("data") + "weir-journal/" + url.QueryEscape(jobUID+"-"+step) + "="
}

func (j journal) piece(number int) string { return j.Prefix + strconv.Itoa(number) }

func decodeTokens(encoded [][]byte) ([]token, error) {
	tokens := make([]token, len(encoded))
	for i, data := range encoded {
		if err := json.Unmarshal(data, &tokens[i]); err != nil || len(tokens[i].Table) == 0 {
			return nil, errors.New("the checkpoint holds output of another kind of sink; rename this one")
		}
	}
	slices.SortStableFunc(tokens, func(a, b token) int { return cmp.Compare(a.Checkpoint, b.Checkpoint) })
	return tokens, nil
}

// replay makes a last layer of the rows in a token's journal.
func (t *token) replay(ctx context.Context, files storage, m *metadata) error {
	j := &t.Journal
	if j.First == j.End {
		return nil
	}
	l, err := m.layout(j.SchemaID, j.SpecID)
	if err != nil {
		return err
	}
	records := newSpool()
	defer records.close()
	for number := j.First; number < j.End; number++ {
		if err := readPiece(ctx, files, j.piece(number), records); err != nil {
			return err
		}
	}
	last, err := newShape(m, l, j.KeyIDs).pack(ctx, files, records)
	if err == nil {
		t.Layers, j.First = append(t.Layers, last), j.End
	}
	return err
}

func readPiece(ctx context.Context, files storage, url string, into *spool) error {
	body, err := files.get(ctx, url)
	if err != nil {
		return err
	}
	defer body.Close()
	for r := (run{from: bufio.NewReader(body)}); ; {
		var rest string
		err = r.advance()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			rest, err = r.rest()
		}
		if err == nil {
			err = into.add([]byte(r.key), []byte(rest))
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", url, err)
		}
	}
}

// checkFiles finds out whether all that a token names is still there. Removing a table's orphan files may have
// taken it while the job was down, and a snapshot that names a missing file cannot be read.
func (t *token) checkFiles(ctx context.Context, files storage) error {
	for _, l := range t.Layers {
		for _, m := range l.Manifests {
			// The first file of a manifest is its oldest, and so the first to be taken.
			first := true
			if err := readContainer(ctx, files, m.Path, func(e entry) error {
				if !first {
					return nil
				}
				first = false
				return files.stat(ctx, e.File.Path)
			}); err != nil {
				return err
			}
		}
	}
	return nil
}
