package control

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
)

const serviceName = "weir.Control"

// Service is a worker as the operator sees it. No call but Watch waits for any work.
type Service interface {
	Deploy(Deployment) error
	Prepare(Preparation) error
	Wish(Wishes) error
	// Watch reports until ctx ends or report fails.
	Watch(ctx context.Context, report func(Status) error) error
}

// Register serves a worker to the holder of the operator's certificate, and to no one else.
func Register(server grpc.ServiceRegistrar, service Service) {
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: serviceName,
		Methods: []grpc.MethodDesc{
			method("Deploy", service.Deploy),
			method("Prepare", service.Prepare),
			method("Wish", service.Wish),
		},
		Streams: []grpc.StreamDesc{{
			StreamName:    "Watch",
			ServerStreams: true,
			Handler: func(_ any, stream grpc.ServerStream) error {
				if err := rpc.Require(stream.Context(), OperatorIdentity); err != nil {
					return err
				}
				return service.Watch(stream.Context(), func(s Status) error { return stream.SendMsg(&s) })
			},
		}},
	}, nil)
}

func method[Request any](name string, serve func(Request) error) grpc.MethodDesc {
	return grpc.MethodDesc{
		MethodName: name,
		Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			if err := rpc.Require(ctx, OperatorIdentity); err != nil {
				return nil, err
			}
			var request Request
			if err := decode(&request); err != nil {
				return nil, err
			}
			if err := serve(request); err != nil {
				return nil, status.Error(codes.FailedPrecondition, err.Error())
			}
			return &struct{}{}, nil
		},
	}
}
