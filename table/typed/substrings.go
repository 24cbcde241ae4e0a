package typed

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/table/row"
)

// cutRunes returns the first n characters of s, or as many as it has, and the rest.
func cutRunes(s string, n int) (first, rest string) {
	for at := range s {
		if n <= 0 {
			return s[:at], s[at:]
		}
		n--
	}
	return s, ""
}

// substring counts a negative start from the end, and takes 0 for 1.
func substring(v []row.Value) (row.Value, error) {
	s, start, length := v[0].Text(), intOr(v, 1, 0), intOr(v, 2, math.MaxInt32)
	if length < 0 {
		return row.Value{}, nil
	}
	skipped := start - 1
	if start < 0 {
		skipped = utf8.RuneCountInString(s) + start
	}
	if start < 0 && skipped < 0 {
		return row.OfString(""), nil
	}
	_, s = cutRunes(s, skipped)
	s, _ = cutRunes(s, length)
	return row.OfString(s), nil
}

func leftPart(v []row.Value) (row.Value, error) {
	first, _ := cutRunes(v[0].Text(), intOr(v, 1, 0))
	return row.OfString(first), nil
}

func rightPart(v []row.Value) (row.Value, error) {
	_, last := cutRunes(v[0].Text(), utf8.RuneCountInString(v[0].Text())-intOr(v, 1, 0))
	return row.OfString(last), nil
}

func overlay(v []row.Value) (row.Value, error) {
	s, placed, start := v[0].Text(), v[1].Text(), intOr(v, 2, 0)
	if start < 1 || start > utf8.RuneCountInString(s) {
		return v[0], nil
	}
	before, rest := cutRunes(s, start-1)
	length := intOr(v, 3, utf8.RuneCountInString(placed))
	if length <= 0 {
		rest = "" // As in Flink, and against the standard.
	}
	_, after := cutRunes(rest, length)
	return row.OfString(before + placed + after), nil
}

func locate(v []row.Value) (row.Value, error) {
	return position(v[1].Text(), v[0].Text(), intOr(v, 2, 1)), nil
}

func instr(v []row.Value) (row.Value, error) { return position(v[0].Text(), v[1].Text(), 1), nil }

// position is 0 if the part is not found.
func position(s, part string, from int) row.Value {
	if part == "" {
		return row.OfInt(1)
	}
	skipped, rest := cutRunes(s, from-1)
	at := strings.Index(rest, part)
	if at < 0 {
		return row.OfInt(0)
	}
	return positionOfByte(s, len(skipped)+at)
}

func positionOfByte(s string, at int) row.Value {
	return row.OfInt(int64(utf8.RuneCountInString(s[:at]) + 1))
}

func testingEnd(has func(s, end string) bool) function {
	run := func(v []row.Value) (row.Value, error) { return row.OfBool(has(v[0].Bytes(), v[1].Bytes())), nil }
	return function{{params: "ss", result: boolean, run: run}, {params: "xx", result: boolean, run: run}}
}

// splitIndex counts from 0. With an empty separator it splits at spaces.
func splitIndex(v []row.Value) (row.Value, error) {
	s, wanted := v[0].Text(), intOr(v, 2, 0)
	for part := range strings.SplitSeq(s, cmp.Or(v[1].Text(), " ")) {
		if wanted == 0 && s != "" {
			return row.OfString(part), nil
		}
		wanted--
	}
	return row.Value{}, nil
}

// maxParts bounds the pieces or matches that one call finds in text, each of which takes memory.
const maxParts = 1_000_000

var errTooManyParts = errors.New("the text has more than the limit of a million parts or matches")

func split(v []row.Value) (row.Value, error) {
	var parts []row.Value
	for part := range strings.SplitSeq(v[0].Text(), v[1].Text()) {
		if len(parts) == maxParts {
			return row.Value{}, errTooManyParts
		}
		if v[0].Text() != "" {
			parts = append(parts, row.OfString(part))
		}
	}
	return row.OfList(parts), nil
}
