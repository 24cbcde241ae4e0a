package storetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

var cases = map[string]func(*testing.T, objstore.Store){
	"ranges":                           ranges,
	"missing object":                   missingObject,
	"failed put leaves the old object": failedPutLeavesTheOldObject,
	"list and delete":                  listAndDelete,
	"cancelled calls fail":             cancelledCallsFail,
	"names stay inside the root":       namesStayInsideTheRoot,
	"swap":                             swap,
	"swap loses no update":             swapLosesNoUpdate,
	"one of many creates a name":       oneOfManyCreatesAName,
	"large object":                     largeObject,
	"stat agrees with list":            statAgreesWithList,
	"put passes on its sources error":  putPassesOnItsSourcesError,
	"move":                             move,
}

func ranges(t *testing.T, s objstore.Store) {
	const name = "a b/100%+é?#.txt"
	Put(t, s, name, "replaced")
	Put(t, s, name, "0123456789")
	Put(t, s, "empty", "")
	for _, tc := range []struct {
		offset, length int64
		want           string
	}{{0, -1, "0123456789"}, {0, 1, "0"}, {3, 4, "3456"}, {7, -1, "789"}, {8, 5, "89"}, {10, -1, ""}, {12, 2, ""}, {4, 0, ""}} {
		if got := Get(t, s, name, tc.offset, tc.length); got != tc.want {
			t.Errorf("Get(%d, %d) = %q, want %q", tc.offset, tc.length, got, tc.want)
		}
	}
	if got := Get(t, s, "empty", 0, 5); got != "" {
		t.Errorf("the empty object holds %q", got)
	}
	if info, err := s.Stat(t.Context(), name); err != nil || info.Size != 10 || info.Modified.IsZero() {
		t.Errorf("Stat = %+v, %v", info, err)
	}
	if got := List(t, s, "a"); !slices.Equal(got, []string{name}) {
		t.Errorf("List = %q", got)
	}
}

func missingObject(t *testing.T, s objstore.Store) {
	for call, err := range EveryCall(t.Context(), s, "no/such") {
		reads := slices.Contains([]string{"Get", "Stat", "Load", "Copy"}, call)
		saysMissing := errors.Is(err, objstore.ErrNotFound) && strings.Contains(err.Error(), s.URL()+"/no/such")
		isRight := err == nil
		if reads {
			isRight = saysMissing
		}
		if !isRight {
			t.Errorf("%s: %v", call, err)
		}
	}
	if _, err := s.Stat(t.Context(), "no"); !errors.Is(err, objstore.ErrNotFound) {
		t.Errorf("Stat of a folder: %v", err)
	}
}

func failedPutLeavesTheOldObject(t *testing.T, s objstore.Store) {
	Put(t, s, "a", "old")
	if err := s.Put(t.Context(), "a", strings.NewReader("short"), 100); err == nil {
		t.Error("a short source was taken")
	}
	if got, names := Get(t, s, "a", 0, objstore.ToEnd), List(t, s, ""); got != "old" || len(names) != 1 {
		t.Errorf("the object holds %q, among %q", got, names)
	}
}

func listAndDelete(t *testing.T, s objstore.Store) {
	all := []string{"a-b/c", "a.txt", "a/b/c", "a/d", "ab", "b"}
	for _, name := range slices.Backward(all) {
		Put(t, s, name, name)
	}
	for prefix, want := range map[string][]string{"": all, "a": all[:5], "a/": all[2:4], "a/b/c": all[2:3], "b/": nil, "z/y": nil} {
		if got := List(t, s, prefix); !slices.Equal(got, want) {
			t.Errorf("List(%q) = %q, want %q", prefix, got, want)
		}
	}
	for _, err := range s.List(t.Context(), "") {
		testenv.Check(t, err)
		break // a listing that went on would panic
	}
	testenv.Check(t, s.Delete(t.Context(), all[1:]...))
	if got := List(t, s, ""); !slices.Equal(got, all[:1]) {
		t.Errorf("after Delete: %q", got)
	}
}

func cancelledCallsFail(t *testing.T, s objstore.Store) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for call, err := range EveryCall(ctx, s, "a") {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", call, err)
		}
	}
}

func namesStayInsideTheRoot(t *testing.T, s objstore.Store) {
	for _, name := range []string{"", ".", "..", "../x", "a/../../x", "/x", "a//b", "a/", "a\x00b"} {
		for call, err := range EveryCall(t.Context(), s, name) {
			if err == nil || !strings.Contains(err.Error(), "is not a name inside") {
				t.Errorf("%s(%q): %v", call, name, err)
			}
		}
	}
}

func swap(t *testing.T, s objstore.Store) {
	first, err := s.Swap(t.Context(), "head", objstore.Absent, []byte("1"))
	testenv.Check(t, err)
	if _, err := s.Swap(t.Context(), "head", objstore.Absent, []byte("0")); !errors.Is(err, objstore.ErrConflict) {
		t.Errorf("a second creation: %v", err)
	}
	second, err := s.Swap(t.Context(), "head", first, []byte("2"))
	if errors.Is(err, objstore.ErrCreateOnly) {
		if data, version, err := s.Load(t.Context(), "head"); string(data) != "1" || version != first || err != nil {
			t.Errorf("Load = %q, %q, %v", data, version, err)
		}
		return
	}
	testenv.Check(t, err)
	for _, stale := range []objstore.Version{objstore.Absent, first} {
		if _, err := s.Swap(t.Context(), "head", stale, []byte("3")); !errors.Is(err, objstore.ErrConflict) {
			t.Errorf("Swap from %q: %v", stale, err)
		}
	}
	if data, version, err := s.Load(t.Context(), "head"); string(data) != "2" || version != second || err != nil {
		t.Errorf("Load = %q, %q, %v", data, version, err)
	}
}

func swapLosesNoUpdate(t *testing.T, s objstore.Store) {
	const writers, each = 4, 8
	zero := testenv.Must(s.Swap(t.Context(), "count", objstore.Absent, []byte("00")))(t)
	if _, err := s.Swap(t.Context(), "count", zero, []byte("0")); errors.Is(err, objstore.ErrCreateOnly) {
		return // oneOfManyCreatesAName is its test
	}
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			for done := 0; done < each; {
				data, version, err := s.Load(t.Context(), "count")
				if err != nil {
					return err
				}
				n, _ := strconv.Atoi(string(data))
				_, err = s.Swap(t.Context(), "count", version, []byte(strconv.Itoa(n+1)))
				if err == nil {
					done++
				} else if !errors.Is(err, objstore.ErrConflict) {
					return err
				}
			}
			return nil
		})
	}
	testenv.Check(t, group.Wait())
	if got := Get(t, s, "count", 0, objstore.ToEnd); got != strconv.Itoa(writers*each) {
		t.Errorf("count = %s, want %d", got, writers*each)
	}
}

func oneOfManyCreatesAName(t *testing.T, s objstore.Store) {
	for round := range 8 {
		name := "new/" + strconv.Itoa(round)
		winners := make(chan string, 4)
		var group errgroup.Group
		for writer := range cap(winners) {
			group.Go(func() error {
				_, err := s.Swap(t.Context(), name, objstore.Absent, []byte(strconv.Itoa(writer)))
				if err == nil {
					winners <- strconv.Itoa(writer)
				} else if !errors.Is(err, objstore.ErrConflict) {
					return err
				}
				return nil
			})
		}
		testenv.Check(t, group.Wait())
		if len(winners) != 1 {
			t.Fatalf("%d writers created %s", len(winners), name)
		}
		if got, want := Get(t, s, name, 0, objstore.ToEnd), <-winners; got != want {
			t.Errorf("%s holds %q, but %s created it", name, got, want)
		}
	}
	if left := List(t, s, ""); len(left) != 8 {
		t.Errorf("the store holds %q", left)
	}
}

func largeObject(t *testing.T, s objstore.Store) {
	content := make([]byte, 3<<20+17)
	testenv.Must(rand.NewChaCha8([32]byte{}).Read(content))(t)
	Put(t, s, "large", string(content))
	testenv.Check(t, s.Copy(t.Context(), "copy", s, "large"))
	const offset, length = 1<<20 - 5, 1<<20 + 10
	if Get(t, s, "copy", 0, objstore.ToEnd) != string(content) {
		t.Error("the copy differs")
	}
	if Get(t, s, "large", offset, length) != string(content[offset:offset+length]) {
		t.Error("a range differs")
	}
}

// A file source knows a file by its size and the second of its last change, from either call.
func statAgreesWithList(t *testing.T, s objstore.Store) {
	Put(t, s, "a", "content")
	stated := testenv.Must(s.Stat(t.Context(), "a"))(t)
	for listed, err := range s.List(t.Context(), "") {
		if err != nil || listed.Size != stated.Size || listed.Modified.Unix() != stated.Modified.Unix() {
			t.Errorf("List gave %+v and %v, and Stat %+v", listed, err, stated)
		}
	}
}

type missingSource struct{}

func (missingSource) ReadAt([]byte, int64) (int, error) { return 0, objstore.ErrNotFound }

// A file sink joins segments by Put, and must learn that one of them is gone.
func putPassesOnItsSourcesError(t *testing.T, s objstore.Store) {
	if err := s.Put(t.Context(), "a", missingSource{}, 10); !errors.Is(err, objstore.ErrNotFound) {
		t.Error(err)
	}
}

func move(t *testing.T, s objstore.Store) {
	Put(t, s, "a", "content")
	err := s.Move(t.Context(), "a", "new/folder/b")
	if !s.CanMove() {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("a store that cannot move answered %v", err)
		}
		return
	}
	testenv.Check(t, err)
	if err := s.Move(t.Context(), "a", "new/folder/b"); !errors.Is(err, objstore.ErrNotFound) {
		t.Errorf("a second move: %v", err)
	}
	if names := List(t, s, ""); len(names) != 1 || Get(t, s, "new/folder/b", 0, objstore.ToEnd) != "content" {
		t.Errorf("the store holds %q", names)
	}
}
