package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	peerService = "weir.Peer"
	joinMethod  = "Join"
	trunkMethod = "Trunk"
)

// greeting is the first message on every stream between two workers.
type greeting struct {
	Sequence uint64 `json:"sequence"`
	Worker   int    `json:"worker"`
	// Lane and Shape are a trunk's.
	Lane  int    `json:"lane,omitempty"`
	Shape uint64 `json:"shape,omitempty"`
}

// Serve answers the operator and the job's other workers until ctx ends.
func (w *Worker) Serve(ctx context.Context, listener net.Listener) error {
	server := rpc.NewServer(w.options.TLS)
	control.Register(server, w)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: peerService, Streams: []grpc.StreamDesc{
		w.peerStream(joinMethod, func(a *attempt, hello greeting, stream exchange.Stream) error {
			return a.serveFollower(hello.Worker, stream)
		}),
		w.peerStream(trunkMethod, (*attempt).serveTrunk),
	}}, nil)
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// peerStream serves a method to workers of this job alone: they hold the certificate that this one does.
func (w *Worker) peerStream(method string, serve func(*attempt, greeting, exchange.Stream) error) grpc.StreamDesc {
	return grpc.StreamDesc{
		StreamName: method, ClientStreams: true, ServerStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error {
			if err := rpc.Require(stream.Context(), w.options.TLS.ServerName); err != nil {
				return err
			}
			var hello greeting
			if err := stream.RecvMsg(&hello); err != nil {
				return err
			}
			a, err := w.await(stream.Context(), hello.Sequence)
			if err != nil {
				return err
			}
			return serve(a, hello, stream)
		},
	}
}

// await returns the attempt of a deployment, which a peer may have got a moment before this worker.
func (w *Worker) await(ctx context.Context, sequence uint64) (*attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, peer.JoinWithin)
	defer cancel()
	for {
		changed := w.nextChange()
		switch a := w.current(); {
		case a == nil || a.Sequence < sequence:
		case a.Sequence > sequence:
			return nil, fmt.Errorf("deployment %d has taken over", a.Sequence)
		default:
			select {
			case <-a.wired:
				return a, nil
			case <-a.ctx.Done():
				return nil, a.failure()
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("it has not got deployment %d", sequence)
		}
	}
}

// open starts a stream to another worker of the attempt, which lasts until the attempt ends.
func (a *attempt) open(index int, method string, hello greeting) (exchange.Stream, error) {
	ctx, cancel := context.WithCancel(a.ctx)
	unreachable := time.AfterFunc(peer.JoinWithin, cancel)
	stream, err := a.worker.peers.stream(ctx, a.Peers[index], method)
	inTime := unreachable.Stop()
	if !inTime {
		return nil, fmt.Errorf("it could not be reached within %v", peer.JoinWithin)
	}
	if err != nil {
		return nil, err
	}
	hello.Sequence = a.Sequence
	return stream, stream.SendMsg(&hello)
}

// causeOf strips gRPC's wrapping from why a stream ended.
func causeOf(err error) string {
	if errors.Is(err, io.EOF) {
		return "it closed the connection"
	}
	return status.Convert(err).Message()
}
