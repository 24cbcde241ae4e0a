package statebackend

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// report is what a task last told of its hot tier.
type report struct {
	states []stateReport
	waited float64
}

type stateReport struct {
	name     string
	id       uint16
	counts   counts
	bytes    int64
	entries  int
	complete bool
}

func (b *Backend) publishReport() {
	r := &report{waited: b.store.Waited().Seconds()}
	for i, s := range b.shelves {
		base := s.base()
		complete := base.complete()
		if i < len(b.timers) {
			complete = b.timers[i].allHot()
		}
		r.states = append(r.states, stateReport{base.info.Name, base.info.ID, base.counts, base.bytes, s.entries(), complete})
	}
	b.report.Store(r)
}

// sample is where a set of metrics is written, with its label values.
type sample struct {
	out    chan<- prometheus.Metric
	labels []string
}

var labelNames = []string{"step", "task", "state"}

func (s sample) put(kind prometheus.ValueType, name, help string, value float64) {
	desc := prometheus.NewDesc("weir_state_"+name, help, labelNames[:len(s.labels)], nil)
	metric, err := prometheus.NewConstMetric(desc, kind, value, s.labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}

func (s sample) gauge(name, help string, value int64) {
	s.put(prometheus.GaugeValue, name, help, float64(value))
}

func (s sample) counter(name, help string, value int64) {
	s.put(prometheus.CounterValue, name+"_total", help, float64(value))
}

func (s sample) flag(name, help string, on bool) {
	var value int64
	if on {
		value = 1
	}
	s.gauge(name, help, value)
}

// Describe implements prometheus.Collector. It sends nothing, since the metrics come and go with the tasks.
func (*Engine) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (e *Engine) Collect(out chan<- prometheus.Metric) {
	e.mu.Lock()
	keyed := slices.Clone(e.keyed)
	e.mu.Unlock()
	total, blockLimit := e.budget.Sizes()
	s, blocks := sample{out: out}, e.shared.Blocks.Metrics()
	s.gauge("memory_budget_bytes", "The worker's memory for state.", total)
	s.gauge("block_cache_limit_bytes", "The block cache's part of the budget.", blockLimit)
	s.gauge("block_cache_bytes", "Blocks in the cache.", blocks.Size)
	s.counter("block_cache_hits", "Blocks found in the cache.", blocks.Hits)
	s.counter("block_cache_misses", "Blocks read from files.", blocks.Misses)
	s.gauge("disk_bytes", "State files on the local disk.", e.shared.Disk.Used())
	s.counter("fetched_bytes", "Bytes of keyed state read from storage.", e.shared.Disk.Fetched())
	for _, b := range keyed {
		b.collect(sample{out, []string{b.task.Step, strconv.Itoa(b.task.Index)}})
	}
}

func (b *Backend) collect(s sample) {
	f := b.store.Figures()
	s.gauge("memory_share_bytes", "The task's part of the budget, for its hot tier and write buffers.", b.account.Share.Load())
	s.gauge("tablets", "Open Pebble databases.", int64(f.Tablets))
	s.gauge("file_bytes", "Live bytes in tables and blob files.", f.Bytes)
	s.gauge("blob_bytes", "Bytes in blob files, which hold separated values.", f.BlobBytes)
	s.flag("separating", "Whether large values are now kept apart from their keys.", f.Separating)
	s.gauge("read_amplification", "The most sorted runs that a read may look at.", int64(f.Runs))
	s.gauge("compaction_debt_bytes", "Bytes that compactions have yet to rewrite.", f.CompactionDebt)
	s.counter("compactions", "Finished compactions.", f.Compactions)
	s.counter("row_written_bytes", "Bytes of rows given to Pebble.", f.RowBytes)
	s.counter("file_written_bytes", "Bytes written by flushes and compactions; over row_written_bytes, the write amplification.", f.FileBytes)
	s.counter("swept_rows", "Expired rows removed from Pebble.", f.Expired)
	r := b.report.Load()
	if r == nil {
		return
	}
	s.put(prometheus.CounterValue, "write_stall_seconds_total", "Time that the task waited for Pebble to take its writes.", r.waited)
	for _, state := range r.states {
		s := sample{s.out, append(slices.Clip(s.labels), state.name)}
		s.gauge("hot_bytes", "The state's size in the hot tier.", state.bytes)
		s.gauge("hot_entries", "The state's entries in the hot tier.", int64(state.entries))
		s.flag("hot_complete", "Whether the hot tier has all of the state, so that a miss needs no read.", state.complete)
		s.gauge("cold_bytes", "An estimate of the state's size in files.", b.store.StateSize(state.id))
		s.counter("hot_hits", "Lookups that the hot tier had an entry for.", state.counts.hits)
		s.counter("hot_misses", "Lookups that the hot tier had no entry for.", state.counts.misses)
		s.counter("cold_reads", "Reads of Pebble.", state.counts.coldReads)
		s.counter("evictions", "Entries that left the hot tier for Pebble.", state.counts.evictions)
	}
}
