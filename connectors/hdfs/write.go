package hdfs

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"path"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/weirstream/weir/internal/objstore"
)

const (
	// raceTries bounds the rounds lost to other writers.
	raceTries = 100
	racePause = 20 * time.Millisecond
	// closePatience is how long the DataNodes may take to tell the NameNode of a file's last block.
	closePatience = 20 * time.Second
	chunkSize     = 64 << 10
)

func (f *folder) Write(ctx context.Context, name string, r io.Reader, size int64) error {
	whole, rereadable := r.(io.ReaderAt)
	write := func(client *hdfs.Client) error {
		if rereadable {
			r = io.NewSectionReader(whole, 0, size)
		}
		aside := path.Join(path.Dir(f.path(name)), objstore.UnfinishedPrefix+rand.Text())
		return writeAside(ctx, client, aside, r, size, func() error { return client.Rename(aside, f.path(name)) })
	}
	if !rereadable {
		return f.once(ctx, write)
	}
	return f.do(ctx, write)
}

// errRevoked says that a rival has deleted a file before it got its name.
var errRevoked = errors.New("another writer is creating it too")

// Swap can only create. The client has no rename that spares an existing file, so a writer, once its own file is
// aside, deletes those of its rivals, and only then looks whether the name is free. Of any two writers, one sees the
// other's file. It either deletes that, so that no rename can follow however late, or else finds the name taken.
func (f *folder) Swap(ctx context.Context, name string, old objstore.Version, data []byte) (version objstore.Version, err error) {
	if old != objstore.Absent {
		return objstore.Absent, objstore.ErrCreateOnly
	}
	for try := range raceTries {
		err = f.do(ctx, func(client *hdfs.Client) (err error) {
			version, err = createOnce(ctx, client, f.path(name), data)
			return err
		})
		if !errors.Is(err, errRevoked) {
			return version, err
		}
		time.Sleep(mathrand.N(racePause * time.Duration(try+1)))
	}
	return objstore.Absent, objstore.Unavailable(err.Error())
}

func createOnce(ctx context.Context, client *hdfs.Client, target string, data []byte) (version objstore.Version, err error) {
	dir, base := path.Split(target)
	rivals := objstore.UnfinishedPrefix + base + "-"
	own := rivals + rand.Text()
	err = writeAside(ctx, client, dir+own, bytes.NewReader(data), int64(len(data)), func() error {
		files, err := readDir(client, dir)
		if err != nil {
			return err
		}
		for _, file := range files {
			if file.Name() == own {
				version = versionOf(file)
			}
		}
		if version == objstore.Absent {
			return errRevoked
		}
		for _, file := range files {
			if file.Name() != own && strings.HasPrefix(file.Name(), rivals) {
				if err := remove(client, dir+file.Name()); err != nil {
					return err
				}
			}
		}
		switch _, err := client.Stat(target); {
		case err == nil:
			return objstore.ErrConflict
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		return client.Rename(dir+own, target)
	})
	if isMissing(err) {
		err = errRevoked
	}
	return version, err
}

// writeAside writes a file that no reader looks for, and has publish rename it.
func writeAside(ctx context.Context, client *hdfs.Client, aside string, r io.Reader, size int64, publish func() error) error {
	var file *hdfs.FileWriter
	err := inFolder(client, path.Dir(aside), func() (err error) {
		file, err = client.Create(aside)
		return err
	})
	if err != nil {
		return err
	}
	err = fill(ctx, file, r, size)
	if err != nil {
		_ = file.Abandon() // which closes its connection
	} else {
		err = finish(file)
	}
	if err == nil {
		err = publish()
	}
	if err != nil {
		_ = client.Remove(aside) // the first error is the one that matters
	}
	return err
}

// inFolder makes a folder if put misses it. A concurrent delete may remove it again while it is empty, hence the loop.
func inFolder(client *hdfs.Client, dir string, put func() error) error {
	err := put()
	for try := 0; try < raceTries && isMissing(err); try++ {
		err = client.MkdirAll(dir, 0o755)
		if err == nil {
			err = put()
		}
	}
	return err
}

// A sourceError is one of what is being written, and none of HDFS.
type sourceError struct{ cause error }

func (e sourceError) Error() string { return e.cause.Error() }

func fill(ctx context.Context, file *hdfs.FileWriter, r io.Reader, size int64) error {
	buffer := make([]byte, min(size, chunkSize))
	for size > 0 && ctx.Err() == nil {
		n, err := io.ReadFull(r, buffer[:min(size, chunkSize)])
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return sourceError{err}
		}
		if _, err := file.Write(buffer[:n]); err != nil {
			return err
		}
		size -= int64(n)
	}
	return ctx.Err()
}

func finish(file *hdfs.FileWriter) error {
	deadline := time.Now().Add(closePatience)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := file.Close(); !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (f *folder) Move(ctx context.Context, from, to string) error {
	return f.do(ctx, func(client *hdfs.Client) error {
		gone := false
		err := inFolder(client, path.Dir(f.path(to)), func() error {
			err := client.Rename(f.path(from), f.path(to))
			if !isMissing(err) {
				return err
			}
			if _, statErr := client.Stat(f.path(from)); isMissing(statErr) {
				gone = true
				return nil
			}
			return err
		})
		if gone {
			return objstore.ErrNotFound
		}
		return err
	})
}
