package main

import (
	"slices"
	"time"

	"github.com/weirstream/weir/stream"
)

// A query turns the site's events into the changelog of its result.
type query func(events stream.Stream[Event]) stream.Stream[change]

var queries = map[string]query{
	"q0":  everyBid,
	"q4":  averagePriceByCategory,
	"q5":  hottestAuctions,
	"q8":  newSellers,
	"q9":  winningBids,
	"q11": bidderSessions,
	"q18": lastBids,
	"q19": topTenBids,
	"q20": bidsWithAuctions,
}

// define builds the job that runs q over a source.
func (q query) define(source stream.Source[Event], sink stream.Sink[change]) func(*stream.Job) {
	return func(job *stream.Job) {
		events := stream.Read(job, "events", source, stream.EventTime(Event.time), stream.MaxDelay(4*time.Second))
		stream.Write(q(events), "digest", sink)
	}
}

func bids(events stream.Stream[Event]) stream.Stream[Bid] {
	return stream.FlatMap(events, "bids", func(ctx *stream.Context[Bid], e Event) error {
		if e.isBid() {
			ctx.Emit(e.Bid)
		}
		return nil
	})
}

func auctions(events stream.Stream[Event]) stream.Stream[Auction] {
	return stream.FlatMap(events, "auctions", func(ctx *stream.Context[Auction], e Event) error {
		if e.Auction != nil {
			ctx.Emit(*e.Auction)
		}
		return nil
	})
}

func bidsByAuction(events stream.Stream[Event]) stream.Keyed[int64, Bid] {
	return stream.KeyBy(bids(events), func(b Bid) int64 { return b.Auction })
}

// everyBid (q0) shows the cost of source and sink alone.
func everyBid(events stream.Stream[Event]) stream.Stream[change] {
	return stream.Map(bids(events), "rows", func(b Bid) change { return emptyRow.bid(&b).inserted() })
}

// lastBids (q18) keeps the last bid of each bidder on each auction.
func lastBids(events stream.Stream[Event]) stream.Stream[change] {
	type key struct{ Bidder, Auction int64 }
	keyed := stream.KeyBy(bids(events), func(b Bid) key { return key{b.Bidder, b.Auction} })
	return stream.Process(keyed, "last-bid", func(s *stream.Setup) stream.Func[Bid, change] {
		last := stream.Value[Bid](s, "last")
		return func(ctx *stream.Context[change], b Bid) error {
			if old, ok := last.Get(); ok {
				if old.Time > b.Time {
					return nil
				}
				ctx.Emit(emptyRow.bid(&old).retracted())
			}
			ctx.Emit(emptyRow.bid(&b).inserted())
			last.Set(b)
			return nil
		}
	})
}

// topTenBids (q19) ranks the ten highest bids of each auction.
func topTenBids(events stream.Stream[Event]) stream.Stream[change] {
	const ranks = 10
	return stream.Process(bidsByAuction(events), "top-ten", func(s *stream.Setup) stream.Func[Bid, change] {
		tenthPrice := stream.Value[int64](s, "tenth")
		top := stream.Value[[]Bid](s, "top")
		return func(ctx *stream.Context[change], b Bid) error {
			if tenth, full := tenthPrice.Get(); full && b.Price < tenth {
				return nil
			}
			ranked, _ := top.Get()
			at := 0
			for at < len(ranked) && ranked[at].Price > b.Price {
				at++
			}
			for i := at; i < len(ranked); i++ {
				ctx.Emit(emptyRow.bid(&ranked[i]).numbers(int64(i + 1)).retracted())
			}
			ranked = slices.Insert(ranked[:min(len(ranked), ranks-1)], at, b)
			for i := at; i < len(ranked); i++ {
				ctx.Emit(emptyRow.bid(&ranked[i]).numbers(int64(i + 1)).inserted())
			}
			top.Set(ranked)
			if len(ranked) == ranks {
				tenthPrice.Set(ranked[ranks-1].Price)
			}
			return nil
		}
	})
}
