package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// adminRetries is how long a request is repeated before its failure is the job's.
// Brokers take 9 seconds by default to notice that one of them has died.
const adminRetries = 20 * time.Second

// redials is how many more refused connections than there are brokers a lookup bears.
const redials = 5

// An admin lends out one client for single requests. The client lives while anybody holds it,
// so open readers and writers keep it connected for listings and commits.
type admin struct {
	connection

	mu      sync.Mutex
	shared  *kgo.Client
	holders int
}

func (a *admin) hold() (client *kgo.Client, release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.holders == 0 {
		a.shared, err = a.client(olderTransactions(), kgo.RetryTimeout(adminRetries), kgo.RequestRetries(6))
		if err != nil {
			return nil, nil, err
		}
	}
	a.holders++
	return a.shared, sync.OnceFunc(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.holders--
		if a.holders == 0 {
			a.shared.Close()
		}
	}), nil
}

// describe returns a topic's metadata, which is at most maxAge old.
func (c connection) describe(ctx context.Context, client *kgo.Client, name string, maxAge time.Duration) (kmsg.MetadataResponseTopic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	resp, err := client.RequestCachedMetadata(ctx, req, maxAge)
	// The client turns to another broker for each request, but gives up on one request after a few that are down.
	for tries := 0; tries < redials+len(c.brokers) && errors.Is(err, syscall.ECONNREFUSED); tries++ {
		resp, err = client.RequestCachedMetadata(ctx, req, maxAge)
	}
	if err == nil && len(resp.Topics) != 1 {
		err = kerr.UnknownTopicOrPartition
	}
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return kmsg.MetadataResponseTopic{}, fmt.Errorf("topic %s does not exist on %v; create it, or correct its name", name, c)
	case err != nil:
		return kmsg.MetadataResponseTopic{}, c.explain("look up topic "+name, err)
	}
	return resp.Topics[0], nil
}

// persist repeats a request for as long as its fault may pass by itself.
func persist(ctx context.Context, request func() error) error {
	deadline := time.Now().Add(adminRetries)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := request()
		if !mayPass(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// mayPass covers a broker that has died, until the others have taken over its work.
func mayPass(err error) bool {
	var shards *kadm.ShardErrors
	if errors.As(err, &shards) && len(shards.Errs) > 0 {
		err = shards.Errs[0].Err
	}
	unreachable := kgo.IsRetryableBrokerErr(err) || errors.As(err, new(*net.OpError))
	return unreachable || kerr.IsRetriable(err) || errors.Is(err, kerr.ConcurrentTransactions)
}
