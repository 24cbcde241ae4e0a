package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weirstream/weir/cmd/internal/shell"
)

func newSQLCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sql",
		Short: "Run SQL statements one at a time, from a prompt or from standard input",
		Long: `Run SQL statements one at a time, from a prompt or from standard input. Each query or INSERT runs to its end,
or until Ctrl-C, and no state is kept. A query's result is a table that updates in place, or JSON Lines if
standard output is not a terminal.`,
		Args: takes(0),
		RunE: func(command *cobra.Command, _ []string) error {
			session := shell.New(command.OutOrStdout(), command.ErrOrStderr(), sizeOf(os.Stdout))
			input := int(os.Stdin.Fd())
			if !term.IsTerminal(input) {
				return session.RunScript(command.Context(), command.InOrStdin())
			}
			raw := func() (restore func() error, err error) {
				before, err := term.MakeRaw(input)
				return func() error { return term.Restore(input, before) }, err
			}
			// Ctrl-C stops a query rather than the shell.
			signal.Reset(syscall.SIGINT, syscall.SIGTERM)
			return session.Converse(context.WithoutCancel(command.Context()), shell.Keyboard{Reader: os.Stdin, Raw: raw})
		},
	}
}

// sizeOf returns nil unless the file is a terminal.
func sizeOf(file *os.File) func() (columns, lines int) {
	if !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return func() (columns, lines int) {
		if columns, lines, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns, lines
		}
		return 80, 24
	}
}
