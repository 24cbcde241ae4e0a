package controllers

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
)

// Prometheus reserves the label "job", and scrapers overwrite "namespace" with the operator's own.
func jobMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("weir_job_"+name, help, append([]string{"job_namespace", "job_name"}, labels...), nil)
}

var (
	phaseMetric              = jobMetric("phase", "1 for the job's current phase.", "phase")
	conditionMetric          = jobMetric("condition", "1 if a condition of the job is true, and 0 if it is false.", "type")
	podsMetric               = jobMetric("parallelism", "Pods that the job runs on.")
	desiredPodsMetric        = jobMetric("desired_parallelism", "Pods that the autoscaler wants.")
	restartsMetric           = jobMetric("restarts_total", "Restarts after a failure or the loss of a pod.")
	checkpointTimeMetric     = jobMetric("last_checkpoint_timestamp_seconds", "When the newest completed checkpoint was taken.")
	checkpointSizeMetric     = jobMetric("last_checkpoint_size_bytes", "Size of the newest checkpoint.")
	checkpointUploadMetric   = jobMetric("last_checkpoint_uploaded_bytes", "Bytes uploaded for the newest checkpoint.")
	checkpointDurationMetric = jobMetric("last_checkpoint_duration_seconds", "Time that the newest checkpoint took.")
	pauseMetric              = jobMetric("last_rescale_pause_seconds", "Pause of the latest rescale.")
	savepointsMetric         = jobMetric("savepoints", "Savepoints of the job, by phase.", "phase")
	savepointTimeMetric      = jobMetric("last_savepoint_timestamp_seconds", "When the job's newest savepoint completed.")
	backlogMetric            = jobMetric("backlog_records", "Records that a source has yet to read, if it can tell.", "source")
	outdatedMetric           = jobMetric("outdated", "1 if the job's image or defaults trail the operator's, and else 0.")
	updatingMetric           = jobMetric("updating", "1 for the job whose turn it is in the paced rollout, and else 0.")
	lagMetric                = jobMetric("lag_bytes", "Bytes of its log that a database keeps for a source.", "source")
)

// jobCollector reports every job from memory, so its figures are fresher than the throttled status.
type jobCollector struct {
	jobs  *jobRegistry
	cache client.Reader
}

// Describe describes nothing, because there are no series until there are jobs.
func (jobCollector) Describe(chan<- *prometheus.Desc) {}

// Collect sends the series of every job.
func (c jobCollector) Collect(out chan<- prometheus.Metric) {
	for _, key := range c.jobs.names() {
		memory := c.jobs.find(key)
		if memory == nil {
			continue
		}
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, append([]string{key.Namespace, key.Name}, labels...)...)
			if err != nil {
				metric = prometheus.NewInvalidMetric(desc, err)
			}
			out <- metric
		}
		status := memory.published.Load()
		collectStatus(status, gauge)
		gauge(updatingMetric, oneIf(memory.updating.Load()))
		var savepoints v1alpha1.SavepointList
		// A namespace that has just left has no cache, which must not fail the scrape of the others.
		if c.cache.List(context.Background(), &savepoints, client.InNamespace(key.Namespace), client.MatchingFields{byJob: key.Name}) == nil {
			collectSavepoints(savepoints.Items, gauge)
		}
		out <- prometheus.MustNewConstMetric(restartsMetric, prometheus.CounterValue, float64(status.Restarts), key.Namespace, key.Name)
		if lead := memory.lead(); lead != nil {
			for _, step := range lead.Lead.Steps {
				if step.Kind == "Source" && step.Backlog >= 0 {
					gauge(backlogMetric, float64(step.Backlog), step.Name)
				}
				if step.LagBytes != nil {
					gauge(lagMetric, float64(*step.LagBytes), step.Name)
				}
			}
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func collectStatus(status *v1alpha1.StreamJobStatus, gauge func(*prometheus.Desc, float64, ...string)) {
	gauge(phaseMetric, 1, string(status.Phase))
	gauge(podsMetric, float64(status.Parallelism))
	for _, condition := range status.Conditions {
		gauge(conditionMetric, oneIf(meta.IsStatusConditionTrue(status.Conditions, condition.Type)), condition.Type)
	}
	gauge(outdatedMetric, oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOutdated)))
	if status.DesiredParallelism != 0 {
		gauge(desiredPodsMetric, float64(status.DesiredParallelism))
	}
	if last := status.LastCheckpoint; last != nil {
		gauge(checkpointTimeMetric, float64(last.Time.Unix()))
		gauge(checkpointSizeMetric, float64(last.SizeBytes))
		gauge(checkpointUploadMetric, float64(last.UploadedBytes))
		gauge(checkpointDurationMetric, last.Duration.Seconds())
	}
	if last := status.LastRescale; last != nil {
		gauge(pauseMetric, float64(last.PauseMillis)/1000)
	}
}

func collectSavepoints(savepoints []v1alpha1.Savepoint, gauge func(*prometheus.Desc, float64, ...string)) {
	counts := map[v1alpha1.SavepointPhase]int{}
	var newest int64
	for i := range savepoints {
		status := &savepoints[i].Status
		counts[cmp.Or(status.Phase, v1alpha1.SavepointPending)]++
		if status.Phase == v1alpha1.SavepointCompleted && status.CompletionTime != nil {
			newest = max(newest, status.CompletionTime.Unix())
		}
	}
	for phase, count := range counts {
		gauge(savepointsMetric, float64(count), string(phase))
	}
	if newest != 0 {
		gauge(savepointTimeMetric, float64(newest))
	}
}
