package statetool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/printable"
)

// DescribeDeletion calls remove, which deletes the folder at url, and says what came of it.
// Deleting an empty folder succeeds, so only this tells a mistyped URL from the right one.
func DescribeDeletion(ctx context.Context, url string, storage objstore.Config, remove func() error) (string, error) {
	store, err := objstore.Open(url, storage)
	if err != nil {
		return "", err
	}
	before, listErr := firstFile(ctx, store)
	if err := cmp.Or(remove(), listErr); err != nil {
		return "", err
	}
	place := printable.Text(store.URL())
	if before == "" {
		return "nothing is at " + place + ", so nothing was deleted", nil
	}
	left, err := firstFile(ctx, store)
	if left != "" {
		return fmt.Sprintf("deleted the state in %s, and left other files, such as %q", place, left), nil
	}
	return "deleted the state in " + place, err
}

// firstFile returns "" for an empty folder.
func firstFile(ctx context.Context, store objstore.Store) (string, error) {
	for file, err := range store.List(ctx, "") {
		return file.Name, err
	}
	return "", nil
}
