package typed

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/table/row"
)

// A timePattern is one of Java's, such as yyyy-MM-dd. Names are English, and weeks are those of the United States.
type timePattern struct {
	pieces []piece
	// old says that it is SimpleDateFormat's rather than DateTimeFormatter's. Flink uses both.
	old bool
}

// A piece is a run of one letter, literal text, or an optional section.
type piece struct {
	letter  byte
	count   int
	literal string
	// layout is Go's for a run that stands for a name or a zone, and number gives what any other run stands for.
	layout string
	number func(time.Time) int
	// optional has the pieces of a section in brackets, which text that is read may lack.
	optional []piece
}

func compilePattern(pattern string) (timePattern, error) {
	return timePattern{}.compile(pattern, "yuYQMLwDdEeaHkKhmsSXxZzV")
}

func compileOldPattern(pattern string) (timePattern, error) {
	return timePattern{old: true}.compile(pattern, "yuYMLwDdEaHkKhmsSXZz")
}

var quotedText = regexp.MustCompile(`^''|^'((?:[^']|'')*)'`)

func (p timePattern) compile(pattern, letters string) (timePattern, error) {
	if len(pattern) > maxPatternBytes {
		return p, fmt.Errorf("a pattern of time is longer than the limit of %d KiB", maxPatternBytes>>10)
	}
	// around has the pieces before each section that is open.
	var around [][]piece
	for rest := pattern; rest != ""; {
		first, next, length := rest[0], piece{literal: rest[:1]}, 1
		isReserved := first < utf8.RuneSelf && unicode.IsLetter(rune(first))
		switch {
		case first == '[' && !p.old:
			around, p.pieces, rest = append(around, p.pieces), nil, rest[1:]
			continue
		case first == ']' && !p.old && len(around) == 0:
			return p, fmt.Errorf("the pattern %q has a ] without a [", row.Excerpt(pattern))
		case first == ']' && !p.old:
			next = piece{optional: p.pieces}
			p.pieces, around = around[len(around)-1], around[:len(around)-1]
		case first == '\'':
			quoted := quotedText.FindStringSubmatch(rest)
			if quoted == nil {
				return p, fmt.Errorf("the pattern %q has a quote that is not closed", row.Excerpt(pattern))
			}
			next.literal, length = cmp.Or(strings.ReplaceAll(quoted[1], "''", "'"), "'"), len(quoted[0])
		case strings.IndexByte(letters, first) >= 0:
			length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			next = piece{letter: first, count: length, layout: layoutOf(first, length), number: p.numberOf(first, length)}
		case isReserved:
			return p, fmt.Errorf("the pattern %q has the letter %c, which Weir lacks; to have it as text, quote it",
				row.Excerpt(pattern), first)
		}
		p.pieces, rest = append(p.pieces, next), rest[length:]
	}
	if len(around) > 0 {
		return p, fmt.Errorf("the pattern %q has a [ that is not closed", row.Excerpt(pattern))
	}
	return p, nil
}

func (p timePattern) format(t time.Time) string {
	out := make([]byte, 0, 64)
	for i := range p.pieces {
		switch piece := &p.pieces[i]; {
		case piece.optional != nil:
			out = append(out, timePattern{pieces: piece.optional}.format(t)...)
		case piece.letter == 0:
			out = append(out, piece.literal...)
		case piece.letter == 'V':
			out = append(out, t.Location().String()...)
		case piece.layout != "":
			out = t.AppendFormat(out, piece.layout)
		case piece.letter == 'S' && !p.old:
			out = append(out, strconv.Itoa(1e9 + t.Nanosecond())[1:1+min(piece.count, 9)]...)
		default:
			out = appendPadded(out, piece.number(t), piece.count)
		}
	}
	return string(out)
}

func appendPadded(dst []byte, n, width int) []byte {
	var space [20]byte
	digits := strconv.AppendInt(space[:0], int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// layouts has Go's layout for each length of a run, and none where the run stands for a number.
var layouts = map[byte][]string{
	'M': {"", "", "Jan", "January"}, 'L': {"", "", "Jan", "January"},
	'E': {"Mon", "Mon", "Mon", "Monday"}, 'e': {"", "", "Mon", "Monday"}, 'a': {"PM"}, 'z': {"MST"}, 'Z': {"-0700"},
	'X': {"Z07", "Z0700", "Z07:00"}, 'x': {"-07", "-0700", "-07:00"}, 'V': {"MST"},
}

func layoutOf(letter byte, count int) string {
	if all := layouts[letter]; all != nil {
		return all[min(count, len(all))-1]
	}
	return ""
}

var fieldOfLetter = map[byte]string{
	'y': "YEAR", 'u': "YEAR", 'Y': "YEAR", 'Q': "QUARTER", 'M': "MONTH", 'L': "MONTH", 'D': "DOY", 'd': "DAY", 'e': "DOW",
	'H': "HOUR", 'k': "HOUR", 'K': "HOUR", 'h': "HOUR", 'm': "MINUTE", 's': "SECOND",
}

func (p timePattern) numberOf(letter byte, count int) func(time.Time) int {
	switch {
	case letter == 'w':
		return func(t time.Time) int { return (endOfWeek(t).YearDay() + 6) / 7 }
	case letter == 'Y':
		year := p.numberOf('y', count)
		return func(t time.Time) int { return year(endOfWeek(t)) }
	case letter == 'S':
		return func(t time.Time) int { return t.Nanosecond() / 1e6 }
	case letter == 'u' && p.old:
		return timeFields["ISODOW"]
	case letter == 'k':
		return func(t time.Time) int { return cmp.Or(t.Hour(), 24) }
	case letter == 'K':
		return func(t time.Time) int { return t.Hour() % 12 }
	case letter == 'h':
		return func(t time.Time) int { return cmp.Or(t.Hour()%12, 12) }
	case fieldOfLetter[letter] == "YEAR" && count == 2:
		return func(t time.Time) int { return t.Year() % 100 }
	}
	return timeFields[fieldOfLetter[letter]]
}

// endOfWeek returns the day by whose year a week goes.
func endOfWeek(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }
