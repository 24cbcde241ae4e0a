package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/controllers"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/worker/launch"
)

// validation is one run of `weir validate`.
type validation struct {
	command *cobra.Command
	against string
	sql     bool
	values  map[string]string
}

// foundJob is a job in one of the files.
type foundJob struct {
	pipeline.Inspection
	file string
	// place is the file, and the line too if that holds several jobs.
	place string
}

func (j foundJob) sameName(other foundJob) bool {
	if j.Job == nil || other.Job == nil {
		return false
	}
	return j.Job.Name == other.Job.Name && j.Job.Namespace == other.Job.Namespace
}

func newValidateCommand() *cobra.Command {
	v := &validation{}
	v.command = &cobra.Command{
		Use:   "validate FILE...",
		Short: "Report the mistakes in SQL scripts and StreamJob manifests, without running them",
		Long: "Report the mistakes in SQL scripts and StreamJob manifests, without running them.\n\n" +
			"A manifest may hold several jobs, and objects of other kinds, which are passed over. The FILE - is standard input.",
		RunE: func(_ *cobra.Command, paths []string) error { return v.run(paths) },
	}
	v.command.Flags().StringVar(&v.against, "against", "", launch.AgainstUsage)
	v.command.Flags().BoolVar(&v.sql, "sql", false, "read standard input as a SQL script, and not as manifests")
	v.values = addVarFlag(v.command)
	return v.command
}

// run goes on after a mistake, so that one run finds those of all jobs.
func (v *validation) run(paths []string) error {
	if len(paths) == 0 {
		return fmt.Errorf("got 0 arguments; the usage is `%s`, with - for standard input", v.command.UseLine())
	}
	var jobs []foundJob
	var mistakes []error
	for _, path := range paths {
		found, err := v.read(path, len(paths) > 1)
		jobs, mistakes = append(jobs, found...), append(mistakes, err)
	}
	if v.against != "" && len(jobs) > 1 {
		return fmt.Errorf("--against compares one job with stored state, but there are %d", len(jobs))
	}
	for _, job := range jobs {
		mistakes = append(mistakes, v.check(job, len(jobs) > 1))
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	if len(jobs) == 0 {
		return errors.New("none of the files holds a document with `kind: StreamJob`")
	}
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		takes := func(job foundJob) bool { _, taken := job.Values[name]; return taken }
		if !slices.ContainsFunc(jobs, takes) {
			return fmt.Errorf("--var %s: no job has it in spec.variables", name)
		}
	}
	return nil
}

func (v *validation) read(path string, amongOthers bool) ([]foundJob, error) {
	name, text := path, v.command.InOrStdin()
	switch {
	case path == "-" && v.sql:
		name = "stdin.sql"
	case path == "-":
		name = "stdin"
	default:
		file, err := os.Open(path)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("cannot read %s: %w", path, cause.Err)
		}
		defer file.Close()
		text = file
	}
	inspections, err := pipeline.InspectAll(name, text, v.values, amongOthers)
	if err == nil && len(inspections) == 0 && !amongOthers {
		err = fmt.Errorf("%s holds no document with `kind: StreamJob`", name)
	}
	if err != nil && name == "stdin" {
		return nil, fmt.Errorf("%w (for a SQL script, give --sql)", err)
	}
	if err == nil && len(inspections) == 0 {
		v.command.PrintErrln(printable.Text(name), "holds no StreamJob, and is passed over")
	}
	var jobs []foundJob
	for _, inspection := range inspections {
		job := foundJob{Inspection: inspection, file: name, place: name}
		if len(inspections) > 1 {
			job.place = fmt.Sprintf("%s:%d", name, inspection.Line)
		}
		if slices.ContainsFunc(jobs, job.sameName) {
			job.Warnings = append(job.Warnings, job.place+": an earlier job has the same name, and this one would replace it")
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func (v *validation) check(job foundJob, amongOthers bool) error {
	if job.Mistakes != nil {
		return job.Mistakes
	}
	inCluster, err := clusterWarnings(job)
	if err != nil {
		return fmt.Errorf("%s: %w", job.place, err)
	}
	for _, warning := range job.Warnings {
		v.command.PrintErrln("warning:", printable.Text(warning))
	}
	for _, warning := range inCluster {
		if amongOthers {
			warning = job.place + ": " + warning
		}
		v.command.PrintErrln("warning:", printable.Text(warning))
	}
	if v.against != "" {
		run, err := localOf(job.Job, job.file, pipeline.Env{SkipSecrets: true, Values: job.Values})
		if err != nil {
			return err
		}
		return launch.CheckAgainst(v.command.Context(), run, v.against)
	}
	subject := job.place
	if job.place != job.file {
		subject += ": " + job.Job.Name
	}
	_, err = fmt.Fprintf(v.command.OutOrStdout(), "%s is valid\n", subject)
	return err
}

// clusterWarnings makes the checks that matter only in a cluster.
func clusterWarnings(job foundJob) (warnings []string, err error) {
	if !planning.IsScript(job.file) {
		warnings, err = controllers.Check(job.Job)
		if err != nil {
			return nil, err
		}
	}
	for _, variable := range job.Job.Spec.Variables {
		if variable.Value == nil && variable.ValueFrom == nil {
			warnings = append(warnings, fmt.Sprintf("spec.variables: a cluster needs a value or valueFrom for %q", variable.Name))
		}
	}
	return warnings, nil
}
