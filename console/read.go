package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/dashboard"
)

const (
	streamJobs = "streamjobs"
	savepoints = "savepoints"

	// A lead that is lost must not hold up what the resources can tell.
	figuresTimeout = 3 * time.Second
	// The figures come from the user's image, which could send anything.
	mostFigureBytes = 64 << 20
	mostEvents      = 50
)

func (c *Cluster) jobs(ctx context.Context) (*v1alpha1.StreamJobList, error) {
	var list v1alpha1.StreamJobList
	err := c.weir.Get().NamespaceIfScoped(c.namespace, c.namespace != "").Resource(streamJobs).Do(ctx).Into(&list)
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("StreamJobList"))
	return &list, c.explain(err)
}

func (c *Cluster) job(ctx context.Context, namespace, name string) (*v1alpha1.StreamJob, error) {
	missing := dashboard.NotFoundError(fmt.Sprintf("namespace %q has no StreamJob %q; `weir status -A` lists all jobs", namespace, name))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, missing
	}
	var job v1alpha1.StreamJob
	err := c.weir.Get().Namespace(namespace).Resource(streamJobs).Name(name).Do(ctx).Into(&job)
	if apierrors.IsNotFound(err) && !notInstalled(err) {
		return nil, missing
	}
	job.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("StreamJob"))
	return &job, c.explain(err)
}

// savepointsOf returns a job's savepoints, newest first.
func (c *Cluster) savepointsOf(ctx context.Context, job *v1alpha1.StreamJob) ([]dashboard.Savepoint, error) {
	var list v1alpha1.SavepointList
	if err := c.weir.Get().Namespace(job.Namespace).Resource(savepoints).Do(ctx).Into(&list); err != nil {
		return nil, c.explain(err)
	}
	var rows []dashboard.Savepoint
	for _, each := range list.Items {
		if each.Spec.JobRef.Name != job.Name { // a field selector for this needs Kubernetes 1.31
			continue
		}
		row := dashboard.Savepoint{
			Name: each.Name, Phase: string(cmp.Or(each.Status.Phase, v1alpha1.SavepointPending)),
			Created: each.CreationTimestamp.Time, SizeBytes: each.Status.SizeBytes, Detail: readyMessage(each.Status.Conditions),
		}
		if each.Status.Phase == v1alpha1.SavepointCompleted {
			row.Detail = each.Status.Location
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b dashboard.Savepoint) int { return b.Created.Compare(a.Created) })
	return rows, nil
}

var scalingReasons = []autoscale.Reason{
	autoscale.ScaledUp, autoscale.ScaledDown, autoscale.Steady,
	autoscale.AtMaximum, autoscale.HotKey, autoscale.SlowSink, autoscale.TooFewSplits, autoscale.NoGain,
	"Rescaled",
}

// eventsOf returns a job's latest Events, newest first.
func (c *Cluster) eventsOf(ctx context.Context, job *v1alpha1.StreamJob) ([]dashboard.Event, error) {
	var list corev1.EventList
	request := c.core.Get().Namespace(job.Namespace).Resource("events").Param("fieldSelector", "involvedObject.uid="+string(job.UID))
	if err := request.Do(ctx).Into(&list); err != nil {
		return nil, c.explain(err)
	}
	var rows []dashboard.Event
	// Names end in the time of creation, so going backward orders those of the same second.
	for _, each := range slices.Backward(list.Items) {
		// Which of these is set depends on the API that wrote the Event, and on whether it was repeated.
		times := []time.Time{each.LastTimestamp.Time, each.EventTime.Time}
		if each.Series != nil {
			times = append(times, each.Series.LastObservedTime.Time)
		}
		rows = append(rows, dashboard.Event{
			Time: slices.MaxFunc(times, time.Time.Compare), Reason: each.Reason, Message: each.Message,
			Warning: each.Type == corev1.EventTypeWarning, Scaling: slices.Contains(scalingReasons, autoscale.Reason(each.Reason)),
		})
	}
	slices.SortStableFunc(rows, func(a, b dashboard.Event) int { return b.Time.Compare(a.Time) })
	return rows[:min(len(rows), mostEvents)], nil
}

// figuresOf asks a job's lead through the API server. The figures are empty if the job is not running, or that fails.
func (c *Cluster) figuresOf(ctx context.Context, job *v1alpha1.StreamJob) (control.LeadStatus, error) {
	if len(job.Status.Workers) == 0 || !meta.IsStatusConditionTrue(job.Status.Conditions, v1alpha1.ConditionRunning) {
		return control.LeadStatus{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, figuresTimeout)
	defer cancel()
	lead := job.Status.Workers[0]
	body, err := c.core.Get().Namespace(job.Namespace).Resource("pods").Name(lead + ":" + strconv.Itoa(control.HTTPPort)).
		SubResource("proxy").Suffix("figures").MaxRetries(0).Stream(ctx)
	if apierrors.IsForbidden(err) {
		return control.LeadStatus{}, fmt.Errorf("live figures need the right to get pods/proxy in namespace %q", job.Namespace)
	}
	if err != nil && ctx.Err() != nil {
		return control.LeadStatus{}, fmt.Errorf("pod %s did not answer the API server on port %d within %v", lead, control.HTTPPort, figuresTimeout)
	}
	if err != nil {
		return control.LeadStatus{}, fmt.Errorf("pod %s gave no figures: %w", lead, c.explain(err))
	}
	defer func() { _ = body.Close() }() // it was only read
	var figures control.LeadStatus
	if err := json.NewDecoder(io.LimitReader(body, mostFigureBytes)).Decode(&figures); err != nil {
		return control.LeadStatus{}, fmt.Errorf("the figures of pod %s cannot be read: %w", lead, err)
	}
	return figures, nil
}

// readyMessage is the operator's one sentence on a resource.
func readyMessage(conditions []metav1.Condition) string {
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); ready != nil {
		return ready.Message
	}
	return "Waiting for the operator."
}
