package controllers

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirstream/weir/controllers/internal/scope"
)

func operatorMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("weir_operator_"+name, help, labels, nil)
}

var (
	leaderMetric    = operatorMetric("leader", "1 on the replica that acts, and 0 on a standby.")
	defaultsMetric  = operatorMetric("defaults_valid", "0 if the replica's defaults have a mistake, and else 1.")
	servedMetric    = operatorMetric("namespace_served", "1 if the namespace can be read, and else 0.", "job_namespace")
	filesLeftMetric = operatorMetric("files_left_total", "Deleted objects whose files could not be deleted.")
)

// operatorCollector reports on a replica itself, whether or not it leads.
type operatorCollector struct {
	kube
	elected  <-chan struct{}
	defaults operatorDefaults
}

// Describe describes nothing, because the namespaces change.
func (operatorCollector) Describe(chan<- *prometheus.Desc) {}

// Collect sends the replica's series.
func (c operatorCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, holds bool, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, oneIf(holds), labels...)
	}
	select {
	case <-c.elected: // for good, since a leader that loses its lease exits
		gauge(leaderMetric, true)
	default:
		gauge(leaderMetric, false)
	}
	gauge(defaultsMetric, c.defaults.mistake == nil)
	for namespace, standing := range c.scope.Standings() {
		gauge(servedMetric, standing == scope.Served, namespace)
	}
	out <- prometheus.MustNewConstMetric(filesLeftMetric, prometheus.CounterValue, float64(c.filesLeft.Load()))
}
