// Command nexmark measures Weir on the Nexmark benchmark, and prints Markdown tables. The targets of hack/bench.mk
// run it from the root of the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// Each command declares its flags, and then parses args.
var commands = map[string]func(ctx context.Context, flags *flag.FlagSet, args []string) error{
	"go":        compareGo,
	"sql":       compareSQL,
	"languages": compareLanguages,
	"cores":     compareCores,
	"latency":   measureLatency,
	"scripts":   writeScripts,
}

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(args []string) error {
	if len(args) == 0 || commands[args[0]] == nil {
		return fmt.Errorf("name one of the commands %s", strings.Join(slices.Sorted(maps.Keys(commands)), ", "))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return commands[args[0]](ctx, flag.NewFlagSet(args[0], flag.ExitOnError), args[1:])
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}
