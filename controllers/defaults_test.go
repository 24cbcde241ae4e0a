package controllers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMistakeInTheDefaultsIsKeptAndNotReturned(t *testing.T) {
	for text, words := range map[string]string{
		`{}`: "<nil>",
		`{worker: {podTemplate: {spec: {containers: [{name: worker, resources: {limits: {memory: 128Mi}}}]}}}}`: "<nil>",
		`{checkpoint: {storage: {url: "s4://a"}}}`:                                                              "checkpoint.storage.url: must be",
		`{checkpoint: {storage: {url: /mnt/a}}}`:                                                                "<nil>",
		`{worker: {resources: {limits: {memroy: 1Gi}}}}`:                                                        "memroy",
		`{checkpoint: {intervall: 1s}}`:                                                                         "intervall",
		`{worker: {podTemplate: {spec: {nodeSelektor: {a: b}}}}}`:                                               "nodeSelektor",
	} {
		path := filepath.Join(t.TempDir(), "defaults.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if defaults, err := readDefaults(path); err != nil || !strings.Contains(fmt.Sprint(defaults.mistake), words) {
			t.Errorf("%s: got %v and %v, want %q", text, defaults.mistake, err, words)
		}
	}
}
