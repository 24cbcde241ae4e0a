package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/controllers/jobspec"
)

// mendingPoll is how often defaults with a mistake are read again.
const mendingPoll = 2 * time.Second

// operatorDefaults is the content of the --defaults file.
//
// With a mistake in it the operator still looks after the versions of jobs that exist, which have their defaults
// frozen in. It makes no new version, since one without the defaults might keep no state.
type operatorDefaults struct {
	path string
	// settings is empty if there is a mistake.
	settings jobspec.Defaults
	mistake  error
}

// readDefaults fails only if the file cannot be read.
func readDefaults(path string) (operatorDefaults, error) {
	if path == "" {
		return operatorDefaults{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return operatorDefaults{}, fmt.Errorf("--defaults: %w", err)
	}
	settings, mistake := jobspec.ParseDefaults(text)
	if mistake == nil {
		mistake = checkPodTemplate(settings)
	}
	if mistake != nil {
		return operatorDefaults{path: path, mistake: fmt.Errorf("%s: %w", path, mistake)}, nil
	}
	return operatorDefaults{path: path, settings: settings}, nil
}

// checkPodTemplate tries the default template on a job that fits any memory limit.
func checkPodTemplate(settings jobspec.Defaults) error {
	var least v1alpha1.StreamJob
	least.Spec.State.Memory.Size = new(resource.MustParse("1Mi"))
	template := jobspec.Defaults{Worker: v1alpha1.WorkerSpec{PodTemplate: settings.Worker.PodTemplate}}
	_, err := checkSettings(&least, template)
	return err
}

func (d operatorDefaults) problem() rollout.Problem {
	const waiting = "This spec waits until whoever runs Weir mends the operator's defaults. "
	return rollout.Problem{Reason: "InvalidDefaults", Message: waiting + d.mistake.Error()}
}

// setUp keeps a replica with a mistake from being ready, so that a rolling update stops and leaves the old replicas.
func (d operatorDefaults) setUp(mgr manager.Manager) error {
	return errors.Join(mgr.AddReadyzCheck("defaults", func(*http.Request) error { return d.mistake }), mgr.Add(d))
}

// NeedLeaderElection is false, because each replica has its own defaults.
func (operatorDefaults) NeedLeaderElection() bool { return false }

// Start ends the operator once a mistake has been mended in place, so that its container starts again with the file.
func (d operatorDefaults) Start(ctx context.Context) error {
	if d.mistake == nil {
		return nil
	}
	log.FromContext(ctx).Error(d.mistake, "The defaults have a mistake; jobs run on, but none is started or upgraded")
	mended := func(context.Context) (bool, error) {
		now, err := readDefaults(d.path)
		return err == nil && now.mistake == nil, nil
	}
	if err := wait.PollUntilContextCancel(ctx, mendingPoll, false, mended); wait.Interrupted(err) {
		return nil
	}
	return fmt.Errorf("%s has been mended; the operator must start again to take it up", d.path)
}
