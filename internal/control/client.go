package control

import (
	"context"
	"crypto/tls"

	"google.golang.org/grpc"

	"github.com/weirstream/weir/internal/rpc"
)

// Client calls one worker. It is safe for concurrent use. Calls wait for the connection until their context ends.
type Client struct {
	conn *grpc.ClientConn
}

// Dial makes no connection yet. The config holds the operator's certificate, and [JobIdentity] as its ServerName.
func Dial(address string, config *tls.Config) (*Client, error) {
	conn, err := rpc.Dial(address, config)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn}, nil
}

// Deploy returns once the worker has taken the deployment on, not once it runs.
func (c *Client) Deploy(ctx context.Context, d Deployment) error { return c.call(ctx, "Deploy", &d) }

// Prepare starts a preparation, whose outcome appears in the worker's status.
func (c *Client) Prepare(ctx context.Context, p Preparation) error { return c.call(ctx, "Prepare", &p) }

// Wish replaces the lead's wishes.
func (c *Client) Wish(ctx context.Context, w Wishes) error { return c.call(ctx, "Wish", &w) }

func (c *Client) call(ctx context.Context, method string, request any) error {
	return c.conn.Invoke(ctx, "/"+serviceName+"/"+method, request, &struct{}{}, grpc.WaitForReady(true))
}

// Watch reports each status until ctx ends or the connection breaks, and returns why.
// A worker that hangs shows only by its missing heartbeats.
func (c *Client) Watch(ctx context.Context, report func(Status)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/"+serviceName+"/Watch", grpc.WaitForReady(true))
	if err != nil {
		return err
	}
	for {
		var status Status
		if err := stream.RecvMsg(&status); err != nil {
			return err
		}
		report(status)
	}
}

// Close ends the connection and every call on it.
func (c *Client) Close() error { return c.conn.Close() }
