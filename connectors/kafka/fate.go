package kafka

import (
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Brokers keep only an id's latest transaction. When they refuse a token for its epoch, the fate of its
// transaction must be told from how far the epoch has moved, and these keep the two fates apart.
const (
	// abortStep is the most by which an expiry or an abort moves the epoch. Kafka 4.0.0 takes two, and others one.
	abortStep = 2
	// reuseStep is by how much a writer moves the epoch before it uses an id again. Format 1's writers took two.
	reuseStep = abortStep + 1
	// abortTimeout is the timeout that [committer.Abort] leaves on an id, which marks a step as its own.
	abortTimeout = time.Second
)

// wasReused tells a later transaction under the same id, which starts only once this one is
// committed, from an abort. In doubt it says no, which is loud.
func wasReused(t token, now kadm.DescribedTransaction) bool {
	moved := int(now.ProducerEpoch) - int(t.Epoch)
	if now.ProducerID != t.ProducerID {
		moved += math.MaxInt16 // the epochs ran out, and began again under a new producer id
	}
	switch now.State {
	case "Ongoing", "PrepareCommit", "CompleteCommit":
		return moved > 0
	case "Empty":
		if int64(now.TimeoutMillis) == abortTimeout.Milliseconds() {
			moved--
		}
	}
	return moved > abortStep
}
