package pipeline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/jobyaml"
	"github.com/weirstream/weir/pipeline/planning"
)

// Inspection is what [InspectAll] finds of one job.
type Inspection struct {
	// Line is where the job starts in a manifest.
	Line int
	// Job is nil if there are Mistakes.
	Job      *v1alpha1.StreamJob
	Warnings []string
	Mistakes error
	// Values holds those of the given values that were used for this job.
	Values map[string]string
}

// InspectAll is like [InspectWith] for a text that may hold any number of jobs. The name stands for its file.
// With shared, the values are meant for several jobs, and each takes those that it declares.
func InspectAll(name string, text io.Reader, values map[string]string, shared bool) ([]Inspection, error) {
	data, err := io.ReadAll(io.LimitReader(text, jobyaml.MaxBytes+1))
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, cause.Err)
	} else if err != nil {
		return nil, err
	}
	if planning.IsScript(name) {
		script := Inspection{Line: 1, Values: values}
		script.Job, script.Warnings, script.Mistakes = inspectScriptText(name, data, values)
		return []Inspection{script}, nil
	}
	documents, err := jobyaml.Split(name, data)
	all := make([]Inspection, len(documents))
	for i, document := range documents {
		all[i] = inspectDocument(document, values, shared || len(documents) > 1)
	}
	return all, err
}

func inspectDocument(document jobyaml.Document, values map[string]string, shared bool) Inspection {
	found := Inspection{Line: document.Line(), Values: maps.Clone(values)}
	m, err := document.Parse()
	if err != nil {
		found.Mistakes = err
		return found
	}
	maps.DeleteFunc(found.Values, func(name, _ string) bool {
		return shared && !slices.ContainsFunc(m.Job.Spec.Variables, func(v v1alpha1.Variable) bool { return v.Name == name })
	})
	found.Job, found.Warnings, found.Mistakes = inspectParsed(m, found.Values)
	return found
}
