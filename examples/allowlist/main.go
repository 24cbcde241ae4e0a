// Command allowlist reports requests from devices that are not on a large list.
// Each worker holds the list once, however many tasks it runs.
package main

import (
	"fmt"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// A Grant puts a device on the list, or takes it off.
type Grant struct {
	Device  string
	Revoked bool
}

// A Request is what a device asks for.
type Request struct {
	Device string `json:"device"`
	Path   string `json:"path"`
}

const devices = 200_000

func main() { stream.Main(define) }

func define(job *stream.Job) {
	// Preload keeps requests waiting until the list is whole.
	grants := stream.Read(job, "grants", generator.Source(sampleGrant, generator.Count(devices)), stream.Preload())
	requests := stream.Read(job, "requests", generator.Source(sampleRequest, generator.Count(1010)))
	refused := stream.ProcessBroadcast(requests, grants, "check", func(s *stream.Setup) (stream.Func[Request, Request], func(Grant) error) {
		allowed := stream.BroadcastMap[string, bool](s, "allowed")
		onRequest := func(ctx *stream.Context[Request], r Request) error {
			if _, ok := allowed.Get(r.Device); !ok {
				ctx.Emit(r)
			}
			return nil
		}
		onGrant := func(g Grant) error {
			if g.Revoked {
				allowed.Delete(g.Device)
			} else {
				allowed.Set(g.Device, true)
			}
			return nil
		}
		return onRequest, onGrant
	})
	stream.Write(refused, "refused", stdout.Sink[Request]())
}

func sampleGrant(i int64) Grant { return Grant{Device: fmt.Sprintf("device-%d", i)} }

// sampleRequest comes from a listed device for the first thousand.
func sampleRequest(i int64) Request {
	return Request{Device: sampleGrant(i * devices / 1000).Device, Path: "/firmware"}
}
