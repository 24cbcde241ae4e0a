package main

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/stream"
)

// A tally is the number of bids that an auction or bidder had in a window.
type tally = stream.Windowed[int64, int64]

// countBids counts the bids in each window, by the ID that of picks.
func countBids(events stream.Stream[Event], of func(Bid) int64, windows stream.Windows) stream.Stream[tally] {
	ids := stream.KeyBy(stream.Map(bids(events), "ids", of), func(id int64) int64 { return id })
	return stream.Aggregate(ids, "count", windows, stream.Aggregator[int64, int64, int64]{
		Add:    func(count *int64, _ int64) { *count++ },
		Merge:  func(count *int64, other int64) { *count += other },
		Result: func(count *int64) int64 { return *count },
	})
}

// hottestAuctions (q5) finds the auctions with the most bids in each sliding window.
func hottestAuctions(events stream.Stream[Event]) stream.Stream[change] {
	counts := countBids(events, func(b Bid) int64 { return b.Auction }, stream.Sliding(10*time.Second, 2*time.Second))
	byWindow := stream.KeyBy(counts, func(t tally) int64 { return t.Start.UnixMilli() })
	return stream.Process(byWindow, "hottest", func(s *stream.Setup) stream.Func[tally, change] {
		most := stream.Value[int64](s, "most")
		leaders := stream.List[int64](s, "leaders")
		stream.OnTimer(s, func(ctx *stream.Context[change], _ time.Time) error {
			count, _ := most.Get()
			for auction := range leaders.All() {
				ctx.Emit(emptyRow.numbers(byWindow.Key(ctx), auction, count).inserted())
			}
			most.Clear()
			leaders.Clear()
			return nil
		})
		return func(ctx *stream.Context[change], t tally) error {
			count, ok := most.Get()
			if !ok {
				ctx.SetTimer(ctx.EventTime())
			}
			switch {
			case t.Value > count:
				most.Set(t.Value)
				leaders.Replace([]int64{t.Key})
			case t.Value == count:
				leaders.Append(t.Key)
			}
			return nil
		}
	})
}

// bidderSessions (q11) counts the bids in each session of each bidder.
func bidderSessions(events stream.Stream[Event]) stream.Stream[change] {
	sessions := countBids(events, func(b Bid) int64 { return b.Bidder }, stream.Session(10*time.Second))
	return stream.Map(sessions, "rows", func(t tally) change {
		return emptyRow.numbers(t.Key, t.Value, t.Start.UnixMilli(), t.End.UnixMilli()).inserted()
	})
}

// newSellers (q8) finds people who opened an auction in the window in which they joined.
func newSellers(events stream.Stream[Event]) stream.Stream[change] {
	type activity struct {
		Person   int64
		JoinedAs string
		Sold     bool
	}
	activities := stream.FlatMap(events, "activities", func(ctx *stream.Context[activity], e Event) error {
		switch {
		case e.Person != nil:
			ctx.Emit(activity{Person: e.Person.ID, JoinedAs: e.Person.Name})
		case e.Auction != nil:
			ctx.Emit(activity{Person: e.Auction.Seller, Sold: true})
		}
		return nil
	})
	byPerson := stream.KeyBy(activities, func(a activity) int64 { return a.Person })
	seen := stream.Reduce(byPerson, "seen", stream.Tumbling(10*time.Second), func(a, b activity) activity {
		return activity{a.Person, cmp.Or(a.JoinedAs, b.JoinedAs), a.Sold || b.Sold}
	})
	return stream.FlatMap(seen, "rows", func(ctx *stream.Context[change], w stream.Windowed[int64, activity]) error {
		if w.Value.Sold && w.Value.JoinedAs != "" {
			ctx.Emit(emptyRow.numbers(w.Key).text(w.Value.JoinedAs).numbers(w.Start.UnixMilli()).inserted())
		}
		return nil
	})
}
