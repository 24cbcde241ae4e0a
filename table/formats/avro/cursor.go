package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weirstream/weir/table/row"
)

const (
	// maxDepth leaves room for what a job puts around a record.
	maxDepth = row.MaxDepth - 8
	// maxEmptyItems is how many elements that take no bytes, such as nulls, a value may claim to have.
	maxEmptyItems = 1 << 20
	// shareBelow is the size up to which all texts of a message share one copy of it.
	shareBelow = 1024
)

var errCut = errors.New("the data ends in the middle of a value, so it is cut or was written with another schema")

// A cursor reads Avro's binary encoding. After its first error it reads only zeros.
type cursor struct {
	data []byte
	at   int
	err  error
	// copied is data as text, once something has needed it.
	copied       string
	depth, items int
	// parts has those of the nested values that are being read.
	parts   []row.Value
	builder row.Builder
}

func (c *cursor) reset(data []byte) {
	c.data, c.at, c.err = data, 0, nil
	c.copied, c.depth, c.items = "", 0, 0
}

func (c *cursor) fail(err error) row.Value {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
	return row.Value{}
}

func (c *cursor) long() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		b := int64(c.data[c.at])
		c.at++
		return b>>1 ^ -(b & 1)
	}
	n, size := binary.Varint(c.data[c.at:])
	if size <= 0 {
		c.fail(errCut)
		return 0
	}
	c.at += size
	return n
}

// take returns the next bytes, or none if there are not that many.
func (c *cursor) take(size int64) []byte {
	if size < 0 || size > int64(len(c.data)-c.at) {
		c.fail(errCut)
		return nil
	}
	c.at += int(size)
	return c.data[c.at-int(size) : c.at]
}

// keep returns the bytes that were just taken as text that lasts.
func (c *cursor) keep(taken []byte) string {
	if len(c.data) > shareBelow {
		return string(taken)
	}
	if c.copied == "" {
		c.copied = string(c.data)
	}
	return c.copied[c.at-len(taken) : c.at]
}

// choice reads which of a union's branches or an enum's symbols follows.
func (c *cursor) choice(count int) (at int, ok bool) {
	// Nearly always it is one byte, which has the choice in its upper seven bits.
	if c.at < len(c.data) && c.data[c.at]&0x81 == 0 && int(c.data[c.at]>>1) < count {
		c.at++
		return int(c.data[c.at-1] >> 1), true
	}
	n := c.long()
	if n < 0 || n >= int64(count) {
		c.fail(fmt.Errorf("the data has choice %d of %d, so it is damaged or was written with another schema", n, count))
	}
	return int(n), c.err == nil
}

// block returns how many elements follow in an array or map, which ends with none.
func (c *cursor) block() int {
	count := c.long()
	if count < 0 {
		count = -count
		c.long() // their size
	}
	if count < 0 || count > int64(len(c.data)+maxEmptyItems-c.items) {
		c.fail(errCut)
	}
	if c.err != nil {
		return 0
	}
	c.items += int(count)
	return int(count)
}

// enter counts a level of nesting, which leave takes back.
func (c *cursor) enter() bool {
	c.depth++
	if c.depth > maxDepth {
		c.fail(fmt.Errorf("the value is nested more than %d deep", maxDepth))
	}
	return c.err == nil
}

func (c *cursor) leave() { c.depth-- }

func (c *cursor) skip(n *node) {
	switch n.kind {
	case booleanKind:
		c.take(1)
	case intKind, longKind, enumKind:
		c.long()
	case floatKind:
		c.take(4)
	case doubleKind:
		c.take(8)
	case bytesKind, stringKind:
		c.take(c.long())
	case fixedKind:
		c.take(int64(n.size))
	case unionKind:
		if at, ok := c.choice(len(n.branches)); ok {
			c.skip(n.branches[at])
		}
	case arrayKind, mapKind, recordKind:
		if c.enter() {
			c.skipParts(n)
		}
		c.leave()
	}
}

func (c *cursor) skipParts(n *node) {
	if n.kind == recordKind {
		for i := range n.fields {
			c.skip(n.fields[i].node)
		}
		return
	}
	for count := c.block(); count > 0; count = c.block() {
		for ; count > 0 && c.err == nil; count-- {
			if n.kind == mapKind {
				c.take(c.long())
			}
			c.skip(n.element)
		}
	}
}
