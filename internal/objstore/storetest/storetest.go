// Package storetest is the one suite that every kind of storage must pass.
package storetest

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// A Maker returns a new, empty store.
type Maker func(*testing.T) objstore.Store

// Run tries every case on each kind, and copies between each two of them.
func Run(t *testing.T, kinds map[string]Maker) {
	for kind, newStore := range kinds {
		t.Run(kind, func(t *testing.T) {
			for name, test := range cases {
				t.Run(name, func(t *testing.T) { test(t, newStore(t)) })
			}
			from := newStore(t)
			Put(t, from, "a source+", kind)
			for toKind, newStore := range kinds {
				to := newStore(t)
				testenv.Check(t, to.Copy(t.Context(), "a/copy", from, "a source+"))
				if got := Get(t, to, "a/copy", 0, objstore.ToEnd); got != kind {
					t.Errorf("the copy in %s holds %q", toKind, got)
				}
			}
		})
	}
}

// Put writes a text.
func Put(t *testing.T, s objstore.Store, name, content string) {
	t.Helper()
	testenv.Check(t, s.Put(t.Context(), name, strings.NewReader(content), int64(len(content))))
}

// Get reads a range as text.
func Get(t *testing.T, s objstore.Store, name string, offset, length int64) string {
	t.Helper()
	body, err := s.Get(t.Context(), name, offset, length)
	testenv.Check(t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	testenv.Check(t, err)
	return string(data)
}

// List returns the names that start with a prefix.
func List(t *testing.T, s objstore.Store, prefix string) (names []string) {
	t.Helper()
	for info, err := range s.List(t.Context(), prefix) {
		testenv.Check(t, err)
		names = append(names, info.Name)
	}
	return names
}

// EveryCall returns the error of each way to use a name.
func EveryCall(ctx context.Context, s objstore.Store, name string) map[string]error {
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
