package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/weirstream/weir/internal/dashboard"
)

// jobWithRates asks a dashboard for a job until it has rates and a checkpoint.
func jobWithRates(t *testing.T, address string) (job dashboard.Job) {
	t.Helper()
	eventually(t, func() error {
		_, body := get(t, address)
		if err := json.Unmarshal(body, &job); err != nil || len(job.Points) == 0 || job.Steps[0].Load == nil || job.Steps[0].Load.Rate == 0 || job.Checkpoint == nil {
			return fmt.Errorf("the dashboard says %s", body)
		}
		return nil
	})
	return job
}

func TestDashboardOfACluster(t *testing.T) {
	c := newCluster(t)
	c.addRunningJob()
	ui := c.weir("ui")
	api := ui.dashboardURL() + "api/jobs/"
	job := jobWithRates(t, api+c.namespace+"/edits")
	if load := *job.Steps[0].Load; load != (dashboard.Load{Rate: 5000, Busy: 0.3, Own: 0.3, Blocked: 0.7}) {
		t.Errorf("the source's load is %+v", load)
	}
	if worker := job.Workers[1]; worker.Name != "edits-1" || worker.KeyGroups.String() != "360-719" || worker.StateBytes != 1<<20 {
		t.Errorf("the second worker is %+v", worker)
	}
	if len(job.Events) != 3 || !job.Events[0].Scaling || !job.Events[1].Scaling || job.Events[2].Scaling {
		t.Errorf("the Events are %+v", job.Events)
	}
	if len(job.Notices) != 1 || job.Notices[0].Text != awkward || len(job.Savepoints) != 1 {
		t.Errorf("the notices are %+v, and the savepoints %+v", job.Notices, job.Savepoints)
	}
	for _, path := range []string{c.namespace + "/nope", "default/edits", c.namespace + "/edits%2Fstatus"} {
		if status, body := get(t, api+path); status != http.StatusNotFound {
			t.Errorf("%s: got %d %s", path, status, body)
		}
	}
	ui.interrupt().succeeds()
}

func TestDashboardOfALocalRun(t *testing.T) {
	t.Parallel()
	run := runLocally(t, "")
	job := jobWithRates(t, run.dashboardURL()+"api/jobs/default/clicks")
	if job.Phase != "Running" || len(job.Workers) != 2 || len(job.Steps) != 3 || job.Steps[2].Inputs[0].From != "views" {
		t.Errorf("the job is %+v", job)
	}
	run.interrupt().succeeds()
	run.says("Stopped at checkpoint")

	bounded := runLocally(t, "count: 100")
	bounded.succeeds() // with no terminal, nobody would end it
	bounded.says("Finished")
}
