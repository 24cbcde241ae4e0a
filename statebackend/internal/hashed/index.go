package hashed

const (
	shardCount = 256
	minCells   = 8
)

// cell holds the low half of a hash and a slot. Zero is an empty cell.
type cell uint64

func newCell(hash uint64, slot uint32) cell { return cell(hash<<32 | uint64(slot+1)) }
func (c cell) tag() uint32                  { return uint32(c >> 32) }
func (c cell) slot() uint32                 { return uint32(c) - 1 }

// shard is an open-addressing index with linear probing.
type shard struct {
	cells []cell
	count int
}

// index finds slots by hash. It uses the low half of a hash, since the high half picks the key group.
type index struct {
	shards *[shardCount]shard
}

func (x *index) shard(hash uint64) *shard { return &x.shards[uint8(hash>>24)] }

func (x *index) add(hash uint64, slot uint32) {
	if x.shards == nil {
		x.shards = new([shardCount]shard)
	}
	s := x.shard(hash)
	// Shards fill at one pace. Unequal limits, from 5/8 to 6/8, keep them from all growing within one batch.
	s.count++
	if s.count*2048 > len(s.cells)*(1280+int(uint8(hash>>24))) {
		s.resize(max(minCells, 2*len(s.cells)))
	}
	s.place(newCell(hash, slot))
}

func (s *shard) place(c cell) {
	mask := uint32(len(s.cells) - 1)
	i := c.tag() & mask
	for s.cells[i] != 0 {
		i = (i + 1) & mask
	}
	s.cells[i] = c
}

func (s *shard) resize(cells int) {
	old := s.cells
	s.cells = make([]cell, cells)
	for _, c := range old {
		if c != 0 {
			s.place(c)
		}
	}
}

func (x *index) remove(hash uint64, slot uint32) {
	s := x.shard(hash)
	mask := uint32(len(s.cells) - 1)
	hole := uint32(hash) & mask
	for want := newCell(hash, slot); s.cells[hole] != want; {
		hole = (hole + 1) & mask
	}
	// Later cells of the run move back, so that no probe stops short at the hole.
	for i := (hole + 1) & mask; s.cells[i] != 0; i = (i + 1) & mask {
		if (i-s.cells[i].tag())&mask >= (i-hole)&mask {
			s.cells[hole], hole = s.cells[i], i
		}
	}
	s.cells[hole] = 0
	s.count--
	if len(s.cells) > 32*minCells && s.count*16 < len(s.cells) {
		s.resize(len(s.cells) / 4)
	}
}
