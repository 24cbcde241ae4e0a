package keylist_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/weirstream/weir/statebackend/internal/keylist"
)

func TestAListHasItsKeysInOrder(t *testing.T) {
	long := bytes.Repeat([]byte("a"), 20_000)
	keys := [][]byte{[]byte("b"), long, {}, []byte("ab"), long[:128]}
	list := keylist.Of(slices.Values(keys))

	slices.SortFunc(keys, bytes.Compare)
	if got := slices.Collect(list.All); !slices.EqualFunc(got, keys, bytes.Equal) {
		t.Errorf("the list has %.8q, want %.8q", got, keys)
	}
	for _, key := range keys {
		if longer := append(slices.Clip(key), 0); !list.Has(key) || list.Has(longer) {
			t.Errorf("the list is wrong about %.8q, or about a key that starts so", key)
		}
	}
	if size := list.Bytes(); size < 20_131 || size > 20_200 {
		t.Errorf("the list takes %d bytes", size)
	}
}
