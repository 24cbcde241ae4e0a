package stream

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/window"
)

func windowOf(span timegrid.Span) Window {
	return Window{Start: eventtime.ToTime(span.Start), End: eventtime.ToTime(span.End)}
}

// accumulators is the [window.Panes] that keep one accumulator each.
type accumulators[In, Acc, Out any] struct {
	folder[In, Acc, Out]
	state *statebackend.Value[Acc]
	name  window.PaneName
	clone func(Acc) Acc
	emit  func(Window, Out)
	// closing is the accumulator of the window being emitted. It is a field because its address escapes.
	closing Acc
}

func newAccumulators[In, Acc, Out any](s *Setup, f folder[In, Acc, Out], emit func(Window, Out)) *accumulators[In, Acc, Out] {
	state := declareValue[Acc](declare(s, "accumulators"), "Aggregating", nil).value
	return &accumulators[In, Acc, Out]{folder: f, state: state, clone: copier[Acc](), emit: emit}
}

func (a *accumulators[In, Acc, Out]) at(pane int64) *statebackend.Value[Acc] {
	a.state.SetNamespace(a.name.Of(pane))
	return a.state
}

func (a *accumulators[In, Acc, Out]) Add(pane int64, v In, _ int64) (isNew bool) {
	a.at(pane).Update(func(acc *Acc, found bool) {
		isNew = !found
		a.add(acc, found, v)
	})
	return isNew
}

func (a *accumulators[In, Acc, Out]) Has(pane int64) bool {
	_, found := a.at(pane).Peek()
	return found
}

func (a *accumulators[In, Acc, Out]) Merge(into, from int64) {
	other, _ := a.at(from).Take()
	a.at(into).Update(func(acc *Acc, _ bool) { a.merge(acc, other) })
}

func (a *accumulators[In, Acc, Out]) Close(span timegrid.Span, pane int64) {
	a.closing, _ = a.at(pane).Take()
	a.emitClosing(span)
}

func (a *accumulators[In, Acc, Out]) Combine(w *window.Closing) {
	a.sum(w.Panes(w.Start, w.End))
	a.emitClosing(w.Span)
}

// sum leaves the total of the panes in closing.
func (a *accumulators[In, Acc, Out]) sum(panes []int64) {
	for i, pane := range panes {
		a.include(a.at(pane), i == 0)
	}
}

// include adds a stored accumulator to closing.
func (a *accumulators[In, Acc, Out]) include(from *statebackend.Value[Acc], first bool) {
	// Later windows need it as it is, and merge may keep and change what it is given.
	part, _ := from.Peek()
	if first {
		a.closing = a.clone(part)
	} else {
		a.merge(&a.closing, a.clone(part))
	}
}

func (a *accumulators[In, Acc, Out]) emitClosing(span timegrid.Span) {
	result := a.result(&a.closing)
	a.closing = *new(Acc)
	a.emit(windowOf(span), result)
}

func (a *accumulators[In, Acc, Out]) Drop(pane int64) { a.at(pane).Clear() }

// stamped is a record as a window stores it.
type stamped[T any] struct {
	Time   int64
	Record T
}

// recordPanes is the [window.Panes] that keep every record.
type recordPanes[T any] struct {
	state *statebackend.List[stamped[T]]
	name  window.PaneName
	codec codec.Codec[T]
	emit  func(Window, []T)
}

func newRecordPanes[T any](s *Setup, emit func(Window, []T)) *recordPanes[T] {
	d := declare(s, "records")
	values := valuesOf[T](d)
	list := statebackend.NewList(d.task.state, d.keyedSpec("", nil), storedAs[stamped[T]](d))
	return &recordPanes[T]{state: list, codec: values, emit: emit}
}

func (r *recordPanes[T]) at(pane int64) *statebackend.List[stamped[T]] {
	r.state.SetNamespace(r.name.Of(pane))
	return r.state
}

func (r *recordPanes[T]) Add(pane int64, v T, at int64) (maybeNew bool) {
	r.at(pane).Append(stamped[T]{Time: at, Record: v})
	return true
}

func (r *recordPanes[T]) Has(pane int64) bool {
	for range r.at(pane).PeekAll() {
		return true
	}
	return false
}

func (r *recordPanes[T]) Merge(into, from int64) {
	moved := slices.Collect(r.at(from).PeekAll())
	r.Drop(from)
	list := r.at(into)
	for _, record := range moved {
		list.Append(record)
	}
}

func (r *recordPanes[T]) Close(span timegrid.Span, pane int64) {
	r.emitPanes(span, []int64{pane})
	r.Drop(pane)
}

func (r *recordPanes[T]) Combine(w *window.Closing) { r.emitPanes(w.Span, w.Panes(w.Start, w.End)) }

func (r *recordPanes[T]) emitPanes(span timegrid.Span, panes []int64) {
	var all []stamped[T]
	for _, pane := range panes {
		all = slices.AppendSeq(all, r.at(pane).All())
	}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	// Only records that share their time are ever encoded, and each once.
	encoded := map[int][]byte{}
	bytesOf := func(i int) []byte {
		if encoded[i] == nil {
			var err error
			encoded[i], err = r.codec.Append(nil, &all[i].Record)
			check(err)
		}
		return encoded[i]
	}
	slices.SortFunc(order, func(i, j int) int {
		if byTime := cmp.Compare(all[i].Time, all[j].Time); byTime != 0 {
			return byTime
		}
		return bytes.Compare(bytesOf(i), bytesOf(j))
	})
	records := make([]T, len(all))
	for i, from := range order {
		records[i] = all[from].Record
	}
	r.emit(windowOf(span), records)
}

func (r *recordPanes[T]) Drop(pane int64) { r.at(pane).Clear() }
