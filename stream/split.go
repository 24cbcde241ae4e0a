package stream

import "time"

// A Split is a part of a source's input that one reader reads in order.
type Split struct {
	// Name identifies the split for as long as the job lives.
	Name string
	// Position is where to start in a [Listing], and the last [Reader.Position] after that.
	Position []byte
	// Size is the split's weight in progress reports, in any unit. It is optional.
	Size int64
}

// Discovery is what a source is told when it is asked for its splits.
type Discovery struct {
	// First is true until one listing has been taken in. Later splits appeared while the job ran.
	First bool
	// Known reports whether a split was listed before. Listing it again is harmless.
	Known func(name string) bool
}

// A Listing is a source's answer to [Source.Discover].
type Listing struct {
	Splits []Split
	// Again is the time until the next listing. Zero means that no other splits will ever appear.
	Again time.Duration
	// Endless says that these splits never end. A source with Again or Endless is unbounded.
	Endless bool
}
