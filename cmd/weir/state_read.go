package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/statetool"
)

const stepUsage = "show only the step with this `name`"

func newStateListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "ls URL",
		Short:   "List steps and states, with sizes, key counts, skew and the largest keys",
		Example: "  weir state ls s3://weir/checkpoints/default/edits",
		Args:    takes(1),
	}
	var options statetool.ListOptions
	flags := command.Flags()
	flags.StringVar(&options.Step, "step", "", stepUsage)
	flags.BoolVar(&options.Quick, "quick", false, "read only the manifest, and so count nothing")
	flags.IntVar(&options.Largest, "largest", 5, "name the `N` largest keys of each step")
	output := flags.StringP("output", "o", "text", "the `format`: text or json")
	return reading(command, func(from statetool.Source, _ []string) error {
		write := statetool.Summary.WriteText
		if *output == "json" {
			write = statetool.Summary.WriteJSON
		} else if *output != "text" {
			return fmt.Errorf("--output is %q; use text or json", *output)
		}
		summary, err := statetool.List(command.Context(), from, options)
		if err != nil {
			return err
		}
		return write(summary, command.OutOrStdout())
	})
}

func newStateGetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get URL KEY",
		Short: "Print the state of one key as JSON Lines",
		Long: `Print the state of one key as JSON Lines, reading only the blocks that may hold it.

KEY is JSON, as ls and export show it; a string needs no quotes. Put -- before a negative number.
It is an error if no step holds the key.`,
		Example: "  weir state get ./edits-backup card-7 --step velocity",
		Args:    takes(2),
	}
	filter := filterFlags(command)
	return reading(command, func(from statetool.Source, args []string) error {
		return untilPipeCloses(func() error { return statetool.Get(command.Context(), command.OutOrStdout(), from, *filter, args[0]) })
	})
}

func newStateExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export URL",
		Short: "Print all state as JSON Lines",
		Long: `Print all state as JSON Lines of {step, state, key, value}.

Each value, map entry and list element is one line. A map entry also has a mapKey, window state
a pane, and operator state a task in place of a key.`,
		Example: "  weir state export ./edits-backup --step hourly | jq .value",
		Args:    takes(1),
	}
	filter := filterFlags(command)
	command.Flags().BoolVar(&filter.Timers, "timers", false, "also show timers, with their time as the value")
	return reading(command, func(from statetool.Source, _ []string) error {
		return untilPipeCloses(func() error { return statetool.Export(command.Context(), command.OutOrStdout(), from, *filter) })
	})
}

func filterFlags(command *cobra.Command) *statetool.Filter {
	var raw bool
	var filter statetool.Filter
	command.Flags().BoolVar(&raw, "raw", false, "show a pipeline's aggregates as they are stored, in place of by name")
	command.PreRun = func(*cobra.Command, []string) {
		if !raw {
			filter.Presenter = pipeline.Presenter
		}
	}
	command.Flags().StringVar(&filter.Step, "step", "", stepUsage)
	command.Flags().StringVar(&filter.State, "state", "", "show only the state with this `name`")
	command.Flags().BoolVar(&filter.Expired, "expired", false, "also show what has outlived its TTL but is still stored")
	return &filter
}

// untilPipeCloses lets write remove its temporary files when a reader such as head has had enough.
func untilPipeCloses(write func() error) error {
	signal.Ignore(syscall.SIGPIPE)
	if err := write(); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
