package broadcast

import "sync"

// Name says which state of which attempt is shared.
type Name struct {
	Attempt     uint64
	Step, State string
}

// Registry is where a worker's tasks find what they share. Its zero value is empty.
type Registry struct {
	mu      sync.Mutex
	entries map[Name]*entry
}

type entry struct {
	value any
	users int
}

// Acquire returns what is shared under a name. The first to ask supplies it.
func (r *Registry) Acquire(name Name, fresh any) any {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[Name]*entry{}
	}
	if r.entries[name] == nil {
		r.entries[name] = &entry{value: fresh}
	}
	r.entries[name].users++
	return r.entries[name].value
}

// Release undoes one Acquire. The last one forgets the value.
func (r *Registry) Release(name Name) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[name].users--
	if r.entries[name].users == 0 {
		delete(r.entries, name)
	}
}
