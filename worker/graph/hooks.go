package graph

import "github.com/weirstream/weir/internal/eventtime"

// Hooks calls the functions by which one task's fused operators emit what they have held back.
// It goes through them in order, so that each sees what those before it have emitted.
type Hooks struct {
	// operators holds only those that have such a function, which most lack.
	operators  []*Operator
	inputEnded bool
}

// NewHooks takes what [Graph.Wire] returned.
func NewHooks(operators []*Operator) *Hooks {
	h := &Hooks{}
	for _, op := range operators {
		if op.Waiting != nil {
			h.operators = append(h.operators, op)
		}
	}
	return h
}

// EndBatch is called when the task has finished a piece of its input.
func (h *Hooks) EndBatch() {
	for _, op := range h.operators {
		op.Waiting.EndBatch()
	}
}

// Resume runs the operators that were woken, and reports whether there were any.
func (h *Hooks) Resume() (woken bool) {
	for _, op := range h.operators {
		woken = op.Waiting.Resume() || woken
		op.Waiting.EndBatch()
	}
	return woken
}

// BeforeBarrier is called before a barrier is passed on, unless the task's output has ended.
func (h *Hooks) BeforeBarrier() {
	for _, op := range h.operators {
		op.Waiting.EndBatch()
		op.Waiting.BeforeBarrier()
	}
}

// Pass takes the watermark that the task's input allows, and returns the one that may be passed on,
// and whether an operator holds it back or may come to. At [eventtime.End] the operators emit all that they have.
func (h *Hooks) Pass(watermark int64) (passed int64, held bool) {
	if watermark == eventtime.End {
		h.endInput()
		return watermark, false
	}
	for _, op := range h.operators {
		op.Waiting.EndBatch()
		if hold := op.Waiting.Hold(); hold != eventtime.End {
			watermark, held = min(watermark, eventtime.Add(hold, -1)), true
		}
	}
	return watermark, held
}

func (h *Hooks) endInput() {
	for _, op := range h.operators {
		op.Waiting.EndBatch()
		if !h.inputEnded {
			op.InputEnded = true
			op.Waiting.EndInput()
			op.Waiting.BeforeBarrier()
		}
	}
	h.inputEnded = true
}
