package file

import "sync/atomic"

// maxBuffered is how much the writers of one process hold in memory together,
// until there are so many that each is down to minBuffered.
const maxBuffered, minBuffered = 16 << 20, 256 << 10

var openWriters atomic.Int64

// bufferShare is how much one writer may hold, over all its partitions.
func bufferShare() int {
	return max(minBuffered, maxBuffered/int(max(1, openWriters.Load())))
}
