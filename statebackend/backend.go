// Package statebackend keeps the state of a job's steps. It is not part of Weir's Go API.
//
// Keyed state has two tiers. The hot tier holds decoded values and is always right; the cold one,
// Pebble, is right about whatever the hot tier lacks. So an entry leaves the hot tier only once
// reads of the cold tier see its last write.
//
// A [Backend.Cut] opens an epoch. What was dirty before it is written out in slices, or just
// before it would change, and nothing newer is written until that is done.
//
// This package ties mechanisms to the tiers. Each has its rules in a package under internal: budget,
// eviction, guest, ttl, timer and broadcast.
//
// An [Engine] is safe for concurrent use. A [Backend] and its states belong to one task's goroutine.
// State calls return no error: they panic with an error value, which the worker turns into the task's failure.
package statebackend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// Task says whose state a [Backend] keeps.
type Task struct {
	Step string
	// Key is nil for a step without keys.
	Key                          *codec.Info
	Index, Count, MaxParallelism int
	// FirstOfWorker marks the task that changes broadcast state for its worker.
	FirstOfWorker bool
	Attempt       uint64
	// Files holds the restored state, and is where cuts go. When it is nil, nothing is kept.
	Files *checkpoint.Files
	// Now is processing time.
	Now func() int64
	// Wake asks for a call of Work. It is called from any goroutine and must not block.
	Wake func()
}

// Backend is the state of one task of one step. Its states are declared first, then it is restored.
type Backend struct {
	current
	memory
	epoch

	engine   *Engine
	task     Task
	groups   keygroup.Range
	declared []*checkpoint.StateInfo
	mutable  bool
	restored bool

	// shelves holds the hot tier of each keyed state, after those of the timers.
	shelves      []anyShelf
	timers       [2]*timers
	operators    []operatorState
	store        *cold.Store
	watermark    int64
	nextSegment  uint64
	duties       duties
	prefetchTime time.Duration
	// rowKey and rowValue are scratch space.
	rowKey, rowValue []byte
	hashes           []uint64
	// junk takes the results of loads that are made only to fill the CPU's cache.
	junk uint64

	report atomic.Pointer[report]
	opened atomic.Pointer[cold.Store]
}

// current is the key that state calls apply to. A call runs from one SetKey to the next, or to a Work or Cut.
type current struct {
	// id is that of the key's rows in the empty namespace.
	id        []byte
	key       []byte
	hash      uint64
	eventTime int64
	call      uint64
	inCall    bool
	// visit counts the calls of [Backend.Visit].
	visit uint64
	// clock is processing time as first read in the call clockCall.
	clock     int64
	clockCall uint64
}

// Describing returns a Backend that only takes declarations.
func Describing(step string, key *codec.Info) *Backend {
	return newBackend(nil, Task{Step: step, Key: key}, keygroup.Range{})
}

// NewBackend returns the state of a task. It does no I/O.
func (e *Engine) NewBackend(task Task) *Backend {
	return newBackend(e, task, keygroup.Owned(task.Index, task.MaxParallelism, task.Count))
}

func newBackend(e *Engine, task Task, groups keygroup.Range) *Backend {
	b := &Backend{engine: e, task: task, groups: groups, watermark: eventtime.None}
	b.call, b.dirtyNow = 1, dirtyEven
	b.limit, b.guestBytes = math.MaxInt64, math.MaxInt64
	for domain := range b.timers {
		b.timers[domain] = newTimers(b, Domain(domain))
	}
	return b
}

// Restore must be called once, with nil for an empty start. It opens stored files in place, and
// fetches them later. ctx must last as long as the attempt.
func (b *Backend) Restore(ctx context.Context, stored *checkpoint.Step) error {
	b.restored = true
	for i, state := range Numbered(stored, checkpoint.StepInfo{States: b.Describe()}).States {
		b.declared[i].ID = state.ID
	}
	if stored != nil && b.task.Files == nil && holdsFiles(stored) {
		return errors.New("there is stored state, but no folder to read it from")
	}
	var restoring errgroup.Group
	for _, state := range b.operators {
		restoring.Go(func() error { return state.restore(ctx, stored) })
	}
	if b.task.Key != nil {
		restoring.Go(func() error { return b.restoreKeyed(ctx, stored) })
	}
	return restoring.Wait()
}

func holdsFiles(step *checkpoint.Step) bool {
	for _, part := range step.Parts {
		if len(part.Tablets) > 0 || len(part.Operator) > 0 {
			return true
		}
	}
	return false
}

func (b *Backend) restoreKeyed(ctx context.Context, stored *checkpoint.Step) (err error) {
	b.store, err = cold.Open(ctx, cold.Config{
		Shared: &b.engine.shared, Groups: b.groups, Wake: b.task.Wake,
		Stored: stored, Source: b.task.Files, Files: b.task.Files,
	})
	if err != nil {
		return err
	}
	b.opened.Store(b.store)
	notes := b.store.Notes()
	b.nextSegment = max(notes.NextSegment, 1)
	// The earliest watermark of all parts does not depend on how they are dealt out.
	watermark := eventtime.None
	if stored != nil {
		for i, part := range stored.Parts {
			if i == 0 || part.Watermark < watermark {
				watermark = part.Watermark
			}
			if groups := part.Groups.Intersect(b.groups); len(part.Tablets) > 0 {
				b.timers[EventTime].restore(groups, part.EarliestEventTimer)
				b.timers[ProcessingTime].restore(groups, part.EarliestProcessingTimer)
			}
		}
	}
	for _, s := range b.shelves[len(b.timers):] {
		s.base().restore(notes, watermark, !b.store.Empty() && hasState(stored, s.base().info.Name))
	}
	b.modest = b.task.Files != nil && b.store.Empty() && !b.engine.switches.noAdaptation
	b.duties.lastTidy = time.Now().Add(-tidyEvery)
	b.engine.join(b)
	b.followShare()
	return nil
}

// SetKey copies key and makes it current. hash is its [keygroup.Hash].
func (b *Backend) SetKey(key []byte, hash uint64, eventTime int64) {
	b.id = append(coldrow.AppendField(b.id[:0], key), 0)
	b.key = b.id[len(b.id)-1-len(key) : len(b.id)-1]
	b.hash, b.eventTime = hash, eventTime
	// Nothing is lent yet, so this key's entries may go too. With one hot key there are no others.
	b.endCall()
	b.makeRoom()
	b.inCall = true
}

// endCall takes back what user code was lent.
func (b *Backend) endCall() {
	b.call++
	b.inCall = false
}

// Key returns the current key. Its bytes last until the key changes.
func (b *Backend) Key() []byte { return b.key }

// SetWatermark lets state with a time to live in event time be cleaned up.
func (b *Backend) SetWatermark(w int64) { b.watermark = w }

// Watermark returns what was last set, or eventtime.None.
func (b *Backend) Watermark() int64 { return b.watermark }

// Size returns the bytes of keyed state in memory and in files, where some of it may be in both.
// It may be called from any goroutine.
func (b *Backend) Size() int64 {
	size := b.account.HotBytes.Load()
	if store := b.opened.Load(); store != nil {
		size += store.Size()
	}
	return size
}

// Calm stops compactions and other rewriting for a while. The checkpoints that lead up to a
// rescale then have only new rows to upload, and the new owners few files to fetch.
func (b *Backend) Calm(d time.Duration) {
	if b.store != nil {
		b.store.Calm(d)
	}
}

// Close ends the Backend. No upload may be running.
func (b *Backend) Close() {
	for _, state := range b.operators {
		state.close()
	}
	if store := b.opened.Swap(nil); store != nil {
		b.engine.leave(b)
		store.Close()
	}
}

func (b *Backend) groupOf(hash uint64) int { return keygroup.Of(hash, b.task.MaxParallelism) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// describeKey shows a key to the user.
func (b *Backend) describeKey(key []byte) string {
	const most = 200
	text, _, err := codec.KeyJSON(*b.task.Key, key)
	if err != nil {
		return fmt.Sprintf("%.*x", most, key)
	}
	return fmt.Sprintf("%.*s", most, text)
}
