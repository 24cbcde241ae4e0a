// Package hdfs lets a job keep checkpoints, savepoints and files in HDFS, at hdfs://host:port/path.
// Import it for that effect alone:
//
//	import _ "github.com/weirstream/weir/connectors/hdfs"
//
// The user's name and Hadoop's configuration come from the environment, as docs/storage.md says.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

func init() { objstore.Register("hdfs", objstore.Driver{CheckRoot: checkAuthority, Open: open}) }

var authority = regexp.MustCompile(`^([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?$`)

func checkAuthority(root string) error {
	if !authority.MatchString(root) {
		return errors.New("an HDFS URL has the form hdfs://host:port/path or hdfs://nameservice/path; " +
			"the user is set apart from it, in HADOOP_USER_NAME")
	}
	return nil
}

// A folder keeps each object as a file below it.
type folder struct {
	*cluster
	place objstore.Place
}

var clusters rest.Shared[address, *cluster]

func open(place objstore.Place, cfg objstore.Config) (objstore.Backend, error) {
	if strings.Contains(place.Prefix, ":") {
		return nil, errColon
	}
	c, err := clusters.For(address{place.Root, cfg.HDFS}, newCluster)
	return &folder{c, place}, err
}

func (f *folder) URL() string { return f.place.URL("hdfs") }

func (f *folder) path(name string) string { return path.Join("/", f.place.Prefix, name) }

func infoOf(name string, file fs.FileInfo) objstore.Info {
	return objstore.Info{Name: name, Size: file.Size(), Modified: file.ModTime()}
}

// versionOf differs for a file that has been replaced or appended to.
func versionOf(file fs.FileInfo) objstore.Version {
	return objstore.Version(fmt.Sprint(file.Sys().(*hdfs.FileStatus).GetFileId(), "-", file.Size()))
}

func (f *folder) Stat(ctx context.Context, name string) (info objstore.Info, err error) {
	err = f.do(ctx, func(client *hdfs.Client) error {
		file, err := client.Stat(f.path(name))
		if err != nil {
			return err
		}
		if file.IsDir() {
			return objstore.ErrNotFound // as on S3, a folder is no object
		}
		info = infoOf(name, file)
		return nil
	})
	return info, err
}

func (f *folder) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	return objstore.ReadRange(ctx, f, name, offset, length)
}

func (f *folder) Load(ctx context.Context, name string) ([]byte, objstore.Version, error) {
	return objstore.ReadWhole(ctx, f, name)
}

func (f *folder) Fetch(
	ctx context.Context, name string, part objstore.Range,
) (body io.ReadCloser, version objstore.Version, err error) {
	err = f.do(ctx, func(client *hdfs.Client) error {
		file, err := client.Open(f.path(name))
		switch {
		case err != nil:
			return err
		case file.Stat().IsDir():
			return objstore.ErrNotFound
		case part.Start > file.Stat().Size():
			return objstore.ErrPastEnd
		}
		// This asks where the blocks are, so that reading needs the NameNode no more.
		if _, err := file.Read(nil); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if _, err := file.Seek(part.Start, io.SeekStart); err != nil {
			return err
		}
		end := file.Stat().Size()
		if part.End != objstore.ToEnd {
			end = min(end, part.End)
		}
		body, version = &reader{ctx: ctx, file: file, left: end - part.Start}, versionOf(file.Stat())
		return nil
	})
	return body, version, err
}

// A reader reads so many bytes of a file.
type reader struct {
	ctx  context.Context
	file *hdfs.FileReader
	left int64
	err  error
}

func (r *reader) Read(p []byte) (n int, err error) {
	switch {
	case r.err != nil:
		return 0, r.err
	case r.ctx.Err() != nil:
		return 0, r.ctx.Err()
	case r.left == 0:
		return 0, io.EOF
	}
	n, r.err = r.file.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if errors.Is(r.err, io.EOF) && r.left > 0 {
		r.err = io.ErrUnexpectedEOF
	}
	return n, r.err
}

func (r *reader) Close() error { return r.file.Close() }

func (f *folder) List(ctx context.Context, prefix string, yield func(objstore.Info) bool) error {
	dir, _ := path.Split(prefix)
	if err := f.walk(ctx, dir, prefix, yield); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

// walk lists dir, which is empty or ends in a slash.
func (f *folder) walk(ctx context.Context, dir, prefix string, yield func(objstore.Info) bool) error {
	var entries []objstore.Info
	err := f.do(ctx, func(client *hdfs.Client) error {
		files, err := readDir(client, f.path(dir))
		entries = nil
		for _, file := range files {
			entry := infoOf(dir+file.Name(), file)
			if file.IsDir() {
				entry.Name += "/" // so that "a.txt" sorts before "a/b"
			}
			if strings.HasPrefix(entry.Name, prefix) {
				entries = append(entries, entry)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b objstore.Info) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name, "/") {
			if err := f.walk(ctx, entry.Name, prefix, yield); err != nil {
				return err
			}
		} else if !yield(entry) {
			return fs.SkipAll
		}
	}
	return nil
}

// readDir finds nothing in what is missing or a file.
func readDir(client *hdfs.Client, path string) (files []fs.FileInfo, err error) {
	dir, err := client.Open(path)
	if err == nil && dir.Stat().IsDir() {
		files, err = dir.Readdir(0)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func (f *folder) Delete(ctx context.Context, names []string) error {
	emptied := map[string]bool{}
	for _, name := range names {
		if err := f.do(ctx, func(client *hdfs.Client) error { return remove(client, f.path(name)) }); err != nil {
			return err
		}
		emptied[path.Dir(name)] = true
	}
	// Folders exist only for what they hold, and Remove refuses one that holds anything.
	return f.do(ctx, func(client *hdfs.Client) error {
		for dir := range emptied {
			for dir != "." && removeIfEmpty(client, f.path(dir)) {
				dir = path.Dir(dir)
			}
		}
		return nil
	})
}

// removeIfEmpty looks first, since the NameNode logs each refusal.
func removeIfEmpty(client *hdfs.Client, path string) bool {
	dir, err := client.Stat(path)
	if err != nil || !dir.IsDir() || dir.Sys().(*hdfs.FileStatus).GetChildrenNum() > 0 {
		return false
	}
	return client.Remove(path) == nil
}

func remove(client *hdfs.Client, path string) error {
	if err := client.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
