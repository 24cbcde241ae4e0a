// Package rpc sets up gRPC the one way that Weir uses it: plain Go messages, and
// heartbeats that find a vanished peer in seconds.
package rpc

import (
	"crypto/tls"
	"encoding/json"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/keepalive"
)

// maxMessageBytes leaves room for a manifest, or for a batch of very large records.
const maxMessageBytes = 1 << 30

// windowBytes is fixed, since gRPC would otherwise size it with a ping and its answer for nearly every small message.
// It sets no memory aside: what workers send each other is bounded by their channels.
const windowBytes = 8 << 20

// Bytes is a message that travels as it is. Every other message travels as JSON.
type Bytes []byte

type messageCodec struct{}

func (messageCodec) Name() string { return "weir" }

func (messageCodec) Marshal(message any) ([]byte, error) {
	if raw, ok := message.(*Bytes); ok {
		return *raw, nil
	}
	return json.Marshal(message)
}

func (messageCodec) Unmarshal(data []byte, message any) error {
	if raw, ok := message.(*Bytes); ok {
		*raw = data
		return nil
	}
	return json.Unmarshal(data, message)
}

func init() { encoding.RegisterCodec(messageCodec{}) }

// Dial returns a connection that is made on first use, and again whenever it breaks.
func Dial(address string, config *tls.Config) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{
			// A pod is dialled just before it listens, and a rescale must not wait out a long backoff.
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: 5 * time.Second,
		}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(windowBytes),
		// One operator holds a connection to every worker, so idle ones must be cheap.
		grpc.WithReadBufferSize(0),
		grpc.WithDefaultCallOptions(grpc.CallContentSubtype(messageCodec{}.Name()), grpc.MaxCallRecvMsgSize(maxMessageBytes)),
	)
}

// NewServer returns a server for clients made by [Dial].
func NewServer(config *tls.Config) *grpc.Server {
	return grpc.NewServer(
		grpc.Creds(credentials.NewTLS(config)),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
}
