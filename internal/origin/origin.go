// Package origin says where a record was read, at no cost until somebody asks.
//
// A Place never changes once made, so origins are safe for concurrent use.
package origin

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"sync"
)

// A Place is what the records of one split have in common.
type Place struct {
	// label precedes a record's number, as in "edits.jsonl line".
	label string
	// start is the byte from which lines are numbered, and before counts the lines ahead of it.
	start  int64
	before func() (int64, error)
	// piece is empty for a partition, whose label serves.
	piece string
}

// File returns the place of lines that are numbered from the start of a file.
func File(name string) *Place { return &Place{label: name + " line"} }

// FileFrom returns the place of lines that are numbered from the byte start.
// It calls linesBefore at most once, and only when an origin is printed.
func FileFrom(name string, start int64, linesBefore func() (int64, error)) *Place {
	return &Place{label: name + " line", start: start, before: sync.OnceValues(linesBefore)}
}

// Elements returns the place of the elements of a file that is one JSON array.
func Elements(name string) *Place { return &Place{label: name + " element"} }

// Rows returns the place of the rows of a file that is not text.
func Rows(name string) *Place { return &Place{label: name + " row"} }

// Partition returns the place of a Kafka partition's offsets.
func Partition(topic string, partition int32) *Place {
	return &Place{label: fmt.Sprintf("topic %s partition %d offset", topic, partition)}
}

// InPiece returns the place as that of a file's piece. The round counts earlier files of the same name.
func (p Place) InPiece(name string, round int, start int64) *Place {
	p.piece = fmt.Sprintf("%s\x00%08x%012x", name, round, start)
	return &p
}

// At returns the origin of the record with that line number or offset.
func (p *Place) At(n int64) Origin { return Origin{p, n} }

// An Origin is a line of a file or an offset of a partition.
type Origin struct {
	place *Place
	n     int64
}

// String names the origin for people.
func (o Origin) String() string {
	p := o.place
	if p == nil {
		return ""
	}
	if p.start == 0 {
		return p.label + " " + strconv.FormatInt(o.n, 10)
	}
	if p.before != nil {
		if before, err := p.before(); err == nil {
			return p.label + " " + strconv.FormatInt(before+o.n, 10)
		}
	}
	return fmt.Sprintf("%s %d counted from byte %d", p.label, o.n, p.start)
}

// Position returns the partition or the piece of a file, and the record's number in it.
func (o Origin) Position() (part string, n int64) {
	if o.place == nil {
		return "", 0
	}
	return cmp.Or(o.place.piece, o.place.label), o.n
}

// AppendBinary appends nothing for the zero Origin. It does no I/O.
func (o Origin) AppendBinary(dst []byte) ([]byte, error) {
	if o.place == nil {
		return dst, nil
	}
	dst = binary.AppendVarint(dst, o.n)
	dst = binary.AppendVarint(dst, o.place.start)
	return append(dst, o.place.label...), nil
}

// UnmarshalBinary reverses AppendBinary.
func (o *Origin) UnmarshalBinary(data []byte) error {
	if len(data) == 0 {
		*o = Origin{}
		return nil
	}
	var numbers [2]int64
	for i := range numbers {
		n, size := binary.Varint(data)
		if size <= 0 {
			return errors.New("a record's origin is cut short")
		}
		numbers[i], data = n, data[size:]
	}
	*o = Origin{&Place{label: string(data), start: numbers[1]}, numbers[0]}
	return nil
}
