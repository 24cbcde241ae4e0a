package jobspec

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/internal/jobconfig"
)

func parse(t *testing.T, text string) *v1alpha1.StreamJobSpec {
	t.Helper()
	var spec v1alpha1.StreamJobSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return &spec
}

func TestConfigCarriesEverySetting(t *testing.T) {
	job := &v1alpha1.StreamJob{Spec: *parse(t, `
maxParallelism: 64
worker: {slots: 2, localStorage: {size: 1Gi}}
state:
  backend: Heap
  memory: {size: 64Mi}
  tuning: {blockCacheSize: 8Mi, writeBufferSize: 4Mi, writeBufferCount: 3, compactionThreads: 2, bloomBits: 0, compression: Zstd}
checkpoint: {interval: 1d, timeout: 1m, retain: 5, storage: {url: "s3://b/c"}}
restore: {url: "s3://b/s", generation: 2, required: true, dropState: [a], takeOver: true}`)}
	job.Name = "edits"
	want := jobconfig.Config{
		Namespace: "default", Name: "edits", MaxParallelism: 64, Slots: 2,
		State: jobconfig.State{Backend: jobconfig.Heap, MemoryBytes: 64 << 20, DiskBytes: 1 << 30, Tuning: jobconfig.Tuning{
			BlockCacheBytes: 8 << 20, WriteBufferBytes: 4 << 20, WriteBufferCount: 3, CompactionThreads: 2, BloomBits: new(0), Compression: "Zstd",
		}},
		Checkpoint: jobconfig.Checkpoint{Interval: 24 * time.Hour, Timeout: time.Minute, Retain: 5, URL: "s3://b/c"},
		Restore:    jobconfig.Restore{URL: "s3://b/s", Generation: 2, Required: true, DropState: []string{"a"}, TakeOver: true},
	}
	if got, err := Config(job); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	for text, want := range map[string]string{
		`parallelism: -1`:                                             "spec.parallelism: -1 is out of range",
		`{parallelism: 5, maxParallelism: 4}`:                         "spec.parallelism: 5 workers",
		`maxParallelism: 40000`:                                       "spec.maxParallelism:",
		`state: {backend: RocksDB}`:                                   "use one of Pebble, Heap",
		`state: {memory: {size: 256m}}`:                               "spec.state.memory.size: 256m is out of range",
		`state: {memory: {size: 9Ei}}`:                                "spec.state.memory.size:",
		`state: {memory: {fraction: "NaN"}}`:                          "spec.state.memory.fraction:",
		`state: {memory: {size: 1Gi, fraction: "0.5"}}`:               "not both",
		`state: {tuning: {writeBufferCount: 1}}`:                      "at least 2",
		`state: {memory: {size: 4Mi}, tuning: {blockCacheSize: 1Gi}}`: "spec.state.tuning.blockCacheSize: 1Gi leaves nothing",
		`checkpoint: {interval: 0s}`:                                  "spec.checkpoint.interval: 0s is too short",
		`checkpoint: {timeout: soon}`:                                 "spec.checkpoint.timeout:",
		`restore: {empty: true, url: "s3://b/s"}`:                     "at most one",
		`restore: {empty: true, required: true}`:                      "contradict",
		`restore: {generation: -1}`:                                   "-1 is negative",
		`savepoints: {schedule: "daily"}`:                             "spec.savepoints.schedule:",
		`savepoints: {schedule: "TZ=UTC"}`:                            "spec.savepoints.timeZone",
		`savepoints: {schedule: "0 0 30 2 *"}`:                        "never comes",
		`savepoints: {schedule: "@daily", timeZone: Mars/Olympus}`:    "spec.savepoints.timeZone:",
		`autoscale: {max: 4, targetUtilization: 700}`:                 "spec.autoscale.targetUtilization:",
		`autoscale: {min: 5, max: 4}`:                                 "spec.autoscale.max:",
	} {
		spec := parse(t, text)
		_, err := Config(&v1alpha1.StreamJob{Spec: *spec})
		if err == nil {
			_, err = PolicyOf(spec)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestPolicy(t *testing.T) {
	policy, err := PolicyOf(parse(t, `
restart: {backoff: 2s, maxBackoff: 10s}
autoscale: {max: 8, targetUtilization: 50, scaleDownDelay: 0s}
savepoints: {schedule: "0 3 * * *", timeZone: Asia/Tokyo}`))
	if err != nil {
		t.Fatal(err)
	}
	for failures, want := range map[int]time.Duration{1: 0, 2: 2 * time.Second, 4: 8 * time.Second, 5: 10 * time.Second, 1 << 40: 10 * time.Second} {
		if got := policy.Wait(failures); got != want {
			t.Errorf("after %d failures it waits %v, want %v", failures, got, want)
		}
	}
	if want := (autoscale.Policy{Max: 8, TargetUtilization: 0.5, ScaleDownDelay: time.Second}); policy.Autoscale != want {
		t.Errorf("the autoscaler's policy is %+v, want %+v", policy.Autoscale, want)
	}
	if next := policy.Schedule.Next(time.Unix(0, 0)).UTC(); next.Hour() != 18 {
		t.Errorf("3 o'clock in Tokyo falls on %v", next)
	}
}

func TestJobsOverrideDefaults(t *testing.T) {
	defaults, err := ParseDefaults([]byte(`
state: {backend: Heap, memory: {size: 1Gi}}
checkpoint: {interval: 30s, storage: {url: "s3://all", region: eu, caSecretRef: {name: ca}}}
upgrade: {savepoint: true}
worker:
  env: [{name: A, value: all}, {name: B, value: all}]
  podTemplate: {spec: {nodeSelector: {pool: streams}, priorityClassName: low}}`))
	if err != nil {
		t.Fatal(err)
	}
	own := parse(t, `
image: job
state: {memory: {fraction: "0.5"}}
checkpoint: {storage: {url: "s3://own", caConfigMapRef: {name: own}}}
upgrade: {savepoint: false}
worker:
  env: [{name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
  podTemplate: {spec: {priorityClassName: high}}`)
	want := parse(t, `
image: job
state: {backend: Heap, memory: {fraction: "0.5"}}
checkpoint: {interval: 30s, storage: {url: "s3://own", region: eu, caConfigMapRef: {name: own}}}
upgrade: {savepoint: false}
worker:
  env: [{name: A, value: all}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
  podTemplate: {spec: {nodeSelector: {pool: streams}, priorityClassName: high}}`)
	for range 2 { // the first must not change the defaults
		if got, err := defaults.Apply(own); err != nil || !equality.Semantic.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestBadDefaultsAreRefused(t *testing.T) {
	for _, text := range []string{"checkpont: {}", "image: job", "checkpoint: {interval: often}", "restart: {backoff: 0s}"} {
		if _, err := ParseDefaults([]byte(text)); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
