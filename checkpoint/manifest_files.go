package checkpoint

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// Step returns the step of that name, or nil. So does a nil manifest.
func (m *Manifest) Step(name string) *Step {
	if m == nil {
		return nil
	}
	for i := range m.Steps {
		if m.Steps[i].Name == name {
			return &m.Steps[i]
		}
	}
	return nil
}

// Files yields every file that m names, once each.
func (m *Manifest) Files() iter.Seq[File] { return filesOf(m.Steps) }

// Size adds up the sizes of all files.
func (m *Manifest) Size() int64 { return sizeOf(m.Steps) }

// Size adds up the sizes of the step's files.
func (s *Step) Size() int64 { return sizeOf([]Step{*s}) }

func sizeOf(steps []Step) (size int64) {
	for file := range filesOf(steps) {
		size += file.Size
	}
	return size
}

func filesOf(steps []Step) iter.Seq[File] {
	files := map[string]File{}
	for source := range sourcesOf(steps) {
		for _, file := range source.SplitFiles {
			files[file.Name] = file.File
		}
	}
	for part := range partsOf(steps) {
		for _, tablet := range part.Tablets {
			for _, file := range tablet.Files {
				files[file.Name] = file
			}
		}
		for _, list := range part.Operator {
			for _, file := range list {
				files[file.Name] = file
			}
		}
	}
	return func(yield func(File) bool) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !yield(files[name]) {
				return
			}
		}
	}
}

func partsOf(steps []Step) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for _, step := range steps {
			for _, part := range step.Parts {
				if !yield(part) {
					return
				}
			}
		}
	}
}

func sourcesOf(steps []Step) iter.Seq[*SourceState] {
	return func(yield func(*SourceState) bool) {
		for _, step := range steps {
			if step.Source != nil && !yield(step.Source) {
				return
			}
		}
	}
}

func (m *Manifest) clone() (*Manifest, error) {
	data, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	out := &Manifest{}
	return out, json.Unmarshal(data, out)
}

// renameFiles changes, in place, the name of every file to the one that names gives for it.
func (m *Manifest) renameFiles(names map[string]string) {
	for source := range sourcesOf(m.Steps) {
		for i := range source.SplitFiles {
			source.SplitFiles[i].Name = names[source.SplitFiles[i].Name]
		}
	}
	for part := range partsOf(m.Steps) {
		for _, tablet := range part.Tablets {
			for local, file := range tablet.Files {
				file.Name = names[file.Name]
				tablet.Files[local] = file
			}
		}
		for _, list := range part.Operator {
			for i := range list {
				list[i].Name = names[list[i].Name]
			}
		}
	}
}
