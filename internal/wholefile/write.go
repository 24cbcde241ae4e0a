package wholefile

import (
	"fmt"
	"io"
	"sync"
)

// An Encoding writes a file in two steps. Records are first staged one after another behind a header, which costs
// no memory per open file and can be cut at any checkpoint. When the file ends, a [Packer] turns that into the
// real thing. So blocks and row groups have their full size, however often the job checkpoints.
//
// Staged bytes outlive the job that wrote them, so they are a stored format, and must describe themselves.
type Encoding[T any] struct {
	// Format is the name that users know, as in file.Format, and Packing that of a registered [Packer].
	Format, Packing string
	// Header returns what a staged file starts with. It gets a file.Compression, which is empty by default,
	// and its error refuses the job.
	Header func(compression string) ([]byte, error)
	// Append stages a record. It must refuse all that the Packer would, since by then the record is checkpointed.
	Append func(dst []byte, v T) ([]byte, error)
}

// A Packer writes the file that was staged. Each call of staged reads it anew from its header on.
// A Packer runs in the sink's task, or in the lead for a file that was open when the job failed.
type Packer func(dst io.Writer, staged func() io.Reader) error

var packers sync.Map

// Register names a Packer for ever, since checkpoints hold the name. Formats call it when they are initialised.
func Register(packing string, pack Packer) { packers.Store(packing, pack) }

// PackerOf finds a Packer, also for output that an earlier version of the job staged.
func PackerOf(packing string) (Packer, error) {
	if pack, found := packers.Load(packing); found {
		return pack.(Packer), nil
	}
	return nil, fmt.Errorf("the checkpoint holds output staged as %q, which this program cannot write; "+
		"resume the job once with the program that wrote it, and stop it with a savepoint", packing)
}
