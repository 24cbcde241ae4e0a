package main

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

//go:embed sql
var sqlFiles embed.FS

const (
	lastQuery = 22
	// eventsPerSecond is Nexmark's usual density in event time.
	eventsPerSecond = 10_000
	labelCount      = 10_000
	// scriptMemory is the state budget that `weir run` gives a script.
	scriptMemory = "256m"
)

func allQueries() (queries []string) {
	for i := range lastQuery + 1 {
		queries = append(queries, fmt.Sprint("q", i))
	}
	return queries
}

// A dataset is a stream of events, and a folder with the files and scripts that go with it.
type dataset struct {
	events.Stream
	folder string
}

func newDataset(folder string, stream events.Stream) (dataset, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return dataset{}, err
	}
	var labels []byte
	for id := range labelCount {
		labels = fmt.Appendf(labels, "%d,label-%d,2026-01-01 00:00:00\n", id, id)
	}
	err = errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "labels.csv"), labels, 0o600))
	return dataset{stream, folder}, err
}

func (d dataset) eventsFile() string { return filepath.Join(d.folder, "events.json") }

// writeEvents returns the options of a table that reads the file.
func (d dataset) writeEvents() (source string, err error) {
	file, err := os.Create(d.eventsFile())
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	for event := range d.All() {
		_, _ = out.Write(append(event.JSON(), '\n')) // Flush reports the error
	}
	source = fmt.Sprintf("'connector' = 'filesystem', 'path' = '%s', 'format' = 'json'", file.Name())
	return source, errors.Join(out.Flush(), file.Close())
}

// timedScript writes a script that computes a query's rows and, but for q10, discards them.
func (d dataset) timedScript(source, query string) (path string, err error) {
	if query == "q10" {
		// An earlier run's files would add to the time.
		if err := os.RemoveAll(filepath.Join(d.folder, "archive")); err != nil {
			return "", err
		}
		return d.script(query, source, query, "files")
	}
	return d.script(query, source, query, "blackhole")
}

func (d dataset) printingScript(source, query string) (path string, err error) {
	return d.script(query+"-print", source, query, "print")
}

func (d dataset) script(name, source, query, sink string) (path string, err error) {
	path = filepath.Join(d.folder, name+".sql")
	return path, writeScript(path, strings.NewReplacer("${source}", source, "${folder}", d.folder), "events", query, sink)
}

// writeScript joins files of the folder sql, and fills their variables in.
func writeScript(path string, variables *strings.Replacer, parts ...string) error {
	var texts []string
	for _, part := range parts {
		text, err := sqlFiles.ReadFile("sql/" + part + ".sql")
		if err != nil {
			return err
		}
		texts = append(texts, variables.Replace(string(text)))
	}
	return os.WriteFile(path, []byte(strings.Join(texts, "\n")), 0o600)
}

// writeScripts leaves the events and a whole script for each query in a folder, to run or profile by hand.
func writeScripts(_ context.Context, flags *flag.FlagSet, args []string) error {
	stream := events.Stream{PerSecond: eventsPerSecond}
	folder := flags.String("folder", "bin/scripts", "`folder` to write")
	flags.Int64Var(&stream.Count, "events", 1_000_000, "number of events")
	flags.Uint64Var(&stream.Seed, "seed", 1, "seed of the generator")
	flags.BoolVar(&stream.OneHotAuction, "hot", false, "make half of all events bids on one auction")
	if err := flags.Parse(args); err != nil {
		return err
	}
	d, err := newDataset(*folder, stream)
	if err != nil {
		return err
	}
	source, err := d.writeEvents()
	if err != nil {
		return err
	}
	for _, query := range allQueries() {
		_, err1 := d.timedScript(source, query)
		_, err2 := d.printingScript(source, query)
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
	}
	return nil
}
