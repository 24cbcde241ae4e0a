package file

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A sink keeps this below its path, for each job, sink and attempt:
//
//	.weir/<sink>@<job uid>/<attempt>/<writer>-<file>.<segment>   staged output
//	.weir/<sink>@<job uid>/<attempt>/done/<writer>.<kind>.<n>    empty receipts of commits
//	.weir/pending/<sink>/<due>-<partition's hash>                notes of success markers to come
const receiptFolder = "done/"

func sinkFolder(jobUID, step string) string {
	return ".weir/" + escape(step) + "@" + escape(jobUID) + "/"
}

func attemptFolder(jobUID, step string, attempt uint64) string {
	return fmt.Sprintf("%s%d/", sinkFolder(jobUID, step), attempt)
}

// A token holds what one writer had ready, or open, at one barrier. It is stored in checkpoints, as JSON.
type token struct {
	// Root is the sink's path at the time, and Staging the attempt's folder below it.
	Root    string `json:"root"`
	Staging string `json:"staging"`
	Writer  string `json:"writer"`
	// Barrier counts the writer's barriers.
	Barrier uint64       `json:"barrier"`
	Open    bool         `json:"open,omitempty"`
	Files   []stagedFile `json:"files"`
	// Checkpoint is set where files are named after it, and a marker follows them.
	Checkpoint uint64 `json:"checkpoint,omitempty"`
	// Pending is the folder of notes, where partitions get success markers. Marker is their name, unless it is the usual.
	Pending  string    `json:"pending,omitempty"`
	Marker   string    `json:"marker,omitempty"`
	Progress *progress `json:"progress,omitempty"`
}

// A stagedFile is a file to be. Its content is its segments, which never change, joined.
type stagedFile struct {
	// Name is where it is committed, below the root.
	Name     string `json:"name"`
	Number   int    `json:"number"`
	Segments int    `json:"segments"`
	Size     int64  `json:"size"`
	// Packing names the packer that makes the file of its segments. Once Packed is set, that is done,
	// and Size is the result's.
	Packing string `json:"packing,omitempty"`
	Packed  bool   `json:"packed,omitempty"`
	// Due is the watermark at which the file's partition gets its success marker.
	Due *int64 `json:"due,omitempty"`
}

// isItsSegment reports whether the file is staged whole, as its one segment.
func (f stagedFile) isItsSegment() bool { return f.Segments == 1 && f.Packing == "" }

func (t token) segment(f stagedFile, i int) string {
	return fmt.Sprintf("%s%s-%d.%d", t.Staging, t.Writer, f.Number, i)
}

func (t token) segments(f stagedFile) []string {
	names := make([]string, f.Segments)
	for i := range names {
		names[i] = t.segment(f, i)
	}
	return names
}

// joined names the staged object that holds all of f.
func (t token) joined(f stagedFile) string {
	if f.isItsSegment() {
		return t.segment(f, 0)
	}
	return fmt.Sprint(t.joinedPrefix(f), f.Segments)
}

func (t token) joinedPrefix(f stagedFile) string {
	return fmt.Sprintf("%s%s-%d.joined", t.Staging, t.Writer, f.Number)
}

// receipts is the start of the names of this writer's receipts of one kind.
func (t token) receipts(open bool) string {
	if open {
		return t.Staging + receiptFolder + t.Writer + ".open."
	}
	return t.Staging + receiptFolder + t.Writer + ".ready."
}

// nullFolder is what Hive, Spark and Trino read as a null partition value.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// appendEscaped appends text as part of one path element, in the spelling that Hive reads back.
func appendEscaped(dst []byte, text string) []byte {
	valid := utf8.ValidString(text)
	for i := range len(text) {
		c := text[i]
		isUnprintable := c < ' ' || c == 0x7F
		isStrayByte := c > 0x7F && !valid
		if isUnprintable || isStrayByte || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func escape(text string) string { return string(appendEscaped(nil, text)) }
