package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirstream/weir/internal/control"
)

//go:generate go test -run ^TestCLIReference$ . -update

var update = flag.Bool("update", false, "rewrite the generated part of docs/cli.md")

const (
	cliPage   = "../../docs/cli.md"
	cliMarker = "<!-- The rest is written from the commands' own help, by make generate. -->\n"
)

func TestCLIReference(t *testing.T) {
	t.Setenv(control.EnvSecretsDir, "") // it is a flag's default
	page, err := os.ReadFile(cliPage)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, found := strings.Cut(string(page), cliMarker)
	if !found {
		t.Fatalf("%s has lost the line %s", cliPage, cliMarker)
	}
	commands := documented(newRootCommand())
	want := prose + cliMarker + "\n## Commands\n\n| Command | Does |\n|---|---|\n"
	for _, command := range commands {
		want += fmt.Sprintf("| [`%s`](#%s) | %s |\n", command.CommandPath(), strings.ReplaceAll(command.CommandPath(), " ", "-"), command.Short)
	}
	for _, command := range commands {
		want += helpAsMarkdown(command)
	}
	if *update {
		if err := os.WriteFile(cliPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s no longer says what the commands do; run `make generate`", cliPage)
	}
}

func TestExamplesNameRealCommandsAndFlags(t *testing.T) {
	for _, command := range documented(newRootCommand()) {
		for line := range strings.Lines(command.Example) {
			line, _, _ = strings.Cut(line, "|")
			words := strings.Fields(line)
			if len(words) == 0 || words[0] != "weir" {
				continue
			}
			found, args, err := newRootCommand().Find(words[1:])
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}

// documented lists the commands under parent that help shows, each before its own.
func documented(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			commands = slices.Concat(commands, []*cobra.Command{command}, documented(command))
		}
	}
	return commands
}

func helpAsMarkdown(command *cobra.Command) string {
	escape := strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`)
	text := fmt.Sprintf("\n### %s\n\n", command.CommandPath())
	if command.Runnable() {
		text += fmt.Sprintf("`%s`\n\n", command.UseLine())
	}
	if command.Long != "" {
		text += escape.Replace(command.Long) + "\n"
	} else {
		text += command.Short + ".\n"
	}
	if command.HasAvailableLocalFlags() {
		text += "\n| Flag | Does |\n|---|---|\n"
	}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if usage = escape.Replace(usage); !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += fmt.Sprintf(" (default `%s`)", f.DefValue)
		}
		text += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(name, "|", `\|`), strings.ReplaceAll(usage, "|", `\|`))
	})
	if command.Example != "" {
		text += "\n```sh\n" + strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:] + "\n```\n"
	}
	return text
}
