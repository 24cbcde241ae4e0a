package lead

import (
	"context"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
)

const (
	// forkPatience is the longest that a job's start waits to learn whether the job that it came from still runs.
	forkPatience = 3 * time.Second
	// forkGrace is how late that job's next checkpoint may be, and forkWatch how long it is looked for meanwhile.
	forkGrace = time.Second
	forkWatch = 15 * time.Minute
)

// A fork is a sink that writes where the job that this one came from does.
type fork struct {
	sink, destination string
	origin            *checkpoint.Folder
	// seen is the origin's latest checkpoint when this job started.
	seen *checkpoint.Manifest
}

func destinationsOf(g *graph.Graph) map[string]string {
	destinations := map[string]string{}
	for _, node := range g.Nodes {
		if node.Sink == nil || node.Sink.Destination == nil {
			continue
		}
		if destination := node.Sink.Destination(); destination != "" {
			destinations[node.Name] = destination
		}
	}
	return destinations
}

// warnOfFork warns if this job writes into the output of the job in the folder at url, while that still runs.
// A job shows that it runs only by its checkpoints. It is no fault if its folder is gone or out of reach.
func (l *Lead) warnOfFork(ctx context.Context, url string) {
	patient, cancel := context.WithTimeout(ctx, forkPatience)
	defer cancel()
	f := l.findFork(patient, url)
	if f == nil {
		return
	}
	if time.Until(f.seen.NextDue) > forkPatience-forkGrace {
		f.warn("had not been stopped at its last checkpoint, " + time.Since(f.seen.Time).Round(time.Second).String() + " ago")
		return
	}
	if !f.watch(patient, f.seen.NextDue.Add(forkGrace)) {
		l.helpers.Go(func() { f.watch(ctx, time.Now().Add(forkWatch)) })
	}
}

func (l *Lead) findFork(ctx context.Context, url string) *fork {
	if url == "" || url == l.Folder.URL() || len(l.destinations) == 0 {
		return nil
	}
	origin, err := checkpoint.OpenFolder(url, l.Storage)
	if err != nil {
		return nil
	}
	latest, err := origin.Latest(ctx)
	if err != nil || latest.Finished {
		return nil
	}
	for _, step := range latest.Steps {
		for sink, destination := range l.destinations {
			if step.Destination == destination {
				return &fork{sink: sink, destination: destination, origin: origin, seen: latest}
			}
		}
	}
	return nil
}

// watch looks for a newer checkpoint of the origin, ever less often, and reports whether it found one.
func (f *fork) watch(ctx context.Context, until time.Time) bool {
	for began := time.Now(); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(max(time.Since(began)/4, 100*time.Millisecond)):
		}
		if ids, err := f.origin.Retained(ctx); err == nil && len(ids) > 0 && ids[len(ids)-1] > f.seen.ID {
			f.warn("still runs")
			return true
		}
	}
	return false
}

func (f *fork) warn(evidence string) {
	warning.Once("SharedOutput", f.destination,
		"Sink %q writes to %s, as does job %s in %s, which this job was forked from and which %s. "+
			"While both run, results are written twice; stop one, or give this job another output.",
		f.sink, f.destination, f.seen.Job, f.origin.URL(), evidence)
}
