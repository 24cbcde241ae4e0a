package objstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/storetest"
	"github.com/weirstream/weir/internal/testenv"
)

func open(t *testing.T, url string, cfg objstore.Config) objstore.Store {
	t.Helper()
	s, err := objstore.Open(url, cfg)
	testenv.Check(t, err)
	return s
}

func TestConformance(t *testing.T) {
	on := func(server string) storetest.Maker {
		return func(t *testing.T) objstore.Store {
			bucket := testenv.Store(t, server)
			return open(t, bucket.URL+"/a root/", bucket.Config)
		}
	}
	storetest.Run(t, map[string]storetest.Maker{
		"memory": func(t *testing.T) objstore.Store { return open(t, "memory://"+t.TempDir(), objstore.Config{}) },
		"file":   func(t *testing.T) objstore.Store { return open(t, "file://"+t.TempDir()+"/a root", objstore.Config{}) },
		"s3":     on("s3"),
		"oss":    on("oss"),
	})
}

func TestLocalFoldersComeAndGoWithTheirFiles(t *testing.T) {
	root := filepath.Join(t.TempDir(), "root")
	s := open(t, root, objstore.Config{})
	var group errgroup.Group
	for writer := range 4 {
		group.Go(func() error {
			name := "a/b/" + strconv.Itoa(writer)
			for range 20 {
				if err := errors.Join(s.Put(t.Context(), name, strings.NewReader(""), 0), s.Delete(t.Context(), name)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	testenv.Check(t, group.Wait())
	if entries, err := os.ReadDir(root); len(entries) != 0 || err != nil {
		t.Errorf("the root holds %v, %v", entries, err)
	}
}
