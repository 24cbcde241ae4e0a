package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/control"
)

// recycleEvery is the number of failures to reach storage after which pods are replaced.
// Credentials in worker.env, and all in an image of the first release, are read only when a container starts.
const recycleEvery = 5

// maxStranded is how many pods for each worker may wait on lost nodes before no more are added.
const maxStranded = 2

// lineup gives each worker of a possible attempt a pod.
type lineup struct {
	revision string
	// pods is in worker order, with "" for one that does not exist yet.
	pods []string
	// live means that all of them answer.
	live bool
}

func (l lineup) size() int { return len(l.pods) }

// pod finds a pod by name. One that is gone reads as deleted.
func (d *decision) pod(name string) Pod {
	if i := slices.IndexFunc(d.Pods, func(pod Pod) bool { return pod.Name == name }); i >= 0 {
		return d.Pods[i]
	}
	return Pod{Name: name, Deleted: true, Down: true}
}

// staff picks the pods for a revision, keeps them from deletion, and asks for those that are missing.
func (d *decision) staff(revision string, workers int) lineup {
	template := d.Revisions[revision].Template
	picked := lineup{revision: revision, pods: make([]string, min(workers, d.Revisions[revision].MaxWorkers)), live: true}
	free, stranded := d.candidates(template)
	if len(stranded) > maxStranded*picked.size() {
		free = append(free, stranded...)
	}
	take := func(worker, i int) {
		picked.pods[worker], picked.live = free[i].Name, picked.live && free[i].Live
		d.keep[free[i].Name] = true
		free = slices.Delete(free, i, i+1)
	}
	for was, name := range d.Attempt.Pods {
		worker := successor(was, len(d.Attempt.Pods), picked.size())
		if i := slices.IndexFunc(free, func(pod Pod) bool { return pod.Name == name && pod.Live }); i >= 0 && picked.pods[worker] == "" {
			take(worker, i)
		}
	}
	missing := 0
	for worker, name := range picked.pods {
		switch {
		case name != "":
		case len(free) > 0:
			take(worker, 0)
		default:
			picked.live = false
			missing++
		}
	}
	if !picked.live {
		for _, pod := range stranded {
			d.keep[pod.Name] = true // its node may only be slow
		}
	}
	d.create(revision, missing)
	return picked
}

// candidates returns the usable pods of a template, first those that answer. Others race those that are stranded.
func (d *decision) candidates(template string) (free, stranded []Pod) {
	var starting []Pod
	lost := d.lostNodes()
	for _, pod := range d.Pods {
		switch {
		case pod.Template != template || !d.usable(pod):
		case pod.Live:
			free = append(free, pod)
		case pod.Late && slices.Contains(lost, pod.Node):
			stranded = append(stranded, pod)
		default:
			starting = append(starting, pod)
		}
	}
	return append(free, starting...), stranded
}

// lostNodes lists those on which a pod has fallen silent or does not start, and none answers.
// Kubernetes takes most of a minute to call such a node unready, and sends it new pods meanwhile.
func (d *decision) lostNodes() []string {
	var lost []string
	for _, pod := range d.Pods {
		if pod.Node != "" && (pod.Unclaimed || d.vanished(pod)) {
			lost = append(lost, pod.Node)
		}
	}
	slices.Sort(lost)
	return slices.DeleteFunc(slices.Compact(lost), func(node string) bool {
		return slices.ContainsFunc(d.Pods, func(pod Pod) bool { return pod.Node == node && pod.Live })
	})
}

// vanished reports whether a worker that has answered before no longer does, though its node says that it runs.
// After a change of operator, only its part in an attempt shows that it has answered.
func (d *decision) vanished(pod Pod) bool {
	if pod.Down || pod.Live {
		return false
	}
	inEndedAttempt := d.Attempt.Ended.Exists() && slices.Contains(d.Attempt.Pods, pod.Name)
	fellSilent := pod.Silent && pod.Status != nil
	neverCameBack := pod.Overdue && (inEndedAttempt || pod.Deleted)
	return fellSilent || neverCameBack
}

// successor returns the worker, out of after, that gets the middle of the key groups of a worker out of before.
// A pod that takes that place finds the most on its disk. The lead stays the lead.
func successor(worker, before, after int) int {
	if worker == 0 {
		return 0
	}
	return ((2*worker+1)*after - 1) / (2 * before)
}

// create asks for pods. Lineups with one template draw on the same pods, so the larger need covers both.
func (d *decision) create(revision string, count int) {
	if count == 0 || d.crowdedOut(revision) {
		return
	}
	if d.plan.Create == nil {
		d.plan.Create = map[string]int{}
	}
	for other := range d.plan.Create {
		if d.Revisions[other].Template == d.Revisions[revision].Template {
			revision = other
		}
	}
	d.plan.Create[revision] = max(d.plan.Create[revision], count)
}

// usable reports whether a pod is worth waiting for. One that never worked is: it shows why.
func (d *decision) usable(pod Pod) bool {
	switch {
	case pod.leaving() || pod.Dead:
		return false
	case pod.Live:
		member := slices.Contains(d.Attempt.Pods, pod.Name)
		storageKeepsFailing := d.plan.Failure.Reason == reasonStorage && d.Attempt.RanAt.IsZero()
		dueForRecycling := d.Failures > 0 && d.Failures%recycleEvery == 0
		return !member || !storageKeepsFailing || !dueForRecycling
	case pod.CrashLooping:
		// The kubelet would wait for up to five minutes, whatever spec.restart says.
		worked := pod.Status != nil && pod.Status.Phase != control.Idle
		return !worked || !d.reached(d.RetryAt)
	default:
		return !d.vanished(pod)
	}
}

func (d *decision) keepPods(names []string) {
	for _, name := range names {
		d.keep[name] = true
	}
}

// dismiss has those pods of a lineup replaced that the attempt does not run on.
func (d *decision) dismiss(candidates lineup) {
	for _, name := range candidates.pods {
		d.keep[name] = slices.Contains(d.Attempt.Pods, name)
	}
}

// keepForRollback spares the last good version's pods, and their disks, while a new version proves itself.
func (d *decision) keepForRollback() {
	if !d.mayRollBack() || d.Policy.Recreate {
		return
	}
	for _, pod := range d.Pods {
		if pod.Template == d.Revisions[d.Good].Template && pod.Live {
			d.keep[pod.Name] = true
		}
	}
}

// obstacle says what keeps a lineup's pods from answering, if more than time does.
func (d *decision) obstacle(waiting lineup) Problem {
	var obstacle Problem
	for _, name := range waiting.pods {
		if name == "" {
			obstacle = cmp.Or(obstacle, d.Refused)
		} else if pod := d.pod(name); !pod.Live {
			obstacle = cmp.Or(obstacle, pod.Problem)
		}
	}
	return obstacle
}

// blockedHealth gives the cluster time to remove an obstacle, say by adding a node, before calling for a person.
func (d *decision) blockedHealth() Health {
	if d.reached(d.Move.Since.Add(d.Policy.Timeout)) {
		return Stalled
	}
	return Troubled
}

func startingPods(waiting lineup) Problem {
	return Problem{"StartingPods", fmt.Sprintf("Waiting for %s to be ready.", pods(waiting.size()))}
}
