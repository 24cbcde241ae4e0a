package stream

import "github.com/weirstream/weir/worker/graph"

// Map replaces each record by f's result. Use [FlatMap] for a function that can fail.
func Map[In, Out any](in Stream[In], name string, f func(In) Out) Stream[Out] {
	s := newStep("step", name, in.feed())
	s.require(f != nil, "function")
	s.node.New = func(env *graph.Env) (*graph.Operator, error) {
		t := newTask(s, env)
		emit := emitter[Out](t, mainPort)
		return unkeyedOperator(func(v In, at int64) {
			caller := t.enter()
			env.Counters.Records++
			emit(f(v), at)
			t.leave(caller)
		}), nil
	}
	return mainOutput[Out](s)
}

// Filter passes on the records for which keep returns true.
func Filter[T any](in Stream[T], name string, keep func(T) bool) Stream[T] {
	s := newStep("step", name, in.feed())
	s.require(keep != nil, "function")
	s.node.New = func(env *graph.Env) (*graph.Operator, error) {
		t := newTask(s, env)
		emit := emitter[T](t, mainPort)
		return unkeyedOperator(func(v T, at int64) {
			caller := t.enter()
			env.Counters.Records++
			if keep(v) {
				emit(v, at)
			}
			t.leave(caller)
		}), nil
	}
	return mainOutput[T](s)
}

// FlatMap calls f for each record. It may emit any number of results, reject the record, or fail.
func FlatMap[In, Out any](in Stream[In], name string, f Func[In, Out]) Stream[Out] {
	return Process(in, name, func(*Setup) Func[In, Out] { return f })
}
