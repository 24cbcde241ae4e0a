// Package fleet keeps a connection to every worker, so that a reconcile never waits for one.
//
// A [Crew] holds the latest word from each pod of a job, and the latest word for it. Its methods only
// read or replace those; goroutines of each pod's own do the talking, so a hung worker delays no other.
// Everything here is safe for concurrent use.
package fleet

import (
	"context"
	"crypto/tls"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// Endpoint is where a pod's worker listens. A pod of the same name but another UID is another worker.
type Endpoint struct {
	UID     string
	Address string
}

// Report is what is known of one worker.
type Report struct {
	// Status is the last that the worker sent, or nil. It must not be changed.
	Status *control.Status
	// Live means that Status is current, and Silent that heartbeats have been missing for too long.
	Live, Silent bool
	// Overdue is Silent without the extra time that a worker gets for its first heartbeat.
	Overdue bool
	// Deploying means that a deployment is on its way. DeployError says why the last did not arrive.
	Deploying   bool
	DeployError string
}

// Pace says when the lead is asked for checkpoints.
type Pace struct {
	// First is the time from the start of an attempt to its first checkpoint, and Interval that between the rest.
	First, Interval time.Duration
}

// Crew is the workers of one job.
type Crew struct {
	config *tls.Config
	wake   func()

	mu     sync.Mutex
	links  map[string]*link
	closed bool
}

// NewCrew returns a crew that calls wake, which must not block, whenever a report changes in substance.
func NewCrew(config *tls.Config, wake func()) *Crew {
	return &Crew{config: config, wake: wake, links: map[string]*link{}}
}

// Follow connects to these pods, by name, and drops all others.
func (c *Crew) Follow(pods map[string]Endpoint) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, link := range c.links {
		if pods[name] != link.endpoint {
			link.stop()
			delete(c.links, name)
		}
	}
	for name, endpoint := range pods {
		if c.links[name] != nil || c.closed {
			continue
		}
		client, err := control.Dial(endpoint.Address, c.config)
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancel(context.Background())
		link := &link{endpoint: endpoint, client: client, stop: stop, wake: c.wake, nudge: make(chan struct{}, 1)}
		c.links[name] = link
		go link.watch(ctx)
		go link.send(ctx)
		go link.countSilence(ctx)
	}
	return nil
}

// Close drops every connection for good. It does not disturb the workers.
func (c *Crew) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, link := range c.links {
		link.stop()
	}
	c.links, c.closed = nil, true
}

// Report returns what is known of a pod's worker.
func (c *Crew) Report(pod string) (report Report) {
	c.with(pod, func(l *link) { report = l.report() })
	return report
}

// Deploy sends each pod its part of a deployment, all at once. It fills in Peers and Index.
func (c *Crew) Deploy(pods []string, deployment control.Deployment) {
	deployment.Peers = make([]string, len(pods))
	for i, pod := range pods {
		c.with(pod, func(l *link) { deployment.Peers[i] = l.endpoint.Address })
	}
	for i, pod := range pods {
		own := deployment
		own.Index = i
		c.tell(pod, func(l *link) { l.deployment, l.awaited, l.deployError = &own, own.Sequence, "" })
	}
}

// Prepare has each pod prepare for its part. It fills in Workers and Index.
func (c *Crew) Prepare(pods []string, preparation control.Preparation) {
	preparation.Workers = len(pods)
	for i, pod := range pods {
		own := preparation
		own.Index = i
		c.tell(pod, func(l *link) {
			if l.preparedID != own.ID {
				l.preparation, l.preparedID = &own, own.ID
			}
		})
	}
}

// Wish replaces the lead's wishes. Their Checkpoint is set from then on by the pace.
func (c *Crew) Wish(lead string, wishes control.Wishes, pace Pace) {
	c.tell(lead, func(l *link) { l.wishes, l.pace = wishes, pace })
}

func (c *Crew) with(pod string, use func(*link)) {
	c.mu.Lock()
	link := c.links[pod]
	c.mu.Unlock()
	if link != nil {
		link.mu.Lock()
		defer link.mu.Unlock()
		use(link)
	}
}

func (c *Crew) tell(pod string, change func(*link)) {
	c.with(pod, func(l *link) {
		change(l)
		l.nudgeSender()
	})
}
