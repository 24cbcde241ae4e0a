package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/weirstream/weir/internal/objstore"
)

const globCharacters = "*?["

// list returns the files that a path names, each under its whole path.
func (s S3) list(ctx context.Context, url string) ([]objstore.Info, error) {
	switch info, err := s.stat(ctx, url); {
	case err == nil:
		return []objstore.Info{info}, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	folder, glob := strings.TrimSuffix(url, "/")+"/", pattern{}
	if i := strings.IndexAny(url, globCharacters); i >= 0 {
		folder = url[:strings.LastIndexByte(url[:i], '/')+1]
		glob = strings.Split(strings.TrimSuffix(url[len(folder):], "/"), "/")
	}
	glob = append(glob, "**") // a folder stands for all that is below it
	if isLocal(url) {
		return listLocal(strings.TrimPrefix(folder, "./"), nil, glob)
	}
	store, err := s.open(folder)
	if err != nil {
		return nil, err
	}
	var files []objstore.Info
	for info, err := range store.List(ctx, glob[0][:strings.IndexAny(glob[0], globCharacters)]) {
		if err != nil {
			return nil, err
		}
		if glob.matches(strings.Split(info.Name, "/"), false) {
			info.Name = folder + info.Name
			files = append(files, info)
		}
	}
	return files, nil
}

// stat describes a file. A folder does not exist for it.
func (s S3) stat(ctx context.Context, url string) (objstore.Info, error) {
	if isLocal(url) {
		info, err := os.Stat(url)
		switch {
		case errors.Is(err, syscall.ENOTDIR), err == nil && info.IsDir():
			return objstore.Info{}, fs.ErrNotExist
		case err != nil:
			return objstore.Info{}, err
		case !info.Mode().IsRegular():
			return objstore.Info{}, fmt.Errorf("%s is a pipe or a device, which cannot be read again after a failure; save its content to a file", url)
		}
		return objstore.Info{Name: url, Size: info.Size(), Modified: info.ModTime()}, nil
	}
	folder, name := cutBase(url)
	if name == "" || strings.ContainsAny(folder, "*?") {
		return objstore.Info{}, fs.ErrNotExist
	}
	store, err := s.open(folder)
	if err != nil {
		return objstore.Info{}, err
	}
	info, err := store.Stat(ctx, name)
	info.Name = url
	return info, err
}

// listLocal enters only folders that can hold a match. It follows links to files.
func listLocal(folder string, below []string, glob pattern) ([]objstore.Info, error) {
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var files []objstore.Info
	for _, entry := range entries {
		name, elements := folder+entry.Name(), append(slices.Clip(below), entry.Name())
		if !glob.matches(elements, true) {
			continue
		}
		switch info, err := os.Stat(name); {
		case errors.Is(err, fs.ErrNotExist): // moved away meanwhile
		case err != nil:
			return nil, err
		case info.IsDir() && !entry.IsDir():
			return nil, fmt.Errorf("%s is a link to a folder, which could make files count twice; name that folder as a source's path", name)
		case info.IsDir():
			deeper, err := listLocal(name+"/", elements, glob)
			if err != nil {
				return nil, err
			}
			files = append(files, deeper...)
		case info.Mode().IsRegular() && glob.matches(elements, false):
			files = append(files, objstore.Info{Name: name, Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return files, nil
}

// A pattern is a glob's elements, where ** stands for any number of them.
type pattern []string

// matches reports whether a path matches or, for a folder, whether a path below it could.
// A wildcard does not match the '.' or '_' that starts a hidden name.
func (p pattern) matches(elements []string, folder bool) bool {
	switch {
	case len(elements) == 0:
		return folder || !slices.ContainsFunc(p, func(element string) bool { return element != "**" })
	case len(p) == 0:
		return false
	case p[0] == "**":
		return p[1:].matches(elements, folder) || !hidden(elements[0]) && p.matches(elements[1:], folder)
	}
	// A name with brackets is no valid pattern for itself, but still means itself.
	matched, _ := path.Match(p[0], elements[0])
	return (matched || p[0] == elements[0]) && (hidden(p[0]) || !hidden(elements[0])) && p[1:].matches(elements[1:], folder)
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }
