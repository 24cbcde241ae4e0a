package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/pipeline/jobtest"
)

func newTestCommand() *cobra.Command {
	var options jobtest.Options
	command := &cobra.Command{
		Use:   "test [FILE...]",
		Short: "Run the cases in NAME.test.yaml against the script or manifest NAME, without opening a connector",
		Long: "Run the cases in NAME.test.yaml against the script or manifest NAME, without opening a connector.\n\n" +
			"A FILE may also be the job itself, or a folder. The default is the current folder.",
		RunE: func(command *cobra.Command, args []string) error {
			paths, err := findCases(args)
			if err != nil {
				return err
			}
			report := testReport{out: command.OutOrStdout()}
			for _, path := range paths {
				if err := command.Context().Err(); err != nil {
					return err
				}
				report.run(path, options)
			}
			return report.conclude()
		},
	}
	command.Flags().BoolVar(&options.Update, "update", false,
		"write the rows that the sinks get into the file, where it expects others")
	options.Values = addVarFlag(command)
	return command
}

func findCases(args []string) (paths []string, _ error) {
	if len(args) == 0 {
		return jobtest.Find(".")
	}
	for _, arg := range args {
		found, err := jobtest.Find(arg)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

type testReport struct {
	out io.Writer
	// broken counts the files that could not be run.
	cases, failed, broken int
}

func (r *testReport) run(path string, options jobtest.Options) {
	results, err := jobtest.Run(path, options)
	if err != nil {
		r.broken++
		r.print("ERROR", path, err.Error())
		return
	}
	for _, result := range results {
		r.cases++
		switch title := path + ": " + result.Name; {
		case result.Faults != nil:
			r.failed++
			r.print("FAIL", title, slices.Concat(result.Faults, result.Warnings)...)
		case result.Updated:
			r.print("updated", title)
		default:
			r.print("ok", title)
		}
	}
}

func (r *testReport) print(verdict, title string, details ...string) {
	text := fmt.Sprintf("%-7s %s", verdict, printable.Line(title))
	for _, detail := range details {
		text += strings.ReplaceAll("\n"+detail, "\n", "\n  ")
	}
	_, _ = fmt.Fprintln(r.out, printable.Text(redact.Text(text)))
}

func (r *testReport) conclude() error {
	switch {
	case r.broken > 0:
		return fmt.Errorf("files that could not be run: %d; cases that failed: %d of %d", r.broken, r.failed, r.cases)
	case r.failed > 0:
		return fmt.Errorf("cases that failed: %d of %d", r.failed, r.cases)
	}
	_, err := fmt.Fprintf(r.out, "cases that passed: %d of %[1]d\n", r.cases)
	return err
}
