package confluent

import "sync/atomic"

// UntilDone returns what calls load until that has succeeded, and from then on gives the same value.
func UntilDone[V any](load func() (V, error)) func() (V, error) {
	var done atomic.Pointer[V]
	return func() (V, error) {
		if value := done.Load(); value != nil {
			return *value, nil
		}
		value, err := load()
		if err == nil {
			done.Store(&value)
		}
		return value, err
	}
}
