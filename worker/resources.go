package worker

import (
	"reflect"
	"sync"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/internal/memory"
)

// resources is what attempts hand on to each other.
type resources struct {
	options Options

	mu       sync.Mutex
	engine   *statebackend.Engine
	settings jobconfig.State
	ungovern func()

	folder    *checkpoint.Folder
	folderURL string
}

// folderFor returns the job's folder, or nil when nothing is kept.
func (r *resources) folderFor(job jobconfig.Config) (*checkpoint.Folder, error) {
	if job.Checkpoint.URL == "" {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if url := checkpoint.JobURL(job.Checkpoint.URL, job.Namespace, job.Name); url != r.folderURL {
		folder, err := checkpoint.OpenFolder(url, r.options.Storage)
		if err != nil {
			return nil, err
		}
		r.folder, r.folderURL = folder, url
	}
	return r.folder, nil
}

// engineFor returns the state engine. It replaces one with other settings if the caller knows it to be unused.
func (r *resources) engineFor(settings jobconfig.State, unused bool) (*statebackend.Engine, error) {
	if settings.MemoryFraction > 0 && r.options.MemoryLimit > 0 {
		settings.MemoryBytes = int64(settings.MemoryFraction * float64(r.options.MemoryLimit))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.engine != nil && (!unused || reflect.DeepEqual(settings, r.settings)) {
		return r.engine, nil
	}
	if err := r.closeLocked(); err != nil {
		return nil, err
	}
	engine, err := statebackend.NewEngine(statebackend.Options{Dir: r.options.Dir, State: settings, Logger: r.options.Logger})
	if err != nil {
		return nil, err
	}
	r.engine, r.settings = engine, settings
	r.ungovern = memory.Govern(memory.User{Budget: settings.MemoryBytes, HotBytes: engine.HotBytes}, r.options.MemoryLimit)
	return engine, nil
}

// currentEngine returns nil before the first attempt.
func (r *resources) currentEngine() *statebackend.Engine {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.engine
}

func (r *resources) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closeLocked()
}

func (r *resources) closeLocked() error {
	engine := r.engine
	if engine == nil {
		return nil
	}
	r.engine = nil
	r.ungovern()
	return engine.Close()
}
