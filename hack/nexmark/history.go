package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// A history holds the last result of each kind of run, so that the next starts with the right interval.
type history struct {
	file string
	runs map[string]result
}

func loadHistory(file string) (*history, error) {
	h := &history{file: file, runs: map[string]result{}}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &h.runs)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w; delete it to start over", file, err)
	}
	return h, nil
}

func (h *history) remember(key string, r result) error {
	h.runs[key] = r
	text, err := json.MarshalIndent(h.runs, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(h.file, text, 0o600)
}
