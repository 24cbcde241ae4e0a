package main

import (
	"context"
	"errors"
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

// passGate waits until a folder has no object named shut.
func passGate(url string) error {
	store, err := objstore.Open(url, objstore.FromEnv())
	for ; err == nil; time.Sleep(100 * time.Millisecond) {
		if _, err = store.Stat(context.Background(), "shut"); errors.Is(err, objstore.ErrNotFound) {
			return nil
		}
	}
	return err
}
