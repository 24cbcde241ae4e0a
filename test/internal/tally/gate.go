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
		_, err = store.Stat(context.Background(), "shut")
		if errors.Is(err, objstore.ErrNotFound) {
			return nil
		}
	}
	return err
}

// passTrap fails if a folder has an object named sprung.
func passTrap(url string) error {
	store, err := objstore.Open(url, objstore.FromEnv())
	if err != nil {
		return err
	}
	if _, err := store.Stat(context.Background(), "sprung"); err == nil {
		return errors.New("the trap has sprung")
	}
	return nil
}
