package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

const flinkScript = "hack/nexmark/flink.sh"

// flinkSQL is one JVM that runs flink/Scripts.java. It starts with the first request.
type flinkSQL struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

func (f *flinkSQL) time(ctx context.Context, script string, events int64) (result, error) {
	return f.ask(ctx, "time", script, strconv.FormatInt(events, 10), strconv.Itoa(wantedCheckpoints))
}

// table returns the rows and the digest of a query's final table.
func (f *flinkSQL) table(ctx context.Context, script string) (result, error) {
	printed := script + ".flink.jsonl"
	if _, err := f.ask(ctx, "print", script, printed); err != nil {
		return result{}, err
	}
	return digestFile(printed)
}

func (f *flinkSQL) ask(ctx context.Context, request ...string) (result, error) {
	if f.cmd == nil {
		if err := f.start(ctx); err != nil {
			return result{}, err
		}
	}
	if _, err := fmt.Fprintln(f.requests, strings.Join(request, "\t")); err != nil {
		return result{}, err
	}
	var answer struct {
		result
		Error string
	}
	if err := f.answers.Decode(&answer); err != nil {
		return result{}, fmt.Errorf("no answer from Flink: %w", err)
	}
	if answer.Error != "" {
		return result{}, errors.New(answer.Error)
	}
	return answer.result, nil
}

func (f *flinkSQL) start(ctx context.Context) error {
	cmd := command(ctx, flinkScript, "Scripts", "--memory", scriptMemory)
	cmd.Stderr = os.Stderr
	requests, err1 := cmd.StdinPipe()
	answers, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return err
	}
	f.cmd, f.requests, f.answers = cmd, requests, json.NewDecoder(answers)
	return nil
}

func (f *flinkSQL) stop() {
	if f.cmd != nil {
		f.requests.Close()
		_ = f.cmd.Wait() // every answer is in
	}
}
