package controllers

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/fleet"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/control"
)

// stuckTime is how long a pod may take to be set up before its Events are read, and the time between two readings.
const stuckTime = 5 * time.Second

// observe gathers what a decision needs, from caches as long as all is well.
func (p *jobPass) observe(ctx context.Context) (rollout.World, error) {
	world := rollout.World{Now: p.now, Generation: p.job.Generation, Suspend: p.job.Spec.Suspend, Refused: p.refused}
	var err error
	world.Awaiting, err = p.readSpec(ctx)
	if err != nil {
		return world, err
	}
	if err := p.keepUpToDate(ctx); err != nil {
		return world, err
	}
	world.Policy, world.Invalid, world.Revisions = p.policy, p.invalid, p.revisionFacts()

	var savepoints v1alpha1.SavepointList
	inNamespace, ofJob := client.InNamespace(p.job.Namespace), client.MatchingFields{byJob: p.job.Name}
	if err := p.client.List(ctx, &savepoints, inNamespace, ofJob, client.UnsafeDisableDeepCopy); err != nil {
		return world, err
	}
	p.savepoints = savepoints.Items
	world.Saving = len(p.savepointWishes()) > 0
	if i := slices.IndexFunc(p.savepoints, func(s v1alpha1.Savepoint) bool { return s.Name == p.upgradeSavepointName() }); i >= 0 {
		world.UpgradeSavepoint = &p.savepoints[i]
	}

	world.Pods, err = p.observePods(ctx)
	if err != nil {
		return world, err
	}
	world.Workers = p.size(world.Pods)
	if target := p.frozen[p.ledger.Target]; target != nil && !world.Invalid.Exists() && target.MaxWorkers() < world.Workers {
		world.Invalid = rollout.Problem{Reason: reasonInvalidSpec, Message: fmt.Sprintf(
			"spec.parallelism: %d pods are more than the %d that the job's storage, spec.maxParallelism and spec.worker.slots allow", world.Workers, target.MaxWorkers())}
	}
	return world, nil
}

// readSpec checks each generation of the spec once, and finds its policy and revision.
func (p *jobPass) readSpec(ctx context.Context) (awaiting rollout.Problem, err error) {
	if p.checked == p.job.Generation && !p.provisional(p.ledger.Target) {
		return awaiting, nil
	}
	p.checked, p.invalid = 0, rollout.Problem{}
	spec, err := p.defaults.settings.Apply(&v1alpha1.StreamJobSpec{
		Restart: p.job.Spec.Restart, Upgrade: p.job.Spec.Upgrade, Autoscale: p.job.Spec.Autoscale, Savepoints: p.job.Spec.Savepoints,
	})
	if err != nil {
		return awaiting, err
	}
	var mistake error
	p.policy, mistake = jobspec.PolicyOf(spec)
	if mistake != nil {
		p.invalid = rollout.Problem{Reason: reasonInvalidSpec, Message: mistake.Error()}
	} else {
		awaiting, err = p.retarget(ctx)
		if err != nil || awaiting.Exists() {
			return awaiting, err
		}
	}
	p.checked = p.job.Generation
	return awaiting, nil
}

func (p *jobPass) observePods(ctx context.Context) ([]rollout.Pod, error) {
	var err error
	p.pods, err = p.workerPods(ctx, p.job.Namespace, p.job.UID)
	if err != nil {
		return nil, err
	}
	endpoints := map[string]fleet.Endpoint{}
	for i := range p.pods {
		if pod := &p.pods[i]; pod.Status.PodIP != "" {
			endpoints[pod.Name] = fleet.Endpoint{UID: string(pod.UID), Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(control.Port))}
		}
	}
	if err := p.crew.Follow(endpoints); err != nil {
		return nil, err
	}

	seen := make([]rollout.Pod, len(p.pods))
	for i := range p.pods {
		pod := &p.pods[i]
		diagnosis, report := podspec.Diagnose(pod), p.crew.Report(pod.Name)
		hasRun := diagnosis.Running || diagnosis.Exit != "" || report.Status != nil
		late := !hasRun && !diagnosis.ScheduledAt.IsZero() && p.now.Sub(diagnosis.ScheduledAt) > stuckTime
		// A worker cannot answer until the kubelet has handed it the certificate of a new authority.
		canAnswer := report.Status != nil || p.now.After(p.ledger.Certificate.TrustedBy)
		seen[i] = rollout.Pod{
			Name: pod.Name, Template: pod.Labels[podspec.TemplateLabel],
			Deleted: pod.DeletionTimestamp != nil, Overstaying: overstaying(pod), Dead: diagnosis.Dead,
			Node: pod.Spec.NodeName, Late: late, Unclaimed: late && !diagnosis.Claimed,
			Down: !diagnosis.Running, CrashLooping: diagnosis.CrashLooping, Exit: diagnosis.Exit,
			Problem: rollout.Problem{Reason: diagnosis.Reason, Message: diagnosis.Message},
			Status:  report.Status, Live: report.Live, Deploying: report.Deploying, DeployError: report.DeployError,
			Silent: report.Silent && canAnswer, Overdue: report.Overdue && canAnswer,
		}
		switch {
		case seen[i].Problem.Exists() || seen[i].Deleted:
		case seen[i].Unclaimed:
			message := fmt.Sprintf("Node %s has not started pod %s, and may be down.", pod.Spec.NodeName, pod.Name)
			seen[i].Problem = rollout.Problem{Reason: "NodeNotResponding", Message: message}
		case diagnosis.Creating && p.now.Sub(pod.CreationTimestamp.Time) > stuckTime:
			seen[i].Problem, err = p.whyStuck(ctx, pod)
			if err != nil {
				return nil, err
			}
		case diagnosis.Running && seen[i].Silent:
			seen[i].Problem = rollout.Problem{Reason: "Unreachable", Message: fmt.Sprintf("Pod %s runs but does not answer on port %d; "+
				"check that its entrypoint calls stream.Main, and that no NetworkPolicy or service mesh keeps the operator out.", pod.Name, control.Port)}
		}
	}
	return seen, nil
}

// whyStuck finds what only Events tell, such as that a mounted Secret is missing. A job's pods are alike, so one speaks for all.
func (p *jobPass) whyStuck(ctx context.Context, pod *corev1.Pod) (rollout.Problem, error) {
	if p.now.Sub(p.stuckAt) < stuckTime {
		return p.stuck, nil
	}
	var events corev1.EventList
	err := p.direct.List(ctx, &events, client.InNamespace(pod.Namespace),
		client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
	if err != nil {
		return rollout.Problem{}, err
	}
	p.stuck, p.stuckAt = obstacle(pod.Name, events.Items), p.now
	return p.stuck, nil
}

// obstacle returns the latest of a pod's warnings that tells why it does not start, if any does.
func obstacle(pod string, warnings []corev1.Event) rollout.Problem {
	// The pod's status tells of scheduling, images and containers, and stays up to date.
	// A failed probe is no obstacle, because a worker is not ready until it has been deployed to.
	ignored := func(e corev1.Event) bool {
		return e.Reason == "FailedScheduling" || e.Reason == "Failed" || e.Reason == "Unhealthy"
	}
	complaints := slices.DeleteFunc(warnings, ignored)
	if len(complaints) == 0 {
		return rollout.Problem{}
	}
	latest := slices.MaxFunc(complaints, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return rollout.Problem{Reason: latest.Reason, Message: fmt.Sprintf("Pod %s cannot start: %s", pod, latest.Message)}
}
