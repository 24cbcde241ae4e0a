package typed

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/table/timefmt"
)

// A reading collects the fields of a time from text.
type reading struct {
	rest                                               string
	year, month, day, hour, minute, second, nanosecond int
	afternoon, ofYear                                  bool
	zone                                               *time.Location
}

// parse reads a time, which is in the zone unless the text names its own.
// An old pattern ignores what follows it, and carries fields over, so that 32 January is in February.
func (p timePattern) parse(s string, zone *time.Location) (time.Time, bool) {
	r := reading{rest: s, year: 1970, month: 1, day: 1, zone: zone}
	if !r.read(p.pieces, p.old) {
		return time.Time{}, false
	}
	if r.afternoon && r.hour < 12 {
		r.hour += 12
	}
	if !p.old {
		isDate := r.month >= 1 && r.month <= 12 && r.day >= 1
		isTime := r.hour <= 24 && r.minute < 60 && r.second < 60
		inRange := isDate && isTime
		isPastMonth := r.day > 31 && !r.ofYear
		if r.rest != "" || !inRange || isPastMonth {
			return time.Time{}, false
		}
		if !r.ofYear {
			r.day = min(r.day, time.Date(r.year, time.Month(r.month+1), 0, 0, 0, 0, 0, time.UTC).Day())
		}
	}
	clock := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanosecond, time.UTC)
	return timefmt.InZone(clock, r.zone).In(r.zone), true
}

func (r *reading) read(pieces []piece, old bool) bool {
	for i, piece := range pieces {
		ok := true
		switch {
		case piece.optional != nil:
			trial := *r
			if trial.read(piece.optional, old) {
				*r = trial
			}
		case piece.letter == 0:
			r.rest, ok = strings.CutPrefix(r.rest, piece.literal)
		case piece.layout != "":
			ok = r.name(piece)
		default:
			abuts := i+1 < len(pieces) && pieces[i+1].letter != 0 && pieces[i+1].layout == ""
			ok = r.number(piece, abuts, old)
		}
		if !ok {
			return false
		}
	}
	return true
}

// take passes over a name or its first three letters, in any case.
func (r *reading) take(name string) bool {
	for _, spelling := range []string{name, name[:min(len(name), 3)]} {
		if len(r.rest) >= len(spelling) && strings.EqualFold(r.rest[:len(spelling)], spelling) {
			r.rest = r.rest[len(spelling):]
			return true
		}
	}
	return false
}

func (r *reading) name(p piece) (ok bool) {
	switch p.letter {
	case 'a':
		r.afternoon = r.take("PM")
		return r.afternoon || r.take("AM")
	case 'M', 'L':
		for month := time.January; month <= time.December && !ok; month++ {
			r.month, ok = int(month), r.take(month.String())
		}
	case 'E', 'e':
		for weekday := time.Sunday; weekday <= time.Saturday && !ok; weekday++ {
			ok = r.take(weekday.String())
		}
	default:
		r.zone, r.rest, ok = cutOffset(r.rest)
		if !ok {
			name, _, _ := strings.Cut(r.rest, " ")
			zone, err := JavaZone(name)
			r.zone, r.rest, ok = zone, r.rest[len(name):], err == nil && name != ""
		}
	}
	return ok
}

// number reads as many digits as the piece has letters if another number abuts it, and otherwise all.
func (r *reading) number(p piece, abuts, old bool) bool {
	const mostDigits = 9
	if old {
		r.rest = strings.TrimLeft(r.rest, " \t")
	}
	length := min(len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789")), mostDigits)
	isFixed := !old && (p.count > 1 || p.letter == 'S')
	if abuts || isFixed {
		length = min(length, p.count)
	}
	n, err := strconv.Atoi(r.rest[:length])
	if err != nil || isFixed && length < p.count {
		return false
	}
	r.rest = r.rest[length:]
	switch letter := p.letter; {
	case letter == 'u' && old:
	case fieldOfLetter[letter] == "YEAR":
		r.year = fullYear(n, p.count <= 2 && length == 2, old)
	case letter == 'M' || letter == 'L':
		r.month = n
	case letter == 'd' || letter == 'D':
		r.day, r.ofYear = n, letter == 'D'
	case letter == 'h' && n == 12, letter == 'k' && n == 24:
		r.hour = 0
	case fieldOfLetter[letter] == "HOUR":
		r.hour = n
	case letter == 'm':
		r.minute = n
	case letter == 's':
		r.second = n
	case letter == 'S' && old:
		r.nanosecond = n * 1e6
	case letter == 'S':
		r.nanosecond = n * int(math.Pow10(mostDigits-length))
	}
	return true
}

// oldPivot is the first short year that an old pattern puts in the 1900s. Java moves it with the date.
const oldPivot = 50

func fullYear(n int, isShort, old bool) int {
	switch {
	case !isShort:
		return n
	case old && n >= oldPivot:
		return 1900 + n
	}
	return 2000 + n
}
