package join

import (
	"iter"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
)

// A version is a row of the table, which holds from the time of its place.
type version struct {
	Row row.Packed `cbor:"row"`
	// Until is when it was replaced or deleted. In a table that is only added to, the next version ends it.
	Until int64 `cbor:"until"`
}

// placed is a version with its place. Its fields are part of the stored format.
type placed struct {
	At      place   `cbor:"at"`
	Version version `cbor:"version"`
}

// A history has the versions of the current key. Most keys have one, which is then a value of its own:
// filters lead a read of that to one file, where reading a map takes a block of each.
type history struct {
	sole    *stream.ValueState[placed]
	several *stream.MapState[place, version]
}

func newHistory(s *stream.Setup) history {
	return history{stream.Value[placed](s, "version"), stream.MapOf[place, version](s, "versions")}
}

func (h history) isEmpty() bool {
	_, hasOne := h.sole.Get()
	return !hasOne && h.several.IsEmpty()
}

func (h history) has(at place) bool {
	if sole, hasOne := h.sole.Get(); hasOne {
		return sole.At == at
	}
	_, found := h.several.Get(at)
	return found
}

func (h history) set(at place, v version) {
	sole, hasOne := h.sole.Get()
	replacesSole := hasOne && sole.At == at
	isFirst := !hasOne && h.several.IsEmpty()
	if replacesSole || isFirst {
		h.sole.Set(placed{at, v})
		return
	}
	if hasOne {
		h.sole.Clear()
		h.several.Set(sole.At, sole.Version)
	}
	h.several.Set(at, v)
}

// remove takes out a version that is there.
func (h history) remove(at place) {
	if _, hasOne := h.sole.Get(); hasOne {
		h.sole.Clear()
	} else {
		h.several.Delete(at)
	}
}

// tidy makes a version that removals have left alone a value again.
func (h history) tidy() {
	var left []placed
	for at, v := range h.several.All() {
		left = append(left, placed{at, v})
		if len(left) > 1 {
			return
		}
	}
	for _, sole := range left {
		h.several.Delete(sole.At)
		h.sole.Set(sole)
	}
}

// next returns the time of the first version after an instant.
func (h history) next(instant int64) (at int64, found bool) {
	if sole, hasOne := h.sole.Get(); hasOne {
		return sole.At.Time, sole.At.Time > instant
	}
	for later := range h.several.From(place{Time: instant + 1}) {
		return later.Time, true
	}
	return 0, false
}

// upTo yields the versions that began by an instant, latest first.
func (h history) upTo(instant int64) iter.Seq2[place, version] {
	sole, hasOne := h.sole.Get()
	if !hasOne {
		return h.several.BackwardRange(place{Time: eventtime.None}, place{Time: instant + 1})
	}
	return func(yield func(place, version) bool) {
		if sole.At.Time <= instant {
			yield(sole.At, sole.Version)
		}
	}
}
