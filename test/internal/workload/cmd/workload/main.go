// Command workload is the worker process of fault tests and benchmarks.
package main

import (
	"context"

	"github.com/weirstream/weir/test/internal/workload"
	"github.com/weirstream/weir/worker/launch"
)

func main() {
	ctx, stop := launch.UntilSignal(context.Background())
	err := launch.Serve(ctx, workload.Build)
	stop()
	launch.Exit("workload", err)
}
