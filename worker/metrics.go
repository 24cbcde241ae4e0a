package worker

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
)

func taskMetric(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"step", "task"}, nil)
}

func leadMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	recordsMetric   = taskMetric("weir_step_records_total", "Records that a source read, or that a step or sink took in.")
	lateMetric      = taskMetric("weir_step_late_records_total", "Records that came behind the watermark.")
	badMetric       = taskMetric("weir_step_bad_records_total", "Records that could not be read or processed.")
	unmatchedMetric = taskMetric("weir_step_unmatched_removals_total", "Removals of rows that the step did not have.")
	busyMetric      = taskMetric("weir_step_busy_seconds_total", "Time that the step's task spent working. Fused steps share it.")
	blockedMetric   = taskMetric("weir_step_blocked_seconds_total", "Time that the step's task waited for a slower one.")
	watermarkMetric = taskMetric("weir_step_watermark_seconds", "The watermark that the step has passed on, as Unix time.")

	backlogMetric     = leadMetric("weir_source_backlog_records", "Records that wait to be read, where the source knows.", "step")
	lagMetric         = leadMetric("weir_source_lag_bytes", "Bytes of its log that a database keeps for the source.", "step")
	checkpointsMetric = leadMetric("weir_checkpoints_total", "Checkpoints of this attempt, by result.", "result")
	completedMetric   = leadMetric("weir_checkpoint_completed_timestamp_seconds", "When the last checkpoint completed.")
	durationMetric    = leadMetric("weir_checkpoint_duration_seconds", "How long the last checkpoint took.")
	sizeMetric        = leadMetric("weir_checkpoint_size_bytes", "The size of all files in the last checkpoint.")
	uploadedMetric    = leadMetric("weir_checkpoint_uploaded_bytes", "What was uploaded since the checkpoint before the last.")
)

// collector declares no metrics in advance, because the engine behind some of them comes and goes.
type collector struct{ worker *Worker }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	if engine := c.worker.resources.currentEngine(); engine != nil {
		engine.Collect(out)
	}
	counter := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if a := c.worker.current(); a != nil {
		for _, report := range a.crew.Load().reports() {
			for i, stats := range report.Steps {
				labels := []string{a.stages[report.Stage].Nodes[i].Name, strconv.Itoa(report.Task)}
				counter(recordsMetric, float64(stats.Records), labels...)
				counter(lateMetric, float64(stats.Late), labels...)
				counter(badMetric, float64(stats.Bad), labels...)
				counter(unmatchedMetric, float64(stats.Unmatched), labels...)
				counter(busyMetric, stats.Busy.Seconds(), labels...)
				counter(blockedMetric, stats.Blocked.Seconds(), labels...)
				if stats.Watermark != eventtime.None && stats.Watermark != eventtime.End {
					gauge(watermarkMetric, float64(stats.Watermark)/1e9, labels...)
				}
			}
		}
	}
	job := c.worker.Status().Lead
	if job == nil {
		return
	}
	for _, step := range job.Steps {
		if step.Kind == "Source" && step.Backlog >= 0 {
			gauge(backlogMetric, float64(step.Backlog), step.Name)
		}
		if step.LagBytes != nil {
			gauge(lagMetric, float64(*step.LagBytes), step.Name)
		}
	}
	counter(checkpointsMetric, float64(job.Checkpoints), "completed")
	counter(checkpointsMetric, float64(job.FailedCheckpoints), "failed")
	if last := job.LastCheckpoint; last != nil {
		gauge(completedMetric, float64(last.Time.UnixMilli())/1e3)
		gauge(durationMetric, last.Duration.Seconds())
		gauge(sizeMetric, float64(last.SizeBytes))
		gauge(uploadedMetric, float64(last.UploadedBytes))
	}
}

// Handler serves probes and figures. It has no TLS, so it shows nothing that could quote a record or a path.
func (w *Worker) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{w}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", func(response http.ResponseWriter, _ *http.Request) {
		if !w.ready() {
			http.Error(response, "the worker has yet to restore its part of the job", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /healthz", func(response http.ResponseWriter, _ *http.Request) {
		if a := w.current(); w.wedged.Load() || a != nil && a.stuck() {
			http.Error(response, errStuck.Error(), http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("GET /figures", func(response http.ResponseWriter, _ *http.Request) {
		var figures control.LeadStatus
		if job := w.Status().Lead; job != nil {
			figures = control.LeadStatus{
				JobName: job.JobName, Workers: job.Workers, Steps: job.Steps, SampledAt: job.SampledAt,
				LastCheckpoint: job.LastCheckpoint, Checkpoints: job.Checkpoints, FailedCheckpoints: job.FailedCheckpoints,
			}
		}
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(figures) // a client that has gone needs no answer
	})
	return mux
}
