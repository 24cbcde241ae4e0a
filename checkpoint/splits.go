package checkpoint

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// mostInline is about how many bytes of a source's splits a manifest holds itself.
	mostInline = 32 << 10
	// headWorker stands for a worker in the names of the files that the head uploads.
	headWorker = 999_999_999
)

// SplitFile holds splits that would otherwise be in every manifest. It is JSON Lines, compressed with gzip.
type SplitFile struct {
	File
	// Splits is its content, which never changes. [Folder.LoadSplits] fills it in.
	Splits []SplitState `json:"-"`
}

// All returns the state of every split, in name order. The files must have been loaded.
func (s *SourceState) All() []SplitState {
	return withoutForgotten(overlay(s.SplitFiles, s.Splits))
}

// Inlined returns the same state without files, which must have been loaded.
func (s *SourceState) Inlined() *SourceState {
	inlined := *s
	inlined.SplitFiles, inlined.Splits = nil, s.All()
	return &inlined
}

// overlay returns a new list with the last entry for each name, in name order.
func overlay(files []SplitFile, latest []SplitState) []SplitState {
	var lists [][]SplitState
	for _, file := range files {
		lists = append(lists, file.Splits)
	}
	return LatestSplits(append(lists, latest)...)
}

// LatestSplits returns a new list with the last entry that the lists have for each name, in name order.
func LatestSplits(lists ...[]SplitState) []SplitState {
	// Pointers are sorted, since the lists may be long. The newest come first, and so stay.
	var entries []*SplitState
	for _, list := range slices.Backward(lists) {
		for i := range slices.Backward(list) {
			entries = append(entries, &list[i])
		}
	}
	slices.SortStableFunc(entries, func(a, b *SplitState) int { return cmp.Compare(a.Name, b.Name) })
	entries = slices.CompactFunc(entries, func(a, b *SplitState) bool { return a.Name == b.Name })
	latest := make([]SplitState, len(entries))
	for i, entry := range entries {
		latest[i] = *entry
	}
	return latest
}

func withoutForgotten(splits []SplitState) []SplitState {
	return slices.DeleteFunc(splits, func(split SplitState) bool { return split.Forgotten })
}

// LoadSplits reads the split files that m names, which are in f. A nil m has none.
func (f *Folder) LoadSplits(ctx context.Context, m *Manifest) error {
	if m == nil {
		return nil
	}
	for source := range sourcesOf(m.Steps) {
		for i := range source.SplitFiles {
			file := &source.SplitFiles[i]
			var data bytes.Buffer
			if err := f.download(ctx, file.File, &data); err != nil {
				return err
			}
			var err error
			file.Splits, err = decodeSplits(&data)
			if err != nil {
				return f.damaged(file.Name, fmt.Sprintf("is not a list of splits (%v)", err))
			}
		}
	}
	return nil
}

func decodeSplits(data io.Reader) (splits []SplitState, err error) {
	text, err := gzip.NewReader(data)
	if err != nil {
		return nil, err
	}
	for lines := json.NewDecoder(text); ; {
		var split SplitState
		if err := lines.Decode(&split); errors.Is(err, io.EOF) {
			return splits, nil
		} else if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
}

// shelveSplits moves a source's splits out of the manifest once they are many, so that later checkpoints
// need only name them. Each new file takes in the small ones before it, so there are few.
func (h *Head) shelveSplits(ctx context.Context, source *SourceState) error {
	files := source.SplitFiles
	allStored := !slices.ContainsFunc(files, func(file SplitFile) bool { return !h.shelved[file.Name] })
	// Endless splits change with every checkpoint.
	if allStored && (source.Endless || inlineSize(source.Splits) <= mostInline) {
		return nil
	}
	kept, merged := len(files), len(source.Splits)
	if !allStored || mostlyForgotten(source) {
		kept = 0
	}
	for kept > 0 && len(files[kept-1].Splits) <= 2*merged {
		kept--
		merged += len(files[kept].Splits)
	}
	splits := overlay(files[kept:], source.Splits)
	if kept == 0 {
		splits = withoutForgotten(splits)
	}
	source.SplitFiles, source.Splits = slices.Clip(files[:kept]), splits
	if inlineSize(splits) <= mostInline {
		return nil
	}
	file, err := h.uploadSplits(ctx, splits)
	if err != nil {
		return err
	}
	source.SplitFiles, source.Splits = append(source.SplitFiles, SplitFile{File: file, Splits: splits}), nil
	return nil
}

// mostlyForgotten reports whether half of a source's entries are forgotten splits, or say that one is.
func mostlyForgotten(source *SourceState) bool {
	entries, forgotten := 0, 0
	for _, file := range append(slices.Clip(source.SplitFiles), SplitFile{Splits: source.Splits}) {
		entries += len(file.Splits)
		for _, split := range file.Splits {
			if split.Forgotten {
				forgotten++
			}
		}
	}
	return 4*forgotten >= entries
}

func inlineSize(splits []SplitState) (size int) {
	const otherFields = 120
	for _, split := range splits {
		size += len(split.Name) + len(split.Position)*4/3 + otherFields
	}
	return size
}

func (h *Head) uploadSplits(ctx context.Context, splits []SplitState) (File, error) {
	var data bytes.Buffer
	text, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	lines := json.NewEncoder(text)
	for i := range splits {
		if err := lines.Encode(&splits[i]); err != nil {
			return File{}, err
		}
	}
	if err := text.Close(); err != nil {
		return File{}, err
	}
	file, err := h.files.Upload(ctx, ".splits", bytes.NewReader(data.Bytes()), int64(data.Len()))
	h.files.Release(file.Name) // no sweep begins before the manifest names it
	return file, err
}

// splitFileNames returns the names of m's split files, as a set.
func splitFileNames(m *Manifest) map[string]bool {
	names := map[string]bool{}
	if m == nil {
		return names
	}
	for source := range sourcesOf(m.Steps) {
		for _, file := range source.SplitFiles {
			names[file.Name] = true
		}
	}
	return names
}
