package peer

import "sync"

// Mailbox is a queue with any number of senders and one reader. Sending never waits, so that two
// event loops can write to each other without deadlock; the protocol bounds what is under way.
type Mailbox[T any] struct {
	ready chan struct{}

	mu    sync.Mutex
	items []T
}

// NewMailbox returns a mailbox that signals on ready, which must have room for one signal.
func NewMailbox[T any](ready chan struct{}) *Mailbox[T] { return &Mailbox[T]{ready: ready} }

// Ready receives after a Put, and possibly at other times.
func (m *Mailbox[T]) Ready() <-chan struct{} { return m.ready }

// Put adds an item.
func (m *Mailbox[T]) Put(item T) {
	m.Leave(item)
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

// Leave adds an item that can wait until the reader next looks.
func (m *Mailbox[T]) Leave(item T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.items = append(m.items, item)
}

// Take removes and returns all items, oldest first.
func (m *Mailbox[T]) Take() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	items := m.items
	m.items = nil
	return items
}
