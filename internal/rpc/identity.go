package rpc

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// Require refuses a call unless the caller's verified certificate holds this DNS name.
func Require(ctx context.Context, identity string) error {
	if caller, ok := peer.FromContext(ctx); ok {
		if info, ok := caller.AuthInfo.(credentials.TLSInfo); ok && len(info.State.VerifiedChains) > 0 {
			if slices.Contains(info.State.VerifiedChains[0][0].DNSNames, identity) {
				return nil
			}
		}
	}
	return status.Errorf(codes.PermissionDenied, "only %s may make this call", identity)
}
