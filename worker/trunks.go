package worker

import (
	"errors"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/internal/exchange"
)

// openTrunks dials the workers before this one, and the later ones dial it. So two workers share one connection.
func (a *attempt) openTrunks() {
	for id, trunk := range a.mesh.Trunks {
		if id.Worker < a.Index {
			a.goroutines.Go(func() { a.dialTrunk(id, trunk) })
		}
	}
}

func (a *attempt) dialTrunk(id exchange.TrunkID, trunk *exchange.Trunk) {
	stream, err := a.open(id.Worker, trunkMethod, greeting{Worker: a.Index, Lane: id.Lane, Shape: trunk.Shape})
	if err != nil {
		a.trunkBroke(id.Worker, err)
		return
	}
	a.goroutines.Go(func() { a.trunkBroke(id.Worker, trunk.Receive(stream)) })
	a.sendOn(trunk, id.Worker, stream)
}

// serveTrunk's error tells the other worker why the attempt ended.
func (a *attempt) serveTrunk(hello greeting, stream exchange.Stream) error {
	trunk := a.mesh.Trunks[exchange.TrunkID{Worker: hello.Worker, Lane: hello.Lane}]
	attached := trunk != nil && trunk.Shape == hello.Shape && trunk.Attach()
	if !attached {
		return errors.New("this worker expects other channels; do all workers run the same image?")
	}
	go func() { a.trunkBroke(hello.Worker, trunk.Receive(stream)) }()
	go a.sendOn(trunk, hello.Worker, stream)
	<-a.ctx.Done()
	return a.failure()
}

func (a *attempt) sendOn(trunk *exchange.Trunk, to int, stream exchange.Stream) {
	// When the stream breaks, it is the receiving half that learns why.
	if bad, ok := errors.AsType[*exchange.BadRecordsError](trunk.Send(a.ctx, stream)); ok {
		a.trunkBroke(to, bad)
	}
}

func (a *attempt) trunkBroke(with int, err error) {
	switch bad, ok := errors.AsType[*exchange.BadRecordsError](err); {
	case a.ctx.Err() != nil:
	case ok:
		a.fail(control.AsFailure(bad, control.ReasonStepFailed))
	default:
		a.fail(a.lost(with, err))
	}
}
