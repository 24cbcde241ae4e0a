// Package eviction decides which entries leave the hot tier, and notices those that should have stayed.
//
// A [Clock] has two segments. A new entry is on probation for one lap of the hand, and is protected
// if it was used again by then. A scan therefore pushes out only its own entries.
//
// Everything here belongs to one goroutine.
package eviction

// The flags of an entry that a [Clock] goes by. The other bits are its user's.
const (
	// Referenced is set by the user, at each use.
	Referenced uint8 = 1 << 5
	protected  uint8 = 1 << 6
)

// agingLaps is how often protected entries must prove their use while their segment has room.
const agingLaps = 8

// Clock is a hand that goes round over chunks of entries. Its zero value is ready.
type Clock struct{ hand, laps, protected int }

// Advance moves the hand, and returns the chunk that it has reached.
func (c *Clock) Advance(chunks int) int {
	c.hand++
	if c.hand >= chunks {
		c.hand = 0
		c.laps++
	}
	return c.hand
}

// Aging reports whether this is a lap in which no entry is spared for its past alone.
func (c *Clock) Aging() bool { return c.laps%agingLaps == 0 }

// Reprieve reports whether an entry under the hand stays, and moves it between the segments.
func (c *Clock) Reprieve(flags *uint8, entries int) bool {
	switch used := *flags&Referenced != 0; {
	case *flags&protected == 0:
		if !used {
			return false
		}
		*flags ^= protected | Referenced
		c.protected++
	case 4*c.protected < 3*entries && !c.Aging():
	case used:
		*flags &^= Referenced
	default:
		*flags &^= protected
		c.protected--
	}
	return true
}

// Forget must be told of each entry that is removed.
func (c *Clock) Forget(flags uint8) {
	if flags&protected != 0 {
		c.protected--
	}
}
