package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// addVarFlag adds --var to a command, and returns the map that it fills.
func addVarFlag(command *cobra.Command) map[string]string {
	values := map[string]string{}
	command.Flags().Func("var", "give one of spec.variables, or a script's ${NAME}, a value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if !found {
			return errors.New("write it as NAME=VALUE")
		}
		values[name] = value
		return nil
	})
	return values
}
