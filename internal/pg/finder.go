package pg

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/ttlcache"
)

const (
	// MostKeys is the most keys in one query, and so the number of calls that are worth having under way.
	MostKeys = 1024
	// NoTimeout is the timeout for a call of [Finder.Find]. The finder and the checkpoint have limits of their own,
	// which fail the job, while a timeout would make a bad record.
	NoTimeout = 24 * time.Hour
	// A finder has up to mostSessions, and ends one that has had nothing to do for idleFor.
	mostSessions = 4
	idleFor      = 5 * time.Second
)

// A Decoder reads the rows that one key has. It belongs to one goroutine.
type Decoder[R any] struct {
	// Columns has the positions of the columns to fetch.
	Columns []int
	// Decode gets their texts, with nil for NULL, and may keep them.
	Decode func(rows [][][]byte) (R, error)
}

// FinderConfig says where a [Finder] looks for keys of type K, and how it makes an R of each one's rows.
type FinderConfig[K comparable, R any] struct {
	Database Database
	Table    string
	Keys     Encoding[K]
	Rows     func(*Table) (Decoder[R], error)
	// Cache may be nil. SkipMisses keeps a key without rows out of it.
	Cache      *ttlcache.Cache[K, R]
	SkipMisses bool
}

// A Finder looks keys up in a table. It asks in one query for all that are waiting when a session is free, so
// batches grow with the load and cost no delay. It needs no closing, and is safe for concurrent use.
type Finder[K comparable, R any] struct {
	FinderConfig[K, R]
	waiting chan *request[K, R]
	// seats holds an item for each goroutine that serves.
	seats chan struct{}
	// reached says that the database has answered once, so that its URL is right.
	reached atomic.Bool
}

type request[K comparable, R any] struct {
	ctx    context.Context
	key    K
	answer chan answer[R]
}

type answer[R any] struct {
	rows R
	err  error
}

// NewFinder does no I/O.
func NewFinder[K comparable, R any](config FinderConfig[K, R]) *Finder[K, R] {
	return &Finder[K, R]{
		FinderConfig: config, waiting: make(chan *request[K, R]), seats: make(chan struct{}, mostSessions),
	}
}

// Find returns a key's rows. An error is a [retry.Passing] one unless it is about those rows.
func (f *Finder[K, R]) Find(ctx context.Context, key K) (rows R, err error) {
	if cached, found := f.Cache.Get(key); found {
		return cached, nil
	}
	r := &request[K, R]{ctx, key, make(chan answer[R], 1)}
	select {
	case f.waiting <- r:
	default:
		select {
		case f.waiting <- r:
		case f.seats <- struct{}{}:
			go f.serve(r)
		case <-ctx.Done():
			return rows, retry.Passing{Err: ctx.Err()}
		}
	}
	select {
	case a := <-r.answer:
		return a.rows, a.err
	case <-ctx.Done():
		return rows, retry.Passing{Err: ctx.Err()}
	}
}

// serve answers requests until there have been none for a while.
func (f *Finder[K, R]) serve(first *request[K, R]) {
	defer func() { <-f.seats }()
	search := &search[K, R]{FinderConfig: f.FinderConfig, session: Session{Database: f.Database, Patience: AtStart}}
	defer search.session.Close()
	for {
		f.answerAll(search, f.gather(first))
		select {
		case first = <-f.waiting:
		case <-time.After(idleFor):
			return
		}
	}
}

func (f *Finder[K, R]) gather(first *request[K, R]) []*request[K, R] {
	batch := []*request[K, R]{first}
	for len(batch) < MostKeys {
		select {
		case r := <-f.waiting:
			batch = append(batch, r)
		default:
			return batch
		}
	}
	return batch
}

// answerAll runs the query for as long as the first request lasts. If that is given up, the next takes its place.
func (f *Finder[K, R]) answerAll(search *search[K, R], batch []*request[K, R]) {
	var keys []K
	places := map[K]int{}
	placeOf := make([]int, len(batch))
	for i, r := range batch {
		place, known := places[r.key]
		if !known {
			place, keys = len(keys), append(keys, r.key)
			places[r.key] = place
		}
		placeOf[i] = place
	}
	if f.reached.Load() {
		search.session.Patience = WhileRunning
	}
	var answers []answer[R]
	var err error
	for _, r := range batch {
		answers, err = search.run(r.ctx, keys)
		if err == nil || r.ctx.Err() == nil {
			break
		}
	}
	f.reached.CompareAndSwap(false, err == nil)
	for i, r := range batch {
		if err != nil {
			r.answer <- answer[R]{err: retry.Passing{Err: err}}
		} else {
			r.answer <- answers[placeOf[i]]
		}
	}
}
