package autoscale_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/internal/control"
)

var roomy = autoscale.Policy{Max: 64}

// ideal is the size at which a rate keeps tasks at the default target.
func ideal(rate float64) int { return int(math.Ceil(rate / taskRate / 0.7)) }

func TestStepLoad(t *testing.T) {
	s := simulation{policy: roomy, pods: 1}
	for _, rate := range []float64{500, 5000, 20_000, 9000, 300, 12_000, 0} {
		s.input = constant(rate)
		s.settles(t, 30*time.Minute, 2, max(int(math.Ceil(rate/taskRate/0.85)), 1), max(ideal(rate*1.35), 1))
		s.keepsUp(t)
	}
}

func TestReactsInOneStepWithinAMinute(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: constant(1000)}
	s.settles(t, 5*time.Minute, 0, 2, 2)
	s.input = constant(10_000)
	s.settles(t, time.Minute, 1, ideal(10_000), ideal(12_000))
	s.settles(t, 5*time.Minute, 0, ideal(10_000), ideal(12_000))
	s.keepsUp(t)
	if message := s.decisions[0].Message; !strings.Contains(message, `"totals" is 100% busy`) || !strings.Contains(message, "backlog of") {
		t.Errorf("the message lacks its figures: %s", message)
	}
}

func TestShortDelayReactsInSeconds(t *testing.T) {
	s := simulation{policy: autoscale.Policy{Max: 3, ScaleDownDelay: 10 * time.Second}, pods: 1, input: constant(300), startup: time.Second}
	s.settles(t, time.Minute, 0, 1, 1)
	s.input = constant(1800)
	s.settles(t, 12*time.Second, 1, 3, 3)
	s.settles(t, time.Minute, 0, 3, 3)
	s.input = constant(300)
	s.settles(t, 15*time.Second, 1, 1, 1)
}

func TestDailyLoad(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: func(now time.Duration) float64 {
		return 5000 - 4000*math.Cos(2*math.Pi*now.Hours()/24)
	}}
	s.settles(t, 12*time.Hour, ideal(9000)-2, ideal(9000)-2, ideal(9000)+1)
	rise := len(s.sizes)
	s.settles(t, 12*time.Hour, ideal(9000)-2, 2, 2)
	for i := 1; i < len(s.sizes); i++ {
		if grew := s.sizes[i] > s.sizes[i-1]; grew != (i < rise) {
			t.Errorf("it flapped: %v", s.sizes)
		}
	}
	if s.worstLag > 5*time.Second {
		t.Errorf("it fell %v behind", s.worstLag)
	}
}

func spikes(length time.Duration) func(time.Duration) float64 {
	return func(now time.Duration) float64 {
		if now%(5*time.Minute) >= 5*time.Minute-length {
			return 6000
		}
		return 1200
	}
}

func TestShortSpikesAreRiddenOut(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: spikes(10 * time.Second)}
	s.settles(t, time.Hour+2*time.Minute, 0, 2, 2)
	s.keepsUp(t)
}

func TestLongSpikesDoNotMakeItFlap(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: spikes(90 * time.Second)}
	s.settles(t, 2*time.Hour, 2, ideal(5000), ideal(7000))
}

func TestMildSkewIsSizedByTheBusiestTask(t *testing.T) {
	s := simulation{policy: roomy, pods: 1, input: constant(4000), hotShare: 0.1}
	s.settles(t, time.Hour, 2, 8, 18)
	s.keepsUp(t)
}

func TestHotKey(t *testing.T) {
	s := simulation{policy: roomy, pods: 1, input: constant(5000), hotShare: 0.6}
	s.settles(t, 3*time.Hour, 2, 2, 4)
	s.decided(t, autoscale.ScaledUp, autoscale.HotKey)

	s.hotShare = 0
	s.run(t, 2*time.Hour)
	s.keepsUp(t)
}

func TestTooFewSplits(t *testing.T) {
	s := simulation{policy: roomy, pods: 1, input: constant(5000), splits: 3, sourceRate: 500}
	s.settles(t, time.Hour, 1, 3, 3)
	s.decided(t, autoscale.ScaledUp, autoscale.TooFewSplits)
}

func TestSlowSink(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: constant(4000), sinkRate: 1500}
	s.settles(t, 55*time.Minute, 2, 2, 2)
	s.decided(t, autoscale.ScaledUp, autoscale.SlowSink)
	s.settles(t, 2*time.Hour, 2, 2, 2) // one more try, after an hour

	s.sinkRate = 0
	s.run(t, 2*time.Hour)
	s.keepsUp(t)
}

func TestDrainingBacklogIsLeftAlone(t *testing.T) {
	policy := autoscale.Policy{Max: 64, CatchUp: 30 * time.Minute, ScaleDownDelay: time.Minute}
	s := simulation{policy: policy, pods: 8, input: constant(1000), backlog: 10e6}
	s.run(t, 23*time.Minute)
	s.decided(t)
	s.settles(t, 10*time.Minute, 1, 2, 2)
	s.keepsUp(t)
}

func TestBacklogIsDrainedInTime(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: constant(1000), backlog: 3e6}
	s.settles(t, 6*time.Minute, 1, 10, 13)
	s.keepsUp(t)
}

func TestUnknownBacklog(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: constant(2500), unknownBacklog: true}
	s.settles(t, time.Hour, 3, 3, 5)
	s.keepsUp(t)
}

func TestRateLimitIsNoReasonToGrow(t *testing.T) {
	s := simulation{policy: roomy, pods: 2, input: constant(0), backlog: 1e9, rateLimit: 1200}
	s.settles(t, time.Hour, 0, 2, 2)
}

func TestStalledJobKeepsItsSize(t *testing.T) {
	s := simulation{policy: roomy, pods: 4, input: constant(1000), sinkRate: 1e-6}
	s.settles(t, time.Hour, 0, 4, 4)
}

func TestBounds(t *testing.T) {
	s := simulation{policy: autoscale.Policy{Min: 2, Max: 4}, pods: 1, input: constant(10)}
	s.settles(t, time.Hour, 1, 2, 2)
	s.input = constant(5000)
	s.settles(t, 10*time.Minute, 1, 4, 4)
	s.input = constant(10)
	s.settles(t, time.Hour, 1, 2, 2)
	s.policy = autoscale.Policy{Max: 1}
	s.settles(t, time.Minute, 1, 1, 1)
	s.decided(t, autoscale.ScaledUp, autoscale.ScaledUp, autoscale.AtMaximum, autoscale.Steady, autoscale.ScaledDown, autoscale.ScaledDown)
}

func TestAdviceStandsUntilItIsWrong(t *testing.T) {
	s := simulation{policy: roomy, pods: 8, input: constant(1000), adviceOnly: true}
	s.run(t, time.Hour)
	s.decided(t, autoscale.ScaledDown)
	s.input = constant(6000)
	s.run(t, time.Hour)
	s.decided(t, autoscale.ScaledDown, autoscale.Steady)
}

func TestRestartsAndHoldsAreNotLowLoad(t *testing.T) {
	s := simulation{policy: autoscale.Policy{Max: 8, ScaleDownDelay: 10 * time.Second}, pods: 4, input: constant(2600)}
	for range 10 {
		s.run(t, 40*time.Second)
		s.deploy(4)
	}
	s.run(t, time.Minute)
	s.decided(t)

	for range 100 {
		s.now += time.Second
		held := s.status()
		held.Hold = "upgrade"
		for _, status := range []*control.LeadStatus{held, nil, {}} {
			if d, ok := s.scaler.Observe(s.policy, s.attempt, status); ok {
				t.Fatalf("it decided %+v", d)
			}
		}
	}
}
