// Package events makes the events that Nexmark's SQL queries read, and encodes them as JSON and as Avro.
package events

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"
)

// An Event has one of a person, an auction and a bid.
type Event struct {
	Type    int64    `json:"event_type"`
	Person  *Person  `json:"person"`
	Auction *Auction `json:"auction"`
	Bid     *Bid     `json:"bid"`
}

// A Person has joined the auction site.
type Person struct {
	ID           int64  `json:"id"`
	Name         string `json:"name"`
	EmailAddress string `json:"emailAddress"`
	CreditCard   string `json:"creditCard"`
	City         string `json:"city"`
	State        string `json:"state"`
	Time         Time   `json:"dateTime"`
	Extra        string `json:"extra"`
}

// An Auction takes bids from Time to Expires.
type Auction struct {
	ID          int64  `json:"id"`
	ItemName    string `json:"itemName"`
	Description string `json:"description"`
	InitialBid  int64  `json:"initialBid"`
	Reserve     int64  `json:"reserve"`
	Time        Time   `json:"dateTime"`
	Expires     Time   `json:"expires"`
	Seller      int64  `json:"seller"`
	Category    int64  `json:"category"`
	Extra       string `json:"extra"`
}

// A Bid may come before its auction. No two bids on an auction have the same price, so rankings have no ties.
type Bid struct {
	Auction int64  `json:"auction"`
	Bidder  int64  `json:"bidder"`
	Price   int64  `json:"price"`
	Channel string `json:"channel"`
	URL     string `json:"url"`
	Time    Time   `json:"dateTime"`
	Extra   string `json:"extra"`
}

// A Time is in Unix milliseconds.
type Time int64

// A Stream says which events to make. Equal streams have equal events.
type Stream struct {
	Count int64
	Seed  uint64
	// PerSecond is the number of events in a second of event time.
	PerSecond int64
	// OneHotAuction makes half of all events bids on one auction. Otherwise the hot auction moves on.
	OneHotAuction bool
	// BidsOnly leaves people and auctions out, and makes as many more bids.
	BidsOnly bool
}

const (
	firstID = 1000
	// An epoch is one person, three auctions and then bids.
	epochSize, auctionsPerEpoch, bidsPerEpoch = 50, 3, 46
	// Bids go to this many of the latest auctions, and come from this many of the latest people.
	openAuctions, activePeople = 100, 1000
	// lead is how far an ID may be ahead of its person or auction.
	lead         = 10
	channelCount = 10_000
)

var (
	// Even a short stream has two days, for the queries that group by day.
	start = Time(time.Date(2026, 3, 1, 23, 59, 50, 0, time.UTC).UnixMilli())

	hotChannels = []string{"Google", "Facebook", "Baidu", "Apple"}
	firstNames  = []string{"Peter", "Paul", "Luke", "John", "Saul", "Vicky", "Kate", "Julie", "Sarah", "Walter"}
	lastNames   = []string{"Shultz", "Abrams", "Spencer", "White", "Bartels", "Walton", "Smith", "Jones", "Noris"}
	cities      = []string{"Phoenix", "Los Angeles", "San Francisco", "Boise", "Portland", "Bend", "Seattle", "Kent"}
	states      = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
)

// All yields the events in order of time.
func (s Stream) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		g := newGenerator(s)
		for i := range s.Count {
			if !yield(g.event(i)) {
				return
			}
		}
	}
}

type channel struct{ name, url string }

type generator struct {
	Stream
	random   *rand.Rand
	channels []channel
	// prices holds those that were bid on each auction that can still get bids.
	prices map[int64]map[int64]bool
}

func newGenerator(s Stream) *generator {
	g := &generator{Stream: s, random: rand.New(rand.NewPCG(s.Seed, 0)), prices: map[int64]map[int64]bool{}}
	for i := range channelCount {
		c := channel{name: fmt.Sprint("channel-", i)}
		c.url = fmt.Sprintf("https://www.example.com/%s/%s/%s/item.htm?query=1", g.text(3, 5), g.text(3, 5), g.text(3, 5))
		if i < len(hotChannels) {
			c.name = hotChannels[i]
		} else if g.random.IntN(10) > 0 {
			c.url += fmt.Sprint("&channel_id=", g.random.Int32())
		}
		g.channels = append(g.channels, c)
	}
	return g
}

func (g *generator) event(i int64) Event {
	epoch, place, now := i/epochSize, i%epochSize, start+g.timeFor(i)
	switch {
	case g.BidsOnly:
	case place == 0:
		return Event{Type: 0, Person: g.person(epoch, now)}
	case place <= auctionsPerEpoch:
		return Event{Type: 1, Auction: g.auction(epoch, place-1, now)}
	}
	return Event{Type: 2, Bid: g.bid(epoch, now)}
}

// timeFor returns the event time in which that many events happen.
func (g *generator) timeFor(events int64) Time { return Time(events * 1000 / g.PerSecond) }

func (g *generator) person(epoch int64, now Time) *Person {
	digits := func() int { return g.random.IntN(10_000) }
	return &Person{
		ID:           firstID + epoch,
		Name:         g.oneOf(firstNames) + " " + g.oneOf(lastNames),
		EmailAddress: g.text(3, 7) + "@" + g.text(3, 5) + ".example",
		CreditCard:   fmt.Sprintf("%04d %04d %04d %04d", digits(), digits(), digits(), digits()),
		City:         g.oneOf(cities),
		State:        g.oneOf(states),
		Time:         now,
		Extra:        g.text(110, 160),
	}
}

func (g *generator) auction(epoch, place int64, now Time) *Auction {
	const eventsWhileOpen = openAuctions * epochSize / auctionsPerEpoch
	id, initial := firstID+auctionsPerEpoch*epoch+place, g.price()
	return &Auction{
		ID:          id,
		ItemName:    g.text(3, 20),
		Description: g.text(3, 100),
		InitialBid:  initial,
		Reserve:     initial + g.price(),
		Time:        now,
		Expires:     now + 1 + g.timeFor(g.random.Int64N(2*eventsWhileOpen)),
		Seller:      g.someone(epoch, 0),
		Category:    10 + g.random.Int64N(5),
		Extra:       g.text(320, 460),
	}
}

func (g *generator) bid(epoch int64, now Time) *Bid {
	channels := g.channels
	if g.random.IntN(2) == 0 {
		channels = channels[:len(hotChannels)]
	}
	c, auction := channels[g.random.IntN(len(channels))], g.someAuction(epoch)
	return &Bid{
		Auction: auction,
		Bidder:  g.someone(epoch, 1),
		Price:   g.newPrice(auction),
		Channel: c.name,
		URL:     c.url,
		Time:    now,
		Extra:   g.text(35, 55),
	}
}

// someone picks a hot person three times out of four, and otherwise a recent one.
func (g *generator) someone(epoch, hot int64) int64 {
	if g.random.IntN(4) != 0 {
		return firstID + epoch/100*100 + hot
	}
	active := min(epoch+1, activePeople)
	return firstID + epoch + 1 - active + g.random.Int64N(active+lead)
}

// someAuction picks the hot auction half of the time, and otherwise one that is recent or about to open.
func (g *generator) someAuction(epoch int64) int64 {
	last := auctionsPerEpoch*(epoch+1) - 1
	switch {
	case g.OneHotAuction && g.random.IntN(bidsPerEpoch) < epochSize/2:
		return firstID
	case !g.OneHotAuction && g.random.IntN(2) != 0:
		return firstID + last/openAuctions*openAuctions
	}
	oldest := max(last-openAuctions, 0)
	return firstID + oldest + g.random.Int64N(last-oldest+1+lead)
}

// price is as likely in each of the six powers of ten from 100 up.
func (g *generator) price() int64 { return int64(100 * math.Pow(10, 6*g.random.Float64())) }

func (g *generator) newPrice(auction int64) int64 {
	if g.prices[auction] == nil {
		g.prices[auction] = map[int64]bool{}
		if closed := auction - 3*openAuctions; closed != firstID {
			delete(g.prices, closed)
		}
	}
	taken, price := g.prices[auction], g.price()
	for taken[price] {
		price = g.price()
	}
	taken[price] = true
	return price
}

func (g *generator) oneOf(words []string) string { return words[g.random.IntN(len(words))] }

func (g *generator) text(shortest, longest int) string {
	letters := make([]byte, shortest+g.random.IntN(longest-shortest+1))
	for i := range letters {
		letters[i] = 'a' + byte(g.random.IntN(26))
	}
	return string(letters)
}
