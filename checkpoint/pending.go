package checkpoint

import (
	"context"
	"slices"

	"github.com/weirstream/weir/internal/control"
)

// Pending reports whether there is any output to commit. A nil state has none.
func (s *SinkState) Pending() bool {
	return s != nil && len(s.Ready)+len(s.Open)+len(s.Inherited) > 0
}

// PendingSinks names the sinks whose output m covers, but may not be visible yet.
func (m *Manifest) PendingSinks() (names []string) {
	for _, step := range m.Steps {
		if step.Sink.Pending() {
			names = append(names, step.Name)
		}
	}
	return names
}

// Committed returns m as it stands once its Ready output has been committed.
func (m *Manifest) Committed() *Manifest {
	return m.withSinks(func(step Step) *SinkState {
		if step.Sink == nil {
			return nil
		}
		return &SinkState{Open: step.Sink.Open}
	})
}

// bequeathed returns m as another job gets it. That job must not commit Open output in place,
// since the one that opened it may still be extending it.
func (m *Manifest) bequeathed() *Manifest {
	return m.withSinks(func(step Step) *SinkState {
		if !step.Sink.Pending() {
			return nil
		}
		return &SinkState{Ready: step.Sink.Ready, Inherited: slices.Concat(step.Sink.Inherited, step.Sink.Open)}
	})
}

// withSinks returns a shallow copy of m with other sink states.
func (m *Manifest) withSinks(sinkOf func(Step) *SinkState) *Manifest {
	out := *m
	out.Steps = slices.Clone(m.Steps)
	for i, step := range out.Steps {
		out.Steps[i].Sink = sinkOf(step)
	}
	return &out
}

// goBack returns an older checkpoint with the sink state of the last readable one that carried on from it.
// The older one's own is out of date: its output has since been committed, or has rolled into the later ones.
// It marks the present checkpoint in next if that is not the one, since its output is then left behind.
func (f *Folder) goBack(ctx context.Context, stored, next *headRecord, id uint64) (*Manifest, error) {
	m, err := f.retained(ctx, stored, id)
	if err != nil {
		return nil, err
	}
	line := stored.lineFrom(id)
	if line[len(line)-1].ID != stored.LastID {
		next.abandonCurrent()
	}
	for _, e := range slices.Backward(line[1:]) {
		last, err := f.loadManifest(ctx, e.Manifest)
		if hasReason(err, control.ReasonDamagedState) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return m.withSinks(func(step Step) *SinkState {
			if later := last.Step(step.Name); later != nil {
				return later.Sink
			}
			return nil
		}), nil
	}
	return m, nil
}

// lineFrom returns a retained checkpoint and those that carried on from it, up to a restore of other state.
func (h *headRecord) lineFrom(id uint64) []entry {
	line := h.Checkpoints[slices.Index(h.ids(), id):]
	if end := slices.IndexFunc(line, func(e entry) bool { return e.Abandoned }); end >= 0 {
		return line[:end+1]
	}
	return line
}

// abandonCurrent notes that the job does not carry on from its newest checkpoint.
func (h *headRecord) abandonCurrent() {
	if n := len(h.Checkpoints); n > 0 {
		h.Checkpoints[n-1].Abandoned = true
	}
}
