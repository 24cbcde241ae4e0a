package main

import "github.com/weirstream/weir/stream"

// joinBids calls the function that setup returns for each bid and its auction. Bids wait in a list
// until their auction arrives.
func joinBids[Out any](name string, opened stream.Stream[Auction], offers stream.Keyed[int64, Bid],
	setup func(*stream.Setup) func(*stream.Context[Out], Auction, Bid),
) stream.Stream[Out] {
	byID := stream.KeyBy(opened, func(a Auction) int64 { return a.ID })
	return stream.CoProcess(byID, offers, name, func(s *stream.Setup) (stream.Func[Auction, Out], stream.Func[Bid, Out]) {
		auction := stream.Value[Auction](s, "auction")
		waiting := stream.List[Bid](s, "waiting")
		pair := setup(s)
		onAuction := func(ctx *stream.Context[Out], a Auction) error {
			auction.Set(a)
			for b := range waiting.All() {
				pair(ctx, a, b)
			}
			waiting.Clear()
			return nil
		}
		onBid := func(ctx *stream.Context[Out], b Bid) error {
			if a, ok := auction.Get(); ok {
				pair(ctx, a, b)
			} else {
				waiting.Append(b)
			}
			return nil
		}
		return onAuction, onBid
	})
}

// bidsWithAuctions (q20) pairs each bid with its auction, for one category.
func bidsWithAuctions(events stream.Stream[Event]) stream.Stream[change] {
	chosen := stream.Filter(auctions(events), "category", func(a Auction) bool { return a.Category == 10 })
	return joinBids("expand", chosen, bidsByAuction(events), func(*stream.Setup) func(*stream.Context[change], Auction, Bid) {
		return func(ctx *stream.Context[change], a Auction, b Bid) {
			ctx.Emit(emptyRow.bid(&b).auction(&a).inserted())
		}
	})
}

// An outbid says that an auction has a new best bid.
type outbid struct {
	Auction   Auction
	Best, Old Bid
	HadOld    bool
}

// bestBids follows the best valid bid of each auction.
func bestBids(events stream.Stream[Event]) stream.Stream[outbid] {
	return joinBids("winners", auctions(events), bidsByAuction(events), func(s *stream.Setup) func(*stream.Context[outbid], Auction, Bid) {
		best := stream.Value[Bid](s, "best")
		return func(ctx *stream.Context[outbid], a Auction, b Bid) {
			if b.Time < a.Time || b.Time > a.Expires {
				return
			}
			if old, ok := best.Get(); !ok || b.Price > old.Price {
				best.Set(b)
				ctx.Emit(outbid{Auction: a, Best: b, Old: old, HadOld: ok})
			}
		}
	})
}

// winningBids (q9) gives each auction with its best valid bid.
func winningBids(events stream.Stream[Event]) stream.Stream[change] {
	return stream.FlatMap(bestBids(events), "rows", func(ctx *stream.Context[change], o outbid) error {
		if o.HadOld {
			ctx.Emit(emptyRow.auction(&o.Auction).bid(&o.Old).retracted())
		}
		ctx.Emit(emptyRow.auction(&o.Auction).bid(&o.Best).inserted())
		return nil
	})
}

// averagePriceByCategory (q4) gives the mean of the best bids in each category.
func averagePriceByCategory(events stream.Stream[Event]) stream.Stream[change] {
	type sales struct{ Category, Sum, Count int64 }
	increases := stream.Map(bestBids(events), "increases", func(o outbid) sales {
		if o.HadOld {
			return sales{o.Auction.Category, o.Best.Price - o.Old.Price, 0}
		}
		return sales{o.Auction.Category, o.Best.Price, 1}
	})
	byCategory := stream.KeyBy(increases, func(s sales) int64 { return s.Category })
	return stream.Process(byCategory, "average", func(s *stream.Setup) stream.Func[sales, change] {
		totals := stream.Value[sales](s, "totals")
		return func(ctx *stream.Context[change], more sales) error {
			total, ok := totals.Get()
			if ok {
				ctx.Emit(emptyRow.numbers(total.Category, total.Sum/total.Count).retracted())
			}
			total = sales{more.Category, total.Sum + more.Sum, total.Count + more.Count}
			totals.Set(total)
			ctx.Emit(emptyRow.numbers(total.Category, total.Sum/total.Count).inserted())
			return nil
		}
	})
}
