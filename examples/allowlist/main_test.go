package main

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/stream/streamtest"
)

func TestOnlyUnlistedDevicesAreReported(t *testing.T) {
	h := streamtest.New(t, define)
	streamtest.Push(h, "grants", Grant{Device: "a"}, Grant{Device: "b"})
	streamtest.Push(h, "requests", Request{"a", "/1"}, Request{"c", "/2"})
	h.Rescale(3)
	streamtest.Push(h, "grants", Grant{Device: "a", Revoked: true})
	streamtest.Push(h, "requests", Request{"a", "/3"}, Request{"b", "/4"})

	if got, want := streamtest.Take[Request](h, "refused"), []Request{{"c", "/2"}, {"a", "/3"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
