package rig

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// standBeforeNameNode does the mischief to HDFS's calls, which are not HTTP. What a client writes at once
// counts as a request, and stands as its path. Files' contents go to the DataNode unharmed.
func (p *StorageProxy) standBeforeNameNode(nameNode string) error {
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	p.close = cancel
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p.address = listener.Addr().String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relayCalls(ctx, client, nameNode)
		}
	}()
	return nil
}

// relayCalls ends, and breaks both connections, at the first error.
func (p *StorageProxy) relayCalls(ctx context.Context, client net.Conn, nameNode string) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", nameNode)
	if err != nil {
		return
	}
	defer server.Close()
	var loseReply atomic.Bool
	go func() {
		defer client.Close()
		_, _ = io.Copy(dropping{client, &loseReply}, server)
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		call := buffer[:n]
		switch p.fateOf(&http.Request{URL: &url.URL{Path: string(call)}}) {
		case ServerError, Throttle:
			return
		case Stall:
			time.Sleep(stallFor)
		case CutBody:
			_, _ = server.Write(call[:n/2])
			return
		case LoseReply:
			loseReply.Store(true)
		}
		if _, err := server.Write(call); err != nil {
			return
		}
	}
}

// dropping fails in place of writing once it is told to.
type dropping struct {
	to   io.Writer
	drop *atomic.Bool
}

func (d dropping) Write(p []byte) (int, error) {
	if d.drop.Load() {
		return 0, io.ErrClosedPipe
	}
	return d.to.Write(p)
}
