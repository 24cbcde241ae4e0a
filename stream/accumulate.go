package stream

import "github.com/weirstream/weir/internal/codec"

// An Aggregator folds records of type In into an accumulator, and makes a result of that.
// The accumulator is changed in place, and is what checkpoints store.
type Aggregator[In, Acc, Out any] struct {
	// New returns an empty accumulator. When it is nil, that is Acc's zero value.
	New func() Acc
	// Add takes in one record. For a window's result not to depend on arrival order, the order of calls must not matter.
	Add func(acc *Acc, v In)
	// Merge takes in another accumulator, whose parts it may keep. Session windows need it. Sliding windows
	// work without it, but then add each record to every window that holds it, and not just once.
	Merge func(acc *Acc, other Acc)
	// Result must leave the accumulator as it is.
	Result func(acc *Acc) Out
}

// A folder is what reducing, aggregating and folding have in common, in states and in windows.
type folder[In, Acc, Out any] struct {
	// add is told whether the accumulator has been started.
	add    func(acc *Acc, started bool, v In)
	merge  func(acc *Acc, other Acc)
	result func(acc *Acc) Out
}

const incompleteAggregator = "its Aggregator needs both Add and Result"

func (a Aggregator[In, Acc, Out]) complete() bool { return a.Add != nil && a.Result != nil }

func (a Aggregator[In, Acc, Out]) folder() folder[In, Acc, Out] {
	return folder[In, Acc, Out]{merge: a.Merge, result: a.Result, add: func(acc *Acc, started bool, v In) {
		if !started && a.New != nil {
			*acc = a.New()
		}
		a.Add(acc, v)
	}}
}

func reducer[T any](reduce func(a, b T) T) folder[T, T, T] {
	return folder[T, T, T]{
		add: func(acc *T, started bool, v T) {
			if started {
				v = reduce(*acc, v)
			}
			*acc = v
		},
		merge:  func(acc *T, other T) { *acc = reduce(*acc, other) },
		result: func(acc *T) T { return *acc },
	}
}

// AggregatingState keeps, for each key, a running result of all that was added.
// [Reducing], [Aggregating] and [Folding] declare one.
type AggregatingState[In, Out any] struct {
	add   func(In)
	get   func() (Out, bool)
	clear func()
	state KeyedState
}

// Add takes in a value.
func (a *AggregatingState[In, Out]) Add(v In) { a.add(v) }

// Get returns the result so far, or false if nothing has been added.
func (a *AggregatingState[In, Out]) Get() (Out, bool) { return a.get() }

// Clear forgets all that was added.
func (a *AggregatingState[In, Out]) Clear() { a.clear() }

// Reducing declares a state that keeps the first value added, and combines each further one with it.
func Reducing[T any](s *Setup, name string, reduce func(a, b T) T, options ...StateOption) *AggregatingState[T, T] {
	d := declare(s, name)
	d.require(reduce != nil, "its function is nil")
	return accumulating(d, "Reducing", reducer(reduce), options)
}

// Aggregating declares a state that keeps an [Aggregator]'s accumulator.
func Aggregating[In, Acc, Out any](s *Setup, name string, aggregator Aggregator[In, Acc, Out], options ...StateOption) *AggregatingState[In, Out] {
	d := declare(s, name)
	d.require(aggregator.complete(), incompleteAggregator)
	return accumulating(d, "Aggregating", aggregator.folder(), options)
}

// Folding declares a state that starts from a copy of initial, and replaces it by fold's result for each value added.
func Folding[In, Acc any](s *Setup, name string, initial Acc, fold func(acc Acc, v In) Acc, options ...StateOption) *AggregatingState[In, Acc] {
	d := declare(s, name)
	d.require(fold != nil, "its function is nil")
	clone := copier[Acc]()
	return accumulating(d, "Folding", Aggregator[In, Acc, Acc]{
		New:    func() Acc { return clone(initial) },
		Add:    func(acc *Acc, v In) { *acc = fold(*acc, v) },
		Result: func(acc *Acc) Acc { return *acc },
	}.folder(), options)
}

func accumulating[In, Acc, Out any](d declaration, kind string, f folder[In, Acc, Out], options []StateOption) *AggregatingState[In, Out] {
	state := declareValue[Acc](d, kind, options)
	// The pointer to this escapes, so it is allocated once and not for each call.
	var acc Acc
	return &AggregatingState[In, Out]{
		add: func(v In) { state.update(func(acc *Acc, found bool) { f.add(acc, found, v) }) },
		get: func() (result Out, found bool) {
			acc, found = state.Get()
			if found {
				result = f.result(&acc)
			}
			return result, found
		},
		clear: state.Clear,
		state: state,
	}
}

// copier returns a deep copy of T, also where an assignment is one.
func copier[T any]() func(T) T {
	if clone := codec.CloneFor[T](); clone != nil {
		return clone
	}
	return func(v T) T { return v }
}
