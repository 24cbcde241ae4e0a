package objstore_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

func open(t *testing.T, url string, cfg objstore.Config) objstore.Store {
	t.Helper()
	s, err := objstore.Open(url, cfg)
	testenv.Check(t, err)
	return s
}

// kinds returns an empty store of each kind.
func kinds(t *testing.T) map[string]objstore.Store {
	bucket := testenv.MinIO(t)
	return map[string]objstore.Store{
		"memory": open(t, "memory://"+t.TempDir(), bucket.Config),
		"file":   open(t, "file://"+t.TempDir()+"/a root", bucket.Config),
		"s3":     open(t, bucket.URL+"/a root/", bucket.Config),
	}
}

func eachKind(t *testing.T, test func(t *testing.T, s objstore.Store)) {
	for kind, s := range kinds(t) {
		t.Run(kind, func(t *testing.T) { test(t, s) })
	}
}

func put(t *testing.T, s objstore.Store, name, content string) {
	t.Helper()
	testenv.Check(t, s.Put(t.Context(), name, strings.NewReader(content), int64(len(content))))
}

func get(t *testing.T, s objstore.Store, name string, offset, length int64) string {
	t.Helper()
	body, err := s.Get(t.Context(), name, offset, length)
	testenv.Check(t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	testenv.Check(t, err)
	return string(data)
}

func list(t *testing.T, s objstore.Store, prefix string) (names []string) {
	t.Helper()
	for info, err := range s.List(t.Context(), prefix) {
		testenv.Check(t, err)
		names = append(names, info.Name)
	}
	return names
}

// everyCall returns the error of each way to use a name.
func everyCall(ctx context.Context, s objstore.Store, name string) map[string]error {
	errs := map[string]error{"List": nil}
	_, errs["Get"] = s.Get(ctx, name, 0, objstore.ToEnd)
	_, errs["Stat"] = s.Stat(ctx, name)
	_, _, errs["Load"] = s.Load(ctx, name)
	errs["Copy"] = s.Copy(ctx, "copy", s, name)
	for _, err := range s.List(ctx, name+"/") {
		errs["List"] = err
	}
	errs["Delete"] = s.Delete(ctx, name)
	_, errs["Swap"] = s.Swap(ctx, name, objstore.Absent, []byte("x"))
	errs["Put"] = s.Put(ctx, name, strings.NewReader("x"), 1)
	return errs
}

func TestRanges(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		const name = "a b/100%+é?#.txt"
		put(t, s, name, "replaced")
		put(t, s, name, "0123456789")
		put(t, s, "empty", "")
		for _, tc := range []struct {
			offset, length int64
			want           string
		}{{0, -1, "0123456789"}, {0, 1, "0"}, {3, 4, "3456"}, {7, -1, "789"}, {8, 5, "89"}, {10, -1, ""}, {12, 2, ""}, {4, 0, ""}} {
			if got := get(t, s, name, tc.offset, tc.length); got != tc.want {
				t.Errorf("Get(%d, %d) = %q, want %q", tc.offset, tc.length, got, tc.want)
			}
		}
		if got := get(t, s, "empty", 0, 5); got != "" {
			t.Errorf("the empty object holds %q", got)
		}
		if info, err := s.Stat(t.Context(), name); err != nil || info.Size != 10 || info.Modified.IsZero() {
			t.Errorf("Stat = %+v, %v", info, err)
		}
		if got := list(t, s, "a"); !slices.Equal(got, []string{name}) {
			t.Errorf("List = %q", got)
		}
	})
}

func TestMissingObject(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		for call, err := range everyCall(t.Context(), s, "no/such") {
			reads := call == "Get" || call == "Stat" || call == "Load" || call == "Copy"
			if reads && (!errors.Is(err, objstore.ErrNotFound) || !strings.Contains(err.Error(), s.URL()+"/no/such")) || !reads && err != nil {
				t.Errorf("%s: %v", call, err)
			}
		}
		if _, err := s.Stat(t.Context(), "no"); !errors.Is(err, objstore.ErrNotFound) {
			t.Errorf("Stat of a folder: %v", err)
		}
	})
}

func TestFailedPutLeavesTheOldObject(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		put(t, s, "a", "old")
		if err := s.Put(t.Context(), "a", strings.NewReader("short"), 100); err == nil {
			t.Error("a short source was taken")
		}
		if got, names := get(t, s, "a", 0, objstore.ToEnd), list(t, s, ""); got != "old" || len(names) != 1 {
			t.Errorf("the object holds %q, among %q", got, names)
		}
	})
}

func TestListAndDelete(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		all := []string{"a-b/c", "a.txt", "a/b/c", "a/d", "ab", "b"}
		for _, name := range slices.Backward(all) {
			put(t, s, name, name)
		}
		for prefix, want := range map[string][]string{"": all, "a": all[:5], "a/": all[2:4], "a/b/c": all[2:3], "b/": nil, "z/y": nil} {
			if got := list(t, s, prefix); !slices.Equal(got, want) {
				t.Errorf("List(%q) = %q, want %q", prefix, got, want)
			}
		}
		for _, err := range s.List(t.Context(), "") {
			testenv.Check(t, err)
			break // a listing that went on would panic
		}
		testenv.Check(t, s.Delete(t.Context(), all[1:]...))
		if got := list(t, s, ""); !slices.Equal(got, all[:1]) {
			t.Errorf("after Delete: %q", got)
		}
	})
}

func TestCancelledCallsFail(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for call, err := range everyCall(ctx, s, "a") {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s: %v", call, err)
			}
		}
	})
}

func TestNamesStayInsideTheRoot(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		for _, name := range []string{"", ".", "..", "../x", "a/../../x", "/x", "a//b", "a/", "a\x00b"} {
			for call, err := range everyCall(t.Context(), s, name) {
				if err == nil || !strings.Contains(err.Error(), "is not a name inside") {
					t.Errorf("%s(%q): %v", call, name, err)
				}
			}
		}
	})
}

func TestCopyBetweenAllKinds(t *testing.T) {
	stores := kinds(t)
	for fromKind, from := range stores {
		put(t, from, "a source+", fromKind)
		for toKind, to := range stores {
			testenv.Check(t, to.Copy(t.Context(), "from/"+fromKind, from, "a source+"))
			if got := get(t, to, "from/"+fromKind, 0, objstore.ToEnd); got != fromKind {
				t.Errorf("%s to %s: got %q", fromKind, toKind, got)
			}
		}
	}
}

func TestSwap(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		first, err := s.Swap(t.Context(), "head", objstore.Absent, []byte("1"))
		testenv.Check(t, err)
		second, err := s.Swap(t.Context(), "head", first, []byte("2"))
		testenv.Check(t, err)
		for _, stale := range []objstore.Version{objstore.Absent, first} {
			if _, err := s.Swap(t.Context(), "head", stale, []byte("3")); !errors.Is(err, objstore.ErrConflict) {
				t.Errorf("Swap from %q: %v", stale, err)
			}
		}
		if data, version, err := s.Load(t.Context(), "head"); string(data) != "2" || version != second || err != nil {
			t.Errorf("Load = %q, %q, %v", data, version, err)
		}
	})
}

func TestSwapLosesNoUpdate(t *testing.T) {
	eachKind(t, func(t *testing.T, s objstore.Store) {
		const writers, each = 4, 8
		put(t, s, "count", "0")
		var group errgroup.Group
		for range writers {
			group.Go(func() error {
				for done := 0; done < each; {
					data, version, err := s.Load(t.Context(), "count")
					if err != nil {
						return err
					}
					n, _ := strconv.Atoi(string(data))
					if _, err = s.Swap(t.Context(), "count", version, []byte(strconv.Itoa(n+1))); err == nil {
						done++
					} else if !errors.Is(err, objstore.ErrConflict) {
						return err
					}
				}
				return nil
			})
		}
		testenv.Check(t, group.Wait())
		if got := get(t, s, "count", 0, objstore.ToEnd); got != strconv.Itoa(writers*each) {
			t.Errorf("count = %s, want %d", got, writers*each)
		}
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
