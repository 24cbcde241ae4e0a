package worker

import (
	"context"
	"crypto/tls"
	"slices"
	"sync"

	"google.golang.org/grpc"

	"github.com/weirstream/weir/internal/rpc"
)

// connections keeps one connection per peer across attempts, which spares a rescale the handshakes.
type connections struct {
	tls *tls.Config

	mu   sync.Mutex
	open map[string]*grpc.ClientConn
}

// stream opens a two-way stream of the peer service, waiting for the peer until ctx ends.
func (c *connections) stream(ctx context.Context, address, method string) (grpc.ClientStream, error) {
	conn, err := c.to(address)
	if err != nil {
		return nil, err
	}
	return conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/"+peerService+"/"+method, grpc.WaitForReady(true))
}

func (c *connections) to(address string) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.open[address]; conn != nil {
		return conn, nil
	}
	conn, err := rpc.Dial(address, c.tls)
	if err != nil {
		return nil, err
	}
	if c.open == nil {
		c.open = map[string]*grpc.ClientConn{}
	}
	c.open[address] = conn
	return conn, nil
}

func (c *connections) keepOnly(addresses []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for address, conn := range c.open {
		if slices.Contains(addresses, address) {
			conn.ResetConnectBackoff()
		} else {
			_ = conn.Close() // it fails only when closed twice
			delete(c.open, address)
		}
	}
}

// drop forgets a connection to a peer that went silent: it may look alive for a long time yet.
func (c *connections) drop(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.open[address]; conn != nil {
		_ = conn.Close() // it fails only when closed twice
		delete(c.open, address)
	}
}
