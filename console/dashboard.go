package console

import (
	"context"
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/dashboard"
	"github.com/weirstream/weir/pipeline"
)

// ServeDashboard says where the dashboard is, and serves it until ctx ends.
func (c *Cluster) ServeDashboard(ctx context.Context, out io.Writer, port int) error {
	if _, err := c.jobs(ctx); err != nil { // the terminal is a better place for this than a page
		return err
	}
	server, err := dashboard.Start(ctx, &feed{cluster: c, watched: map[types.UID]*watched{}}, port)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out, "The dashboard is at", server.URL)
	<-ctx.Done()
	return server.Close()
}

// feed is the dashboard's source. It asks the cluster only when a page asks it.
type feed struct {
	cluster *Cluster
	mu      sync.Mutex
	watched map[types.UID]*watched
}

type watched struct {
	history dashboard.History
	asked   time.Time
	// script is that of the job's generation.
	script     dashboard.Script
	generation int64
}

const forgetAfter = time.Hour

func (f *feed) watch(job *v1alpha1.StreamJob) (*dashboard.History, dashboard.Script) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.watched, func(_ types.UID, w *watched) bool { return time.Since(w.asked) > forgetAfter })
	if f.watched[job.UID] == nil {
		f.watched[job.UID] = &watched{}
	}
	w := f.watched[job.UID]
	w.asked = time.Now()
	if w.generation != job.Generation {
		w.generation = job.Generation
		w.script.Text, w.script.Plan = pipeline.ShowScript(&job.Spec, nil)
	}
	return &w.history, w.script
}

func (f *feed) Overview(ctx context.Context) (dashboard.Overview, error) {
	overview := dashboard.Overview{Scope: fmt.Sprintf("%s of %s", f.cluster.where(), f.cluster.context)}
	list, err := f.cluster.jobs(ctx)
	for i := range list.Items {
		overview.Jobs = append(overview.Jobs, summarize(&list.Items[i]))
	}
	return overview, err
}

func (f *feed) Job(ctx context.Context, namespace, name string) (dashboard.Job, error) {
	if only := f.cluster.namespace; only != "" && namespace != only {
		return dashboard.Job{}, dashboard.NotFoundError(fmt.Sprintf("this dashboard shows namespace %q alone; `weir ui -A` shows all", only))
	}
	job, err := f.cluster.job(ctx, namespace, name)
	if err != nil {
		return dashboard.Job{}, err
	}
	r := f.cluster.reportOn(ctx, job)
	view := dashboard.Job{Summary: summarize(job), Location: job.Status.Location, Savepoints: r.savepoints, Events: r.events}
	for _, condition := range job.Status.Conditions {
		if amiss[condition.Type] == condition.Status {
			view.Notices = append(view.Notices, dashboard.Notice{Title: condition.Reason, Text: condition.Message})
		}
	}
	view.Notices = append(view.Notices, r.gaps...)

	history, script := f.watch(job)
	view.Script = script
	history.Add(&r.figures)
	history.Fill(&view, &r.figures, !hasEnded(job), job.Status.Workers, int(job.Spec.MaxParallelism))
	if hasEnded(job) {
		view.Workers = nil // the status still names the last ones
	}
	if hasEnded(job) || job.Status.Phase == v1alpha1.JobSuspended {
		view.Counts = (*dashboard.Counts)(job.Status.Records)
	}
	return view, nil
}

func hasEnded(job *v1alpha1.StreamJob) bool {
	return job.Status.Phase == v1alpha1.JobFinished || job.Status.Phase == v1alpha1.JobFailed
}
