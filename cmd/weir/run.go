package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

func newRunCommand() *cobra.Command {
	var (
		flags launch.Flags
		env   pipeline.Env
	)
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a SQL script or a StreamJob manifest in this process",
		Long: `Run a SQL script, whose name ends in .sql, or a StreamJob manifest in this process.
Results go to the job's sinks, and progress to standard error.

Without --storage nothing is kept, and the manifest's checkpoint storage is never touched. With it,
Ctrl-C takes a checkpoint and stops, and the next run resumes there, at any parallelism.`,
		Args: takes(1),
		RunE: func(command *cobra.Command, args []string) error {
			whileLoading := warning.Open(func(w warning.Warning) { command.PrintErrln("Warning:", w.Message) })
			run, err := loadLocal(args[0], env)
			whileLoading.Close()
			if err != nil {
				return err
			}
			return launch.Run(command.Context(), run, flags)
		},
	}
	shared := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.Register(shared)
	command.Flags().AddGoFlagSet(shared)
	command.Flags().StringVar(&env.SecretsDir, "secrets", os.Getenv(control.EnvSecretsDir), "read the Secrets that the pipeline names from `DIR`/<secret>/<key>")
	env.Values = addVarFlag(command)
	return command
}

// loadLocal reads a manifest or a script as a job for this process.
func loadLocal(path string, env pipeline.Env) (run worker.Local, err error) {
	job, _, err := pipeline.InspectWith(path, env.Values)
	if err != nil {
		return run, err
	}
	return localOf(job, path, env)
}

// localOf makes a job for this process of one that was read from path.
func localOf(job *v1alpha1.StreamJob, path string, env pipeline.Env) (run worker.Local, err error) {
	if job.Spec.Image != "" {
		return run, fmt.Errorf("%s has no spec.pipeline; a job written in Go runs by itself, so start its binary", path)
	}
	env.Variables = job.Spec.Variables
	run.Job, err = jobspec.Config(job)
	if err != nil {
		return run, fmt.Errorf("%s: %w", path, err)
	}
	// A manifest saved from a cluster carries a uid, but this run is not that job.
	run.Job.UID, run.Job.Revision = "", localRevision(append(run.Job.Pipeline, run.Job.SQL...), env)
	run.Parallelism = int(job.Spec.Parallelism)
	run.Script, run.Plan = pipeline.ShowScript(&job.Spec, env.Values)
	if err := pointAtStorage(job.Spec.Checkpoint.Storage); err != nil {
		return run, err
	}
	run.Graph, err = pipeline.CompileJob(&job.Spec, env.For(path))
	if err != nil {
		return run, inFile(path, err)
	}
	return run, nil
}

// inFile names the manifest in an error. The errors of a script's file name it already.
func inFile(path string, err error) error {
	if planning.IsScript(path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// localRevision names a version of a job. Checkpoints record it, so no Secret goes into it.
func localRevision(spec []byte, env pipeline.Env) string {
	spec = slices.Clone(spec)
	for _, variable := range env.Variables {
		value, given := env.Values[variable.Name]
		if !given && variable.Value != nil {
			value = *variable.Value
		}
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			spec = strconv.AppendQuote(spec, value)
		}
	}
	return fmt.Sprintf("%.5x", sha256.Sum256(spec))
}

// pointAtStorage points paths in storage where a pod's environment would, unless this one says otherwise.
func pointAtStorage(storage v1alpha1.StorageSpec) error {
	endpoint := objstore.VariablesOf(string(storage.URL)).Endpoint
	for name, value := range map[string]string{endpoint: storage.Endpoint, "AWS_REGION": storage.Region} {
		if value != "" && os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("spec.checkpoint.storage: %w", err)
			}
		}
	}
	return nil
}
