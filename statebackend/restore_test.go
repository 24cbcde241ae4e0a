package statebackend

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/testenv"
)

// valueSizes keep values in tables, and put them in blob files.
var valueSizes = map[string]int{"inline": 100, "separated": 1000}

func TestRescalingMovesFilesAndNotRows(t *testing.T) {
	for name, length := range valueSizes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			keys := 3 << 20 / length
			j := newJob(t, memoryOf(16<<20), textValue).start(2, nil)
			fill(j, keys, length)
			step := j.save()
			if separated := j.backends[0].store.Figures().BlobBytes > 0; separated != (name == "separated") {
				t.Errorf("values of %d bytes are separated: %v", length, separated)
			}
			for _, tasks := range []int{4, 3, 1} {
				j.replacePod()
				checkFilled(j.start(tasks, step), keys, length)
				j.settle()
				if step = j.save(); j.files.UploadedBytes() > sizeOf(step)/20 {
					t.Errorf("at %d tasks, the first checkpoint uploaded %d of %d bytes", tasks, j.files.UploadedBytes(), sizeOf(step))
				}
				for _, file := range filesOf(step) {
					if !slices.Contains(j.files.Usage().Held, file.Name) {
						t.Errorf("%s is in use but not held", file.Name)
					}
				}
			}
			j.until("tablets are merged", func() bool { return j.backends[0].store.Figures().Tablets <= 3 })
			checkFilled(j.start(2, j.save()), keys, length)
		})
	}
}

func TestRandomRescalesLeaveLittleBehind(t *testing.T) {
	t.Parallel()
	const keys, length = 4000, 200
	j, random := newJob(t, memoryOf(8<<20), textValue), rand.New(rand.NewPCG(1, 2))
	j.groups = 120
	fill(j.start(1, nil), keys, length)
	live := sizeOf(j.save())
	for range 15 {
		j.start(1+random.IntN(6), j.save())
		for range keys / 4 {
			key := random.IntN(keys)
			j.at(key).Set(noise(key, length))
		}
	}
	j.start(2, j.save())
	j.until("tablets are few and their files small", func() bool {
		step := j.save()
		return len(step.Parts[0].Tablets)+len(step.Parts[1].Tablets) <= 6 && sizeOf(step) < 2*live
	})
	j.until("only files in use are held", func() bool {
		step := j.save()
		return len(j.files.Usage().Held) == len(filesOf(step))
	})
	checkFilled(j, keys, length)
}

func TestCalmPutsCompactionsOff(t *testing.T) {
	t.Parallel()
	j := newJob(t, memoryOf(1<<20), textValue).start(1, nil)
	b := j.backends[0]
	b.Calm(time.Hour)
	for range 12 {
		fill(j, 1000, 400)
		checkFilled(j, 100, 400)
		j.save()
	}
	if figures := b.store.Figures(); figures.Compactions > 0 || figures.Runs < 12 {
		t.Errorf("while calm, there were %d compactions, which left %d runs", figures.Compactions, figures.Runs)
	}
	b.Calm(0)
	j.until("the runs are merged", func() bool { return b.store.Figures().Runs < 8 })
	checkFilled(j, 1000, 400)
}

func TestStateThatIsOnlyReadEndsInOneRun(t *testing.T) {
	t.Parallel()
	const keys, length = 20_000, 100
	j := newJob(t, memoryOf(64<<20), textValue).start(1, nil)
	var step *checkpoint.Step
	for part := range 4 {
		for key := part; key < keys; key += 4 {
			j.at(key).Set(noise(key, length))
		}
		step = j.save()
	}
	j.stopWorker()
	j.settings = memoryOf(1 << 20)
	b := j.start(1, step).backends[0]
	if runs := b.store.Figures().Runs; runs < 4 {
		t.Fatalf("four checkpoints left %d runs", runs)
	}
	j.save()
	j.until("the runs are merged", func() bool {
		checkFilled(j, keys, length)
		return b.store.Figures().Runs == 1
	})
}

func TestAFileThatTabletsShareCountsOnce(t *testing.T) {
	j := newJob(t, memoryOf(16<<20), textValue).start(1, nil)
	fill(j, 2000, 1000)
	step := j.start(3, j.save()).save()
	if got, most := j.start(1, step).backends[0].store.Size(), sizeOf(step); got > most {
		t.Errorf("the state takes %d bytes in storage, but is said to take %d", most, got)
	}
}

func TestLocalFilesAreReused(t *testing.T) {
	j := newJob(t, memoryOf(8<<20), textValue).start(2, nil)
	fill(j, 10_000, 100)
	step := j.save()
	for _, tc := range []struct {
		name   string
		before func()
	}{
		{"a new attempt", func() {}},
		{"a restarted container", j.stopWorker},
		{"a warmed pod", func() {
			j.replacePod()
			j.startWorker()
			must(j.engine.Warm(t.Context(), j.folder.Files(0, 0), step, keygroup.Range{End: j.groups}))
		}},
	} {
		tc.before()
		j.startWorker()
		before := j.engine.shared.Disk.Fetched()
		checkFilled(j.start(3, step), 10_000, 100)
		if j.settle(); j.engine.shared.Disk.Fetched() != before {
			t.Errorf("%s fetched %d bytes", tc.name, j.engine.shared.Disk.Fetched()-before)
		}
	}
}

func TestStateOutgrowsTheDisk(t *testing.T) {
	for name, length := range valueSizes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const bound = 2 << 20
			keys := 4 * bound / length
			j := newJob(t, jobconfig.State{MemoryBytes: 4 << 20, DiskBytes: bound}, textValue).start(1, nil)
			fill(j, keys, length)
			step := j.save()
			j.until("the disk is within its bound", func() bool { return j.engine.shared.Disk.Used() <= bound })
			j.replacePod()
			b := j.start(1, step).backends[0]
			for key := 0; key < keys; key += keys / 500 {
				encoded := intKeys.Append(nil, key)
				b.Prefetch(0, 1, func(int) ([]byte, uint64) { return encoded, keygroup.Hash(encoded) })
				if got, _ := j.at(key).Get(); got != noise(key, length) {
					t.Fatalf("key %d holds %.20q", key, got)
				}
			}
			j.until("the disk is within its bound", func() bool { return j.engine.shared.Disk.Used() <= bound })
		})
	}
}

func TestFilesAreUploadedBetweenCheckpoints(t *testing.T) {
	t.Parallel()
	j := newJob(t, memoryOf(2<<20), textValue).start(1, nil)
	fill(j, 4000, 1000)
	j.until("most of the state is uploaded", func() bool { return j.files.UploadedBytes() > 2<<20 })
}

var damages = map[string]func(path string) error{
	"missing":      os.Remove,
	"cut":          func(path string) error { return os.Truncate(path, orPanic(os.Stat(path)).Size()/2) },
	"flipped":      func(path string) error { return flip(path, 10) },
	"flipped tail": func(path string) error { return flip(path, -20) },
}

func flip(path string, at int) error {
	data := orPanic(os.ReadFile(path))
	data[(at+len(data))%len(data)] ^= 1
	return os.WriteFile(path, data, 0o600)
}

// readAll restores step and reads all keys. A wrong value fails the test.
func readAll(j *job[*Value[string]], step *checkpoint.Step, keys, length int) error {
	if err := j.tryStart(1, step); err != nil {
		return err
	}
	return failure(func() {
		checkFilled(j, keys, length)
		j.settle()
	})
}

func TestDamageInStorageIsNamed(t *testing.T) {
	const keys, length = 600, 1000
	j := newJob(t, memoryOf(16<<20), textValue).start(1, nil)
	fill(j, keys, length)
	step := j.save()
	if len(filesOf(step)) != 3 {
		t.Fatalf("want a manifest, a table and a blob file, got %v", filesOf(step))
	}
	for _, file := range filesOf(step) {
		path := filepath.Join(j.storage, file.Name)
		whole := orPanic(os.ReadFile(path))
		for name, damage := range damages {
			j.replacePod()
			must(damage(path))
			err := readAll(j, step, keys, length)
			if failure, ok := errors.AsType[*control.Failure](err); !ok || failure.Reason != control.ReasonDamagedState {
				t.Errorf("%s %s gives %v", name, file.Name, err)
			}
			testenv.WantError(t, err, file.Name)
			must(os.WriteFile(path, whole, 0o600))
		}
	}
}

func TestADamagedLocalCopyIsFetchedAgain(t *testing.T) {
	const keys, length = 600, 1000
	j := newJob(t, memoryOf(16<<20), textValue).start(1, nil)
	fill(j, keys, length)
	step := j.save()
	for name, damage := range damages {
		j.stopWorker()
		copies := orPanic(filepath.Glob(filepath.Join(j.local, "files", "*")))
		for _, path := range copies {
			must(damage(path))
		}
		var err error
		for range len(copies) + 1 {
			if err = readAll(j, step, keys, length); err == nil {
				break
			}
			testenv.WantError(t, err, "local copy")
		}
		if err != nil || len(copies) != 3 {
			t.Errorf("with %d %s copies, restarts end in %v", len(copies), name, err)
		}
	}
}

func TestAnUnusableDiskFailsTheTask(t *testing.T) {
	// The first flush makes a table and a blob file, in one order or the other.
	for first := range 5 {
		j := newJob(t, memoryOf(16<<20), textValue).start(1, nil)
		// Files that the engine is about to make lead to a device on which every write finds the disk full.
		for n := range 200 {
			must(os.Symlink("/dev/full", filepath.Join(j.local, "files", fmt.Sprint(first+n, ".part"))))
		}
		testenv.WantError(t, failure(func() {
			fill(j, 600, 1000)
			j.save()
		}), "local state directory", "no space left")
	}
}
