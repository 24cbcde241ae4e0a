package main

import (
	"strings"
	"testing"
)

// The results for 100,000 events of seed 1. Flink's SQL and DataStream versions give the same.
var expected = map[string]change{
	"q0":  {92000, 0x105ea9ce6aaa4f26},
	"q4":  {5, 0x36101168714d4ce7},
	"q5":  {9, 0xa38208d2e6ce07fd},
	"q8":  {912, 0x2a06bb0195d2beae},
	"q9":  {5580, 0x4a99d2a2ca704e0c},
	"q11": {1915, 0xabc5723e638a8d46},
	"q18": {28285, 0x1f24bcf2c3542364},
	"q19": {43863, 0x67d43c2c1fccae37},
	"q20": {15398, 0x52b720730db1fa1c},
}

func TestDigests(t *testing.T) {
	for name := range queries {
		for variant, flags := range map[string]string{
			"defaults":               "",
			"little memory, 3 tasks": "--memory 16m --parallelism 3 --checkpoint-interval 100ms",
			"heap":                   "--backend heap --checkpoint-interval 100ms",
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				s, err := parseSettings(strings.Fields("--events 100000 --seed 1 --query " + name + " " + flags))
				if err != nil {
					t.Fatal(err)
				}
				sink, err := run(t.Context(), s)
				if err != nil {
					t.Fatal(err)
				}
				if got, want := sink.total(), expected[name]; got != want {
					t.Errorf("got %d rows with digest %016x, want %d with %016x", got.Rows, got.Digest, want.Rows, want.Digest)
				}
			})
		}
	}
}

func TestBadSettingsNameTheFlag(t *testing.T) {
	for _, bad := range []string{"--query q1", "--backend rocksdb", "--events -1", "--parallelism 0", "--checkpoint-interval 0s"} {
		args := strings.Fields(bad)
		if _, err := parseSettings(append([]string{"--query", "q0"}, args...)); err == nil || !strings.Contains(err.Error(), args[0]) {
			t.Errorf("%s: got error %v", bad, err)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"256m": 256 << 20, "256Mi": 256 << 20, "1GiB": 1 << 30, "512kb": 512 << 10, "0m": 0, "1.5g": 0, "lots": 0} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s is %d (%v), want %d", text, got, err, want)
		}
	}
}
