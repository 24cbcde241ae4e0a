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
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

const globCharacters = "*?["

// A listing is the files that a path names, each under its whole path.
type listing struct {
	// root is the folder that holds them all, as their names spell it.
	root string
	// missing says that the root does not exist.
	missing bool
	files   []listedFile
	// folders has the modification time of each local folder from before it was read.
	folders map[string]time.Time
}

type listedFile struct {
	objstore.Info
	// real is the path without links of a local file, and link says that the file itself is one.
	real string
	link bool
}

func (a access) list(ctx context.Context, url string) (listing, error) {
	switch info, err := a.stat(ctx, url); {
	case err == nil:
		file := listedFile{Info: info}
		if isLocal(url) {
			file.real, err = realPath(url)
		}
		folder, _ := cutBase(url)
		return listing{root: folder, files: []listedFile{file}}, err
	case !errors.Is(err, fs.ErrNotExist):
		return listing{}, err
	}
	folder, glob := strings.TrimSuffix(url, "/")+"/", pattern{}
	if i := strings.IndexAny(url, globCharacters); i >= 0 {
		folder = url[:strings.LastIndexByte(url[:i], '/')+1]
		glob = strings.Split(strings.TrimSuffix(url[len(folder):], "/"), "/")
	}
	glob = append(glob, "**") // a folder stands for all that is below it
	if isLocal(url) {
		return listLocal(strings.TrimPrefix(folder, "./"), glob)
	}
	l := listing{root: folder}
	store, err := a.open(folder)
	if err != nil {
		return l, err
	}
	for info, err := range store.List(ctx, glob[0][:strings.IndexAny(glob[0], globCharacters)]) {
		if err != nil {
			return l, err
		}
		if glob.matches(strings.Split(info.Name, "/"), false) {
			info.Name = folder + info.Name
			l.files = append(l.files, listedFile{Info: info})
		}
	}
	return l, nil
}

// stat describes a file. A folder does not exist for it.
func (a access) stat(ctx context.Context, url string) (objstore.Info, error) {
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
	store, err := a.open(folder)
	if err != nil {
		return objstore.Info{}, err
	}
	info, err := store.Stat(ctx, name)
	info.Name = url
	return info, err
}

// listLocal follows links to files, and lists a file once however many lead to it.
func listLocal(root string, glob pattern) (listing, error) {
	l := listing{root: root, folders: map[string]time.Time{}}
	realRoot, err := realPath(cmp.Or(root, "."))
	l.missing = isAbsent(err)
	if l.missing {
		return l, nil
	}
	if err != nil {
		return l, err
	}
	if err := l.walk(root, strings.TrimSuffix(realRoot, "/")+"/", nil, glob); err != nil {
		return l, err
	}
	if !slices.ContainsFunc(l.files, func(f listedFile) bool { return f.link }) {
		return l, nil
	}
	chosen := map[string]string{}
	for _, f := range l.files {
		if chosen[f.real] == "" || !f.link {
			chosen[f.real] = f.Name
		}
	}
	l.files = slices.DeleteFunc(l.files, func(f listedFile) bool { return chosen[f.real] != f.Name })
	return l, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// walk enters only folders that can hold a match.
func (l *listing) walk(folder, realFolder string, below []string, glob pattern) error {
	var entries []os.DirEntry
	info, err := os.Stat(cmp.Or(folder, "."))
	if err == nil {
		l.folders[cmp.Or(folder, ".")] = info.ModTime()
		entries, err = os.ReadDir(cmp.Or(folder, "."))
	}
	if err != nil && !isAbsent(err) {
		return err
	}
	for _, entry := range entries {
		name, elements := folder+entry.Name(), append(slices.Clip(below), entry.Name())
		if !glob.matches(elements, true) {
			continue
		}
		switch info, statErr := os.Stat(name); {
		case statErr != nil:
			err = statErr
		case info.IsDir() && !entry.IsDir():
			err = fmt.Errorf("%s is a link to a folder, which could make files count twice; name that folder as a source's path", name)
		case info.IsDir():
			err = l.walk(name+"/", realFolder+entry.Name()+"/", elements, glob)
		case info.Mode().IsRegular() && glob.matches(elements, false):
			err = l.add(name, realFolder, entry, info)
		}
		if err != nil && !isAbsent(err) { // one that is absent was moved away meanwhile
			return err
		}
	}
	return nil
}

func (l *listing) add(name, realFolder string, entry fs.DirEntry, info fs.FileInfo) (err error) {
	file := listedFile{
		Info: objstore.Info{Name: name, Size: info.Size(), Modified: info.ModTime()},
		real: realFolder + entry.Name(), link: entry.Type() == fs.ModeSymlink,
	}
	if file.link {
		file.real, err = realPath(name)
		if err != nil {
			return err
		}
	}
	l.files = append(l.files, file)
	return nil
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
	isNamed := matched || p[0] == elements[0]
	isVisible := hidden(p[0]) || !hidden(elements[0])
	return isNamed && isVisible && p[1:].matches(elements[1:], folder)
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }
