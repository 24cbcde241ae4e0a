// Command handwritten has Go versions of the jobs in hack/nexmark/yaml, as a user who cares for speed would write them.
// Each decodes only the fields that it needs, with the fastest of the libraries that the README names.
package main

import (
	"flag"
	"log"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

var jobs = map[string]func(job *stream.Job, path string){
	"q2":       fewAuctions,
	"q22":      folders,
	"windows":  auctionWindows,
	"sessions": bidderSessions,
}

func main() {
	name, path := flag.String("job", "q2", "the job to run"), flag.String("file", "events.json", "the events")
	stream.Main(func(job *stream.Job) {
		if jobs[*name] == nil {
			log.Fatalf("there is no job %q", *name)
		}
		jobs[*name](job, *path)
	})
}

// A timestamp is in Unix milliseconds.
type timestamp int64

func (t *timestamp) UnmarshalText(text []byte) error {
	// Only RFC 3339 has a parser of its own, which is several times as fast as the general one.
	var spelled [len("2006-01-02T15:04:05.000Z")]byte
	copy(spelled[:], text)
	spelled[len(time.DateOnly)], spelled[len(spelled)-1] = 'T', 'Z'
	var parsed time.Time
	err := parsed.UnmarshalText(spelled[:])
	*t = timestamp(parsed.UnixMilli())
	return err
}

func (t timestamp) time() time.Time { return time.UnixMilli(int64(t)) }

const bidType = 2

type event[Bid any] struct {
	Type int `json:"event_type"`
	Bid  Bid `json:"bid"`
}

func readBids[Bid any](job *stream.Job, path string, timeOf func(Bid) timestamp) stream.Stream[Bid] {
	source := file.SourceWith(path, file.Decoder[event[Bid]]{
		JSON: func(line []byte, _ connectors.Origin) (e event[Bid], err error) {
			err = json.Unmarshal(line, &e)
			return e, err
		},
	})
	var events stream.Stream[event[Bid]]
	if timeOf == nil {
		events = stream.Read(job, "events", source)
	} else {
		eventTime := func(e event[Bid]) time.Time { return timeOf(e.Bid).time() }
		events = stream.Read(job, "events", source, stream.EventTime(eventTime), stream.MaxDelay(4*time.Second))
	}
	return stream.FlatMap(events, "bids", func(ctx *stream.Context[Bid], e event[Bid]) error {
		if e.Type == bidType {
			ctx.Emit(e.Bid)
		}
		return nil
	})
}

func printRows[Row any](rows stream.Stream[Row]) {
	stream.Write(rows, "out", stdout.SinkWith(func(dst []byte, row Row) ([]byte, error) {
		text, err := json.Marshal(&row)
		return append(dst, text...), err
	}))
}

func fewAuctions(job *stream.Job, path string) {
	type bid struct {
		Auction int64 `json:"auction"`
		Price   int64 `json:"price"`
	}
	printRows(stream.Filter(readBids[bid](job, path, nil), "chosen", func(b bid) bool { return b.Auction%123 == 0 }))
}

func folders(job *stream.Job, path string) {
	type bid struct {
		Auction int64  `json:"auction"`
		Bidder  int64  `json:"bidder"`
		Price   int64  `json:"price"`
		Channel string `json:"channel"`
		URL     string `json:"url"`
	}
	type row struct {
		Auction int64  `json:"auction"`
		Bidder  int64  `json:"bidder"`
		Price   int64  `json:"price"`
		Channel string `json:"channel"`
		Dir1    string `json:"dir1"`
		Dir2    string `json:"dir2"`
		Dir3    string `json:"dir3"`
	}
	printRows(stream.Map(readBids[bid](job, path, nil), "rows", func(b bid) row {
		var parts [6]string
		for i := range parts {
			parts[i], b.URL, _ = strings.Cut(b.URL, "/")
		}
		return row{b.Auction, b.Bidder, b.Price, b.Channel, parts[3], parts[4], parts[5]}
	}))
}

func auctionWindows(job *stream.Job, path string) {
	type bid struct {
		Auction int64     `json:"auction"`
		Price   int64     `json:"price"`
		Time    timestamp `json:"dateTime"`
	}
	type row struct {
		Auction int64 `json:"auction"`
		Bids    int64 `json:"bids"`
		Highest int64 `json:"highest"`
	}
	bids := readBids(job, path, func(b bid) timestamp { return b.Time })
	singles := stream.Map(bids, "singles", func(b bid) row { return row{b.Auction, 1, b.Price} })
	byAuction := stream.KeyBy(singles, func(r row) int64 { return r.Auction })
	totals := stream.Reduce(byAuction, "totals", stream.Tumbling(10*time.Second), func(a, b row) row {
		return row{a.Auction, a.Bids + b.Bids, max(a.Highest, b.Highest)}
	})
	printRows(stream.Map(totals, "rows", func(w stream.Windowed[int64, row]) row { return w.Value }))
}

func bidderSessions(job *stream.Job, path string) {
	type bid struct {
		Bidder int64     `json:"bidder"`
		Time   timestamp `json:"dateTime"`
	}
	type row struct {
		Bidder int64 `json:"bidder"`
		Bids   int64 `json:"bids"`
	}
	bids := readBids(job, path, func(b bid) timestamp { return b.Time })
	singles := stream.Map(bids, "singles", func(b bid) row { return row{b.Bidder, 1} })
	byBidder := stream.KeyBy(singles, func(r row) int64 { return r.Bidder })
	counts := stream.Reduce(byBidder, "counts", stream.Session(10*time.Second), func(a, b row) row {
		return row{a.Bidder, a.Bids + b.Bids}
	})
	printRows(stream.Map(counts, "rows", func(w stream.Windowed[int64, row]) row { return w.Value }))
}
