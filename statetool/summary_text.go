package statetool

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/printable"
)

// keyWidth cuts long keys short in a table.
const keyWidth = 80

// WriteJSON writes s as one line.
func (s Summary) WriteJSON(w io.Writer) error { return newEncoder(w).Encode(s) }

// WriteText writes s as tables.
func (s Summary) WriteText(w io.Writer) error {
	about := table{
		{"Job:", s.Job},
		{"Checkpoint:", fmt.Sprintf("%d, taken %s", s.CheckpointID, s.Time.UTC().Format(time.RFC3339))},
		{"Size:", size(s.SizeBytes)},
		{"Key groups:", strconv.Itoa(s.MaxParallelism)},
	}
	if s.Finished {
		about[1][1] += ", after the job had finished"
	}
	if s.Problem != "" {
		about = append(about, []string{"Problem:", s.Problem})
	}
	if len(s.Retained) > 0 {
		about = append(about, []string{"Retained:", strings.Trim(fmt.Sprint(s.Retained), "[]")})
	}
	sources := table{{"SOURCE", "SPLITS", "FINISHED"}}
	states := table{{"STEP", "STATE", "KIND", "TYPE", "KEYS", "ENTRIES", "EXPIRED", "DATA"}}
	steps := table{{"STEP", "KEY TYPE", "FILES", "GROUPS IN USE", "FULLEST GROUP", "SKEW"}}
	keys := table{{"STEP", "STATE", "ENTRIES", "DATA", "LARGEST KEYS"}}
	for _, step := range s.Steps {
		if step.Splits > 0 {
			sources = append(sources, []string{step.Name, strconv.Itoa(step.Splits), strconv.Itoa(step.FinishedSplits)})
		}
		for _, state := range step.States {
			states = append(states, append([]string{step.Name, state.Name, state.Kind, state.Type}, state.Counts.cells()...))
		}
		if step.KeyType != "" || step.SizeBytes > 0 {
			steps = append(steps, append([]string{step.Name, step.KeyType, size(step.SizeBytes)}, skewCells(step.GroupBytes)...))
		}
		for _, key := range step.LargestKeys {
			text := []rune(string(appendEscaped(nil, key.Key))) // still JSON, so that `get` takes it
			if len(text) > keyWidth {
				text = append(text[:keyWidth], '…')
			}
			keys = append(keys, []string{step.Name, key.State, humanize.Comma(key.Entries), size(key.Bytes), string(text)})
		}
	}
	var out bytes.Buffer
	for _, t := range []table{about, sources, states, steps, keys} {
		if err := t.appendTo(&out); err != nil {
			return err
		}
	}
	_, err := out.WriteTo(w)
	return err
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func (c *counts) cells() []string {
	if c == nil {
		return make([]string, 4)
	}
	keys := humanize.Comma(c.Keys)
	if c.Keys == 0 && c.Entries > 0 {
		keys = ""
	}
	return []string{keys, humanize.Comma(c.Entries), humanize.Comma(c.Expired), size(c.Bytes)}
}

// skewCells compares the fullest key group with the mean of all.
func skewCells(groupBytes []int64) []string {
	var used, total int64
	for _, bytes := range groupBytes {
		used, total = used+min(bytes, 1), total+bytes
	}
	if total == 0 {
		return make([]string, 3)
	}
	most := slices.Max(groupBytes)
	share := float64(most) / float64(total)
	return []string{
		strconv.FormatInt(used, 10),
		fmt.Sprintf("%d (%.1f%%)", slices.Index(groupBytes, most), 100*share),
		fmt.Sprintf("%.1fx", share*float64(len(groupBytes))),
	}
}

// A table is rows of cells. One that has only its heading is left out.
type table [][]string

func (t table) appendTo(out *bytes.Buffer) error {
	if len(t) < 2 {
		return nil
	}
	if out.Len() > 0 {
		out.WriteByte('\n')
	}
	var text bytes.Buffer
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable.Line(cell)
			if cell == "" {
				cells[i] = "-"
			}
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := text.WriteTo(columns); err != nil {
		return err
	}
	return columns.Flush()
}
