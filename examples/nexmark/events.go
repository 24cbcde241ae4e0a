package main

import "time"

// A Person has joined the auction site. All times are Unix milliseconds.
type Person struct {
	ID, Time    int64
	Name, Extra string
}

// An Auction takes bids from Time to Expires, inclusive.
type Auction struct {
	ID, Initial, Reserve, Time, Expires, Seller, Category int64
	Item, Description, Extra                              string
}

// A Bid may come before its auction. No two bids on an auction have the same price.
type Bid struct {
	Auction, Bidder, Price, Time int64
	Channel, URL, Extra          string
}

// An Event is a person, an auction or, if both are nil, a bid.
type Event struct {
	Person  *Person
	Auction *Auction
	Bid     Bid
}

func (e Event) isBid() bool { return e.Person == nil && e.Auction == nil }

func (e Event) time() time.Time {
	switch {
	case e.Person != nil:
		return time.UnixMilli(e.Person.Time)
	case e.Auction != nil:
		return time.UnixMilli(e.Auction.Time)
	}
	return time.UnixMilli(e.Bid.Time)
}

const (
	golden    = 0x9E3779B97F4A7C15
	startTime = 1_700_000_000_000
	poolSize  = 1 << 20
	firstID   = 1000
	// An epoch is one person, three auctions and then bids.
	epochSize = 50
)

// mix is the finalizer of SplitMix64.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// A generator makes each event a pure function of its number, so that engines can be compared exactly.
type generator struct {
	base uint64
	pool string
}

func newGenerator(seed uint64) *generator {
	g := &generator{base: mix(seed)}
	letters := make([]byte, poolSize+1024)
	for i := range letters {
		letters[i] = 'a' + byte(g.draw(int64(i), 15)%26)
	}
	g.pool = string(letters)
	return g
}

// draw returns one of the sixteen random numbers of event i.
func (g *generator) draw(i, slot int64) int64 {
	return int64(mix(g.base+uint64(16*i+slot+1)*golden) >> 1)
}

// text returns a part of the pool, which the caller must copy.
func (g *generator) text(i, slot, least, spread int64) string {
	r := g.draw(i, slot)
	return g.pool[r%poolSize:][:least+r>>20%spread]
}

// copied copies an event's strings out of the pool, as reading the event from outside would.
func copied(a, b, c string) (_, _, _ string) {
	all := a + b + c
	return all[:len(a)], all[len(a):][:len(b)], all[len(a)+len(b):]
}

var powersOfTen = [...]int64{1, 10, 100, 1000, 10_000, 100_000}

func (g *generator) price(i, slot int64) int64 {
	r := g.draw(i, slot)
	return (100+r%900)*powersOfTen[r>>20%6]*4096 + i%4096
}

// someone picks a hot person three times out of four, and otherwise a recent one.
func (g *generator) someone(i, slot, hot int64) int64 {
	epoch := i / epochSize
	if g.draw(i, slot)%4 != 0 {
		return firstID + epoch/100*100 + hot
	}
	active := min(epoch+1, 1000)
	return firstID + epoch + 1 - active + g.draw(i, slot+1)%(active+10)
}

// someAuction picks the hot auction half of the time, and otherwise one that is recent or about to open.
func (g *generator) someAuction(i int64) int64 {
	last := 3*(i/epochSize) + 2
	if g.draw(i, 0)%2 != 0 {
		return firstID + last/100*100
	}
	low := max(last-100, 0)
	return firstID + low + g.draw(i, 1)%(last-low+11)
}

func (g *generator) event(i int64) Event {
	epoch, place, now := i/epochSize, i%epochSize, startTime+i/10
	switch {
	case place == 0:
		p := &Person{ID: firstID + epoch, Time: now}
		p.Name, p.Extra, _ = copied(g.text(i, 0, 8, 9), g.text(i, 1, 150, 61), "")
		return Event{Person: p}
	case place <= 3:
		a := &Auction{
			ID: firstID + 3*epoch + place - 1, Initial: g.price(i, 2), Time: now, Expires: now + 1 + g.draw(i, 4)%333,
			Seller: g.someone(i, 5, 0), Category: 10 + g.draw(i, 7)%5,
		}
		a.Reserve = a.Initial + g.price(i, 3)
		a.Item, a.Description, a.Extra = copied(g.text(i, 0, 5, 16), g.text(i, 1, 20, 81), g.text(i, 8, 320, 141))
		return Event{Auction: a}
	}
	b := Bid{Auction: g.someAuction(i), Bidder: g.someone(i, 2, 1), Price: g.price(i, 4), Time: now}
	b.Channel, b.URL, b.Extra = copied(g.text(i, 5, 5, 8), g.text(i, 6, 50, 21), g.text(i, 7, 54, 29))
	return Event{Bid: b}
}
