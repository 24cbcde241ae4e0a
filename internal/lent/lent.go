// Package lent lets a step emit records from memory that it reuses as soon as the call returns.
//
// Steps that are fused need no copy of such a record. Whatever holds it for longer, as a batch does, has a [Keeper].
package lent

// A Record is a type whose values refer to memory that may be only lent.
type Record[T any] interface{ NewKeeper() Keeper[T] }

// A Keeper has memory for the records that one goroutine holds on to.
type Keeper[T any] interface {
	// Keep makes a record refer to the keeper's memory in place of what was lent.
	Keep(record *T)
	// Warm pulls the kept memory into the cache of the core that is about to read it.
	Warm()
	// Reset ends the life of all records that were kept, and reuses their memory.
	Reset()
}

// NewKeeper returns nil if records of type T own their memory.
func NewKeeper[T any]() Keeper[T] {
	if record, isLent := any(new(T)).(Record[T]); isLent {
		return record.NewKeeper()
	}
	return nil
}
