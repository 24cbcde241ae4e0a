package checkpoint

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/objstore"
)

// defaultMemoryLimit keeps memory:// to the small states that it is meant for.
const defaultMemoryLimit = 5 << 20

// A Folder is a job's place in storage, or a savepoint. It remembers the manifests of
// retained checkpoints, so keeping one Folder across attempts saves each claim a request.
type Folder struct {
	store  objstore.Store
	config objstore.Config
	// limit bounds the size of a snapshot.
	limit int64

	mu        sync.Mutex
	manifests map[string][]byte
	// lost holds the state files that are to be uploaded again.
	lost map[string]bool
}

// JobURL returns the folder of a job below a storage root.
func JobURL(root, namespace, name string) string {
	root, options := cutOptions(root)
	return objstore.Join(root, namespace+"/"+name) + options
}

// cutOptions splits a memory:// URL before its question mark. In other URLs that is an ordinary character.
func cutOptions(url string) (location, options string) {
	if i := strings.IndexByte(url, '?'); i >= 0 && strings.HasPrefix(url, "memory://") {
		return url[:i], url[i:]
	}
	return url, ""
}

// OpenFolder returns the folder at a URL that [objstore.Open] takes. It sends no request.
// A memory:// folder refuses a snapshot over 5 MiB, unless its URL ends in something like ?maxSize=64Mi.
func OpenFolder(url string, cfg objstore.Config) (*Folder, error) {
	url, options := cutOptions(url)
	store, err := objstore.Open(url, cfg)
	if err != nil {
		return nil, err
	}
	f := &Folder{store: store, config: cfg, limit: math.MaxInt64, manifests: map[string][]byte{}}
	if strings.HasPrefix(url, "memory://") {
		f.limit = defaultMemoryLimit
	}
	if options != "" {
		limit, err := humanize.ParseBytes(strings.TrimPrefix(options, "?maxSize="))
		if err != nil || limit > math.MaxInt64 {
			return nil, fmt.Errorf("memory:// storage does not understand %q; its one option has the form ?maxSize=64Mi", options)
		}
		f.limit = int64(limit)
	}
	return f, nil
}

// URL returns the folder's location.
func (f *Folder) URL() string { return f.store.URL() }

func (f *Folder) checkSize(size int64) error {
	if size <= f.limit {
		return nil
	}
	return fmt.Errorf("a snapshot of %s or more is over the %s limit of memory:// storage; use other storage, or raise it as in memory://?maxSize=64Mi",
		humanize.IBytes(uint64(size)), humanize.IBytes(uint64(f.limit)))
}
