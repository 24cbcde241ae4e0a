package objstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
)

// store gives every backend the same checks and the same form of error.
type store struct {
	opened Backend
	// rotation is nil unless the credentials follow a mounted Secret.
	rotation *rotation
}

func (s store) backend() Backend {
	if s.rotation != nil {
		return s.rotation.backend()
	}
	return s.opened
}

func (s store) URL() string { return s.backend().URL() }

// do runs op on a valid name, and says in its error what was being done to which object.
func (s store) do(ctx context.Context, verb, name string, op func() error) error {
	if !ValidName(name) {
		return s.badName(name)
	}
	err := ctx.Err()
	if err == nil {
		err = op()
	}
	return s.wrap(verb, name, err)
}

func (s store) badName(name string) error {
	return fmt.Errorf("%q is not a name inside %s", name, s.backend().URL())
}

func (s store) wrap(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s: %w", verb, Join(s.backend().URL(), name), err)
}

func (s store) Put(ctx context.Context, name string, r io.ReaderAt, size int64) error {
	return s.do(ctx, "write", name, func() error {
		return s.backend().Write(ctx, name, io.NewSectionReader(r, 0, size), size)
	})
}

func (s store) Get(ctx context.Context, name string, offset, length int64) (body io.ReadCloser, err error) {
	err = s.do(ctx, "read", name, func() error {
		if offset < 0 {
			return fmt.Errorf("the offset %d is negative", offset)
		}
		if length == 0 {
			body = http.NoBody
			_, err = s.backend().Stat(ctx, name)
			return err
		}
		body, err = s.backend().Get(ctx, name, offset, length)
		return err
	})
	return body, err
}

func (s store) Stat(ctx context.Context, name string) (info Info, err error) {
	err = s.do(ctx, "read", name, func() error {
		info, err = s.backend().Stat(ctx, name)
		return err
	})
	return info, err
}

func (s store) List(ctx context.Context, prefix string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		if !ValidName(prefix + "x") {
			yield(Info{}, s.badName(prefix))
			return
		}
		more := true
		err := s.backend().List(ctx, prefix, func(info Info) bool {
			more = yield(info, nil)
			return more
		})
		if err == nil {
			err = ctx.Err() // a listing that was cut short must not pass for a whole one
		}
		if err != nil && more {
			yield(Info{}, s.wrap("list", prefix, err))
		}
	}
}

func (s store) Delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		if !ValidName(name) {
			return s.badName(name)
		}
	}
	if err := ctx.Err(); err != nil || len(names) == 0 {
		return err
	}
	return s.wrap("delete from", "", s.backend().Delete(ctx, names))
}

func (s store) Copy(ctx context.Context, name string, from Store, fromName string) error {
	info, err := from.Stat(ctx, fromName)
	if err != nil {
		return err
	}
	if SameServer(s, from) {
		err := s.do(ctx, "copy to", name, func() error {
			return s.backend().(Copier).CopyFrom(ctx, name, backendOf(from), info)
		})
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	download := func() error {
		body, err := from.Get(ctx, fromName, 0, ToEnd)
		if err != nil {
			return err
		}
		defer body.Close()
		return s.do(ctx, "copy to", name, func() error { return s.backend().Write(ctx, name, body, info.Size) })
	}
	if dest, ok := s.backend().(paced); ok {
		return dest.Patiently(ctx, download) // the backend cannot read the body twice by itself
	}
	return download()
}

// SameServer reports whether [Store.Copy] between two stores asks their server to do it.
func SameServer(to, from Store) bool {
	copier, ok := backendOf(to).(Copier)
	return ok && copier.SharesServerWith(backendOf(from))
}

// backendOf returns nil for a store that [Open] has not made.
func backendOf(s Store) Backend {
	inner, _ := s.(store)
	return inner.backend()
}

func (s store) CanMove() bool {
	_, ok := s.backend().(Mover)
	return ok
}

func (s store) Move(ctx context.Context, from, to string) error {
	if !ValidName(to) {
		return s.badName(to)
	}
	return s.do(ctx, "move", from, func() error {
		if !s.CanMove() {
			return errors.ErrUnsupported
		}
		return s.backend().(Mover).Move(ctx, from, to)
	})
}

func (s store) Load(ctx context.Context, name string) (data []byte, version Version, err error) {
	err = s.do(ctx, "read", name, func() error {
		data, version, err = s.backend().Load(ctx, name)
		return err
	})
	return data, version, err
}

func (s store) Swap(ctx context.Context, name string, old Version, data []byte) (version Version, err error) {
	err = s.do(ctx, "write", name, func() error {
		version, err = s.backend().Swap(ctx, name, old, data)
		return err
	})
	return version, err
}

// VersionOf is the version of an object in a store that gives it none.
func VersionOf(data []byte) Version {
	sum := sha256.Sum256(data)
	return Version(hex.EncodeToString(sum[:]))
}

// CopyExactly is [io.CopyN], but a short source is not mistaken for a clean end.
func CopyExactly(w io.Writer, r io.Reader, size int64) error {
	_, err := io.CopyN(w, r, size)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// keyPrefix turns the path of a URL into the text that starts the keys below it.
func keyPrefix(path string) (string, error) {
	path = strings.Trim(path, "/")
	if path == "" {
		return "", nil
	}
	if !ValidName(path) {
		return "", fmt.Errorf(`the storage path %q has an empty, "." or ".." element; write it without`, path)
	}
	return path + "/", nil
}
