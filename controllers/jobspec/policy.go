package jobspec

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // the operator's image has no zone files

	"github.com/robfig/cron/v3"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/autoscale"
)

// Policy holds the settings that only the operator acts on, so that changing one restarts nothing.
type Policy struct {
	Backoff, MaxBackoff time.Duration
	// Limit is nil when restarts are not limited.
	Limit *int

	SavepointFirst bool
	AutoRollback   bool
	Recreate       bool
	Timeout        time.Duration
	StableFor      time.Duration

	// Schedule is nil when no savepoints are scheduled.
	Schedule         cron.Schedule
	RetainSavepoints int

	// Autoscale is zero when the job is not autoscaled.
	Autoscale autoscale.Policy
}

// PolicyOf returns a spec's policy with its defaults, and the first mistake with its field path.
// The policy is usable even then, so that a job which already runs is still looked after.
func PolicyOf(spec *v1alpha1.StreamJobSpec) (Policy, error) {
	var read reader
	policy := Policy{
		Backoff:        cmp.Or(read.duration("spec.restart.backoff", spec.Restart.Backoff, minInterval), time.Second),
		MaxBackoff:     cmp.Or(read.duration("spec.restart.maxBackoff", spec.Restart.MaxBackoff, minInterval), 5*time.Minute),
		SavepointFirst: spec.Upgrade.Savepoint != nil && *spec.Upgrade.Savepoint,
		AutoRollback:   spec.Upgrade.AutoRollback == nil || *spec.Upgrade.AutoRollback,
		Timeout:        cmp.Or(read.duration("spec.upgrade.timeout", spec.Upgrade.Timeout, time.Second), 10*time.Minute),
		StableFor:      read.duration("spec.upgrade.stableFor", spec.Upgrade.StableFor, 0),
	}
	strategy := read.oneOf("spec.upgrade.strategy", string(spec.Upgrade.Strategy), "Surge", "Recreate")
	policy.Recreate = strategy == string(v1alpha1.UpgradeRecreate)
	read.oneOf("spec.checkpoint.deletionPolicy", string(spec.Checkpoint.DeletionPolicy), "Retain", "Delete")
	if spec.Restart.Limit != nil {
		policy.Limit = new(int(*spec.Restart.Limit))
	}
	if savepoints := spec.Savepoints; savepoints != nil {
		policy.Schedule = read.schedule(savepoints)
		policy.RetainSavepoints = cmp.Or(int(savepoints.Retain), 7)
	}
	if spec.Autoscale != nil {
		policy.Autoscale = read.autoscale(spec.Autoscale)
	}
	return policy, read.err
}

// Wait returns the time between a failure and the restart, given the number of failures in a row.
func (p Policy) Wait(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	wait := p.Backoff
	for range failures - 2 {
		if wait > p.MaxBackoff/2 {
			return p.MaxBackoff
		}
		wait *= 2
	}
	return min(wait, p.MaxBackoff)
}

func (r *reader) schedule(spec *v1alpha1.SavepointSchedule) cron.Schedule {
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil {
		r.fail("spec.savepoints.timeZone", "%q is not a time zone; use a name such as Europe/Paris", spec.TimeZone)
		return nil
	}
	if strings.Contains(spec.Schedule, "TZ=") {
		r.fail("spec.savepoints.schedule", "put the time zone in spec.savepoints.timeZone")
		return nil
	}
	schedule, err := cron.ParseStandard("CRON_TZ=" + zone.String() + " " + spec.Schedule)
	if err != nil {
		r.fail("spec.savepoints.schedule", `%v; write a cron line such as "0 3 * * *"`, err)
		return nil
	}
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		r.fail("spec.savepoints.schedule", "%q names a date that never comes", spec.Schedule)
		return nil
	}
	return schedule
}

func (r *reader) autoscale(spec *v1alpha1.AutoscaleSpec) autoscale.Policy {
	policy := autoscale.Policy{
		Min:            int(spec.Min),
		Max:            int(spec.Max),
		Window:         r.duration("spec.autoscale.window", spec.Window, time.Second),
		CatchUp:        r.duration("spec.autoscale.catchUp", spec.CatchUp, time.Second),
		ScaleDownDelay: r.duration("spec.autoscale.scaleDownDelay", spec.ScaleDownDelay, 0),
	}
	if spec.ScaleDownDelay != "" {
		policy.ScaleDownDelay = max(policy.ScaleDownDelay, time.Second) // zero would mean the default
	}
	if max(spec.Min, 1) > spec.Max {
		r.fail("spec.autoscale.max", "%d is below the minimum of %d", spec.Max, max(spec.Min, 1))
	}
	if target := spec.TargetUtilization; target != nil {
		share := target.AsApproximateFloat64()
		if share > 1 {
			share /= 100
		}
		if share < 0.05 || share > 1 {
			r.fail("spec.autoscale.targetUtilization", `%s is out of range; use a share from "0.05" to "1", or a percentage such as 70`, target.AsDec())
		} else {
			policy.TargetUtilization = share
		}
	}
	return policy
}
