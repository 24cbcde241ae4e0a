package rig

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// wire carries one worker's connections to another. Once cut it swallows everything and closes
// nothing, as a network partition or a vanished node does.
type wire struct {
	listener net.Listener
	cut      atomic.Bool
	close    context.CancelFunc
}

func newWire(ctx context.Context, target string) (*wire, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &wire{listener: listener}
	ctx, w.close = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go w.carry(ctx, near, target)
		}
	}()
	return w, nil
}

func (w *wire) carry(ctx context.Context, near net.Conn, target string) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = near.Close() })
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(unlessCut{w, to}, from) // whatever ends one direction ends the connection
		if !w.cut.Load() {
			hangUp()
		}
	}
	go pump(far, near)
	go pump(near, far)
	<-ctx.Done()
}

type unlessCut struct {
	wire *wire
	to   io.Writer
}

func (u unlessCut) Write(p []byte) (int, error) {
	if u.wire.cut.Load() {
		return len(p), nil
	}
	return u.to.Write(p)
}
