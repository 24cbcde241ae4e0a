// Package launch turns a process into a worker, or into a job that runs by itself. The weir
// command and users' job binaries share it. It is not part of Weir's Go API.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/statusline"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/graph"
)

// drainWithin leaves part of a pod's default grace period of 30 s for the exit.
const drainWithin = 25 * time.Second

// UntilSignal returns a context that ends at the first SIGINT or SIGTERM. A second one ends the process.
func UntilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// NewLogger logs to standard error, at the level in the environment or else at fallback.
func NewLogger(fallback slog.Level) (*slog.Logger, error) {
	level := fallback
	if text := os.Getenv(control.EnvLogLevel); text != "" {
		if err := level.UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("%s is %q; use debug, info, warn or error", control.EnvLogLevel, text)
		}
	}
	out := redact.Writer{To: statusline.Writer{File: os.Stderr}}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), nil
}

// Serve is a worker pod. When ctx ends it has the job checkpoint, and returns.
func Serve(ctx context.Context, build func(jobconfig.Config) (*graph.Graph, error)) error {
	options, err := optionsFromEnv()
	if err != nil {
		return err
	}
	options.Build = build
	peers, err := listen(ctx, control.EnvListen, control.Port)
	if err != nil {
		return err
	}
	probes, err := listen(ctx, control.EnvHTTPListen, control.HTTPPort)
	if err != nil {
		return errors.Join(err, peers.Close())
	}

	w := worker.New(options)
	web := &http.Server{Handler: w.Handler(), ReadHeaderTimeout: 10 * time.Second}
	// The servers outlast ctx, because draining needs them.
	lasting, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	servers, serving := errgroup.WithContext(lasting)
	servers.Go(func() error { return w.Serve(serving, peers) })
	servers.Go(func() error { return web.Serve(probes) })
	servers.Go(func() error { return logChanges(serving, w, options.Logger) })
	options.Logger.Info("waiting for a deployment", "address", peers.Addr().String())

	select {
	case <-ctx.Done():
		draining, cancel := context.WithTimeout(serving, drainWithin)
		w.Drain(draining)
		cancel()
	case <-serving.Done():
	}
	closeErr := errors.Join(w.Close(), web.Close())
	stopServing()
	if err := servers.Wait(); ctx.Err() == nil {
		return err
	}
	return closeErr
}

func optionsFromEnv() (options worker.Options, err error) {
	options.Storage, options.SecretsDir = objstore.FromEnv(), os.Getenv(control.EnvSecretsDir)
	options.Dir = cmp.Or(os.Getenv(control.EnvStateDir), filepath.Join(os.TempDir(), "weir-worker"))
	options.Logger, err = NewLogger(slog.LevelInfo)
	if err != nil {
		return options, err
	}
	if text := os.Getenv(control.EnvMemoryLimit); text != "" {
		options.MemoryLimit, err = strconv.ParseInt(text, 10, 64)
		if err != nil {
			return options, fmt.Errorf("%s is %q, which is not a number of bytes", control.EnvMemoryLimit, text)
		}
	}
	dir := os.Getenv(control.EnvTLSDir)
	if dir == "" {
		return options, fmt.Errorf("%s is not set: a worker is started by the operator; to run a job here, use `weir run`", control.EnvTLSDir)
	}
	options.TLS, err = rpc.WorkerTLS(dir)
	return options, err
}

func listen(ctx context.Context, override string, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(os.Getenv(override), ":"+strconv.Itoa(port)))
}

// logChanges logs each new phase and each new trouble with checkpoints.
func logChanges(ctx context.Context, w *worker.Worker, logger *slog.Logger) error {
	last, lastTrouble := control.Status{Phase: control.Idle}, ""
	return w.Watch(ctx, func(status control.Status) error {
		switch {
		case status.Phase == last.Phase && status.Sequence == last.Sequence:
		case status.Failure != nil:
			logger.Warn("the attempt has ended", "deployment", status.Sequence, "reason", status.Failure.Reason, "cause", status.Failure.Message)
		default:
			logger.Info("the attempt is "+string(status.Phase), "deployment", status.Sequence, "attempt", status.Attempt)
		}
		last = status
		if status.Lead == nil {
			return nil
		}
		trouble := cmp.Or(status.Lead.StorageError, status.Lead.CheckpointError)
		if trouble != "" && trouble != lastTrouble {
			logger.Warn(trouble)
		}
		lastTrouble = trouble
		return nil
	})
}
