// Package filter remembers hashes approximately: it may claim one that it never got, but forgets none.
//
// A [Filter] belongs to one goroutine.
package filter

const (
	firstWords = 1 << 8
	// growth is steep because each layer adds a memory access and its own false answers.
	growth = 8
	// hashesPerWord gives a full layer 16 bits a hash, and about one false answer in 200.
	hashesPerWord = 4
)

// Filter is a Bloom filter that grows by layers, with all bits of a hash in one word. Its zero value is empty.
type Filter struct {
	layers [][]uint64
	room   int
	added  int
	bytes  int64
}

func locate(layer []uint64, hash uint64) (word *uint64, bits uint64) {
	// The hashes of one task share their high bits, so they are stirred first.
	h := (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	bits = 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
	return &layer[(h>>32)*uint64(len(layer))>>32], bits
}

// MayHold is false only for a hash that was never added.
func (f *Filter) MayHold(hash uint64) bool {
	for _, layer := range f.layers {
		if word, bits := locate(layer, hash); *word&bits == bits {
			return true
		}
	}
	return false
}

// Warm pulls the words of these hashes into the CPU's cache. The result only keeps the loads alive.
func (f *Filter) Warm(hashes []uint64) (junk uint64) {
	for _, layer := range f.layers {
		for _, hash := range hashes {
			word, _ := locate(layer, hash)
			junk += *word
		}
	}
	return junk
}

// Add remembers hash, the first of that many expected ones. It fails if that would take the filter beyond maxBytes.
func (f *Filter) Add(hash uint64, expected int, maxBytes int64) bool {
	if f.MayHold(hash) {
		return true
	}
	if f.room == 0 {
		words := max(firstWords, min(int64(expected)/hashesPerWord, maxBytes/8/4))
		if len(f.layers) > 0 {
			last := int64(len(f.layers[len(f.layers)-1]))
			words = min(last*growth, (maxBytes-f.bytes)/8)
			if words < last {
				return false
			}
		}
		f.layers = append(f.layers, make([]uint64, words))
		f.room = int(words) * hashesPerWord
		f.bytes += words * 8
	}
	word, bits := locate(f.layers[len(f.layers)-1], hash)
	*word |= bits
	f.room--
	f.added++
	return true
}

// Empty reports whether nothing was added.
func (f *Filter) Empty() bool { return f.added == 0 }

// Bytes returns the filter's size in memory.
func (f *Filter) Bytes() int64 { return f.bytes }
