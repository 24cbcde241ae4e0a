package eviction

// Ghosts keeps traces of a sample of the evicted entries. Its zero value takes no memory.
type Ghosts struct{ traces []trace }

type trace struct{ tag, evictions uint32 }

const oneIn, traceCount = 64, 8192

// Add notes an evicted entry. evictions counts all of them so far.
func (g *Ghosts) Add(hash uint64, evictions int64) {
	if hash%oneIn != 0 {
		return
	}
	if g.traces == nil {
		g.traces = make([]trace, traceCount)
	}
	g.traces[hash/oneIn%traceCount] = trace{uint32(hash >> 32), uint32(evictions)}
}

// Recent reports whether an entry is in the sample, and at most that many others were evicted after it.
func (g *Ghosts) Recent(hash uint64, evictions int64, most int) bool {
	if g.traces == nil || hash%oneIn != 0 {
		return false
	}
	t := g.traces[hash/oneIn%traceCount]
	return t.tag == uint32(hash>>32) && int(uint32(evictions)-t.evictions) <= most
}
