package checkpoint

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

// The layout of a folder. docs/formats.md describes it.
const (
	headName       = "head.json"
	chainPrefix    = "head/"
	manifestPrefix = "checkpoints/"
	dataPrefix     = "data/"
	savepointName  = "savepoint.json"
	// unfinishedName marks a savepoint that is being written or deleted.
	unfinishedName = "savepoint.unfinished"
)

// nonce keeps names apart even where numbers repeat, as they do in a folder that was emptied.
func nonce() string { return strings.ToLower(rand.Text()[:10]) }

func manifestName(attempt, id uint64) string {
	return fmt.Sprintf("%s%d/%d-%s.json", manifestPrefix, attempt, id, nonce())
}

func uploadName(attempt uint64, worker int, serial uint64, suffix string) string {
	return fmt.Sprintf("%s%d/w%d-%d-%s%s", dataPrefix, attempt, worker, serial, nonce(), suffix)
}

func inheritedName(attempt uint64, suffix string) string {
	return fmt.Sprintf("%s%d/inherited-%s%s", dataPrefix, attempt, nonce()+nonce(), suffix)
}

type objectKind int

const (
	// foreignObject is none of ours, and is never deleted.
	foreignObject objectKind = iota
	manifestObject
	uploadedObject
	inheritedObject
	// partialObject is a write to a file system that has not finished.
	partialObject
)

// origin is what an object's name says of it.
type origin struct {
	kind    objectKind
	attempt uint64
	worker  int
	// serial is a manifest's checkpoint ID, or an upload's number within its worker.
	serial uint64
}

var namePattern = regexp.MustCompile(`^(?:checkpoints|data)/(\d{1,19})/(?:(\d{1,19})-\w+\.json$|w(\d{1,9})-(\d{1,19})-|(inherited-)|\.unfinished-)`)

func originOf(name string) origin {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return origin{}
	}
	number := func(group int) uint64 {
		n, _ := strconv.ParseUint(match[group], 10, 64) // the pattern admits only numbers that fit
		return n
	}
	switch attempt := number(1); {
	case match[2] != "":
		return origin{kind: manifestObject, attempt: attempt, serial: number(2)}
	case match[3] != "":
		return origin{kind: uploadedObject, attempt: attempt, worker: int(number(3)), serial: number(4)}
	case match[5] != "":
		return origin{kind: inheritedObject, attempt: attempt}
	default:
		return origin{kind: partialObject, attempt: attempt}
	}
}

func isStateFile(name string) bool {
	kind := originOf(name).kind
	return objstore.ValidName(name) && (kind == uploadedObject || kind == inheritedObject)
}
