package autoscale_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/internal/control"
)

const (
	// taskRate is the records a second that one task of the keyed step handles.
	taskRate = 1000
	// noise is by how much input and busy time vary from second to second.
	noise = 0.1
)

// A simulation is a job of two stages, a source and a keyed step fused with a sink, in steps of a second.
type simulation struct {
	policy autoscale.Policy
	pods   int
	input  func(time.Duration) float64

	splits         int     // default 720
	sourceRate     float64 // of one task; default ten times taskRate
	hotShare       float64 // of the records that have one key
	sinkRate       float64 // over all tasks
	rateLimit      float64
	unknownBacklog bool
	adviceOnly     bool
	startup        time.Duration // of new pods; default 20s

	scaler  autoscale.Scaler
	random  *rand.Rand
	now     time.Duration
	backlog float64
	attempt uint64
	started time.Duration
	source  []control.TaskStats
	keyed   []control.TaskStats
	wish    int
	wishDue time.Duration

	sizes     []int // after each rescale
	decisions []autoscale.Decision
	worstLag  time.Duration
}

func constant(rate float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return rate }
}

func (s *simulation) run(t *testing.T, d time.Duration) {
	t.Helper()
	if s.random == nil {
		s.random = rand.New(rand.NewPCG(1, 2))
		s.splits, s.sourceRate = cmp.Or(s.splits, 720), cmp.Or(s.sourceRate, 10*taskRate)
		s.deploy(s.pods)
	}
	for end := s.now + d; s.now < end; {
		s.now += time.Second
		s.work()
		if decision, ok := s.scaler.Observe(s.policy, s.attempt, s.status()); ok {
			t.Logf("%v %s: %s", s.now, decision.Reason, decision.Message)
			s.decisions = append(s.decisions, decision)
			s.wish, s.wishDue = decision.Pods, s.now+cmp.Or(s.startup, 20*time.Second)
		}
		if s.wish != s.pods && s.now >= s.wishDue && !s.adviceOnly {
			s.sizes = append(s.sizes, s.wish)
			s.deploy(s.wish)
		}
	}
}

func (s *simulation) deploy(pods int) {
	s.attempt++
	s.pods, s.wish, s.started = pods, pods, s.now
	s.source, s.keyed = make([]control.TaskStats, pods), make([]control.TaskStats, pods)
}

func (s *simulation) jitter() float64 { return 1 + noise*(2*s.random.Float64()-1) }

func (s *simulation) work() {
	input := s.input(s.now)
	s.backlog += input * s.jitter()

	// The cost of a record is the seconds that it takes of each task, on average.
	pods, slowness := float64(s.pods), s.jitter()
	if s.now-s.started < 5*time.Second {
		slowness *= 2 // cold caches
	}
	sourceShare, keyedCost := make([]float64, s.pods), make([]float64, s.pods)
	for task := range s.pods {
		sourceShare[task] = float64((s.splits+s.pods-1-task)/s.pods) / float64(s.splits)
		keyedCost[task] = max((1-s.hotShare)/pods/taskRate*slowness, 1/cmp.Or(s.sinkRate, math.Inf(1)))
	}
	keyedCost[0] += s.hotShare / taskRate * slowness
	capacity := min(s.sourceRate/sourceShare[0], 1/keyedCost[0])
	read := min(s.backlog, capacity, cmp.Or(s.rateLimit, math.Inf(1)))
	s.backlog -= read
	if input > 0 {
		s.worstLag = max(s.worstLag, seconds(s.backlog/input))
	}

	for task := range s.pods {
		busy := read * sourceShare[task] / s.sourceRate
		s.source[task].Records += int64(math.Round(read * sourceShare[task]))
		s.source[task].Busy += seconds(busy)
		if read == capacity && busy > 0 {
			s.source[task].Blocked += seconds(1 - busy)
		}
		s.keyed[task].Busy += seconds(read * keyedCost[task])
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (s *simulation) status() *control.LeadStatus {
	epoch, backlog, keyed := time.Unix(1_800_000_000, 0), int64(s.backlog), slices.Clone(s.keyed)
	if s.unknownBacklog {
		backlog = -1
	}
	return &control.LeadStatus{
		Workers: s.pods, RunningSince: epoch.Add(s.started), SampledAt: epoch.Add(s.now),
		Steps: []control.StepStats{
			{Name: "orders", Kind: "Source", Tasks: slices.Clone(s.source), Splits: s.splits, Backlog: backlog},
			{Name: "totals", Kind: "Step", Stage: 1, Inputs: []string{"orders"}, Tasks: keyed},
			{Name: "db", Kind: "Sink", Stage: 1, Inputs: []string{"totals"}, Tasks: keyed},
		},
	}
}

// settles runs the job, and checks that it took at most so many rescales to reach a size from least to most.
func (s *simulation) settles(t *testing.T, d time.Duration, rescales, least, most int) {
	t.Helper()
	before := len(s.sizes)
	s.run(t, d)
	if sizes := s.sizes[before:]; len(sizes) > rescales || s.pods < least || s.pods > most {
		t.Errorf("by %v it went through the sizes %v to %d; want %d to %d pods within %d rescales", s.now, sizes, s.pods, least, most, rescales)
	}
}

func (s *simulation) keepsUp(t *testing.T) {
	t.Helper()
	if s.backlog > s.input(s.now) {
		t.Errorf("at %v the backlog is %.0f", s.now, s.backlog)
	}
}

func (s *simulation) decided(t *testing.T, want ...autoscale.Reason) {
	t.Helper()
	var got []autoscale.Reason
	for _, d := range s.decisions {
		got = append(got, d.Reason)
	}
	if !slices.Equal(got, want) {
		t.Errorf("it decided %v, want %v", got, want)
	}
}
