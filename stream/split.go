package stream

import (
	"iter"
	"time"
)

// A Split is a part of a source's input that one reader reads in order.
type Split struct {
	// Name identifies the split until a [Listing] has it forgotten.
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
	// Splits yields every known split, in no order, and whether it has been read to its end. Both that and
	// its position are as of the latest checkpoint. Like Known, it is valid only during the call.
	Splits iter.Seq2[Split, bool]
	// State is the last [Listing.State], also after a restore.
	State []byte
}

// A Listing is a source's answer to [Source.Discover].
type Listing struct {
	Splits []Split
	// Again is the time until the next listing. Zero means that no other splits will ever appear.
	Again time.Duration
	// Endless says that these splits never end. A source with Again or Endless is unbounded.
	Endless bool
	// Forget names finished splits that need not be remembered, such as files that are gone. Other names are
	// ignored. A name that is listed after that, even in the same listing, is a new split.
	Forget []string
	// State, unless it is nil, replaces what the source keeps for its next listing, such as a cursor.
	// A checkpoint holds it together with the splits. It is written whole each time, and may be up to 1 MiB.
	State []byte
}
