package objstore

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// memoryTree holds the objects of all memory:// stores. An object's bytes never change.
var memoryTree = struct {
	sync.RWMutex
	objects map[string]memoryObject
}{objects: map[string]memoryObject{}}

type memoryObject struct {
	data     []byte
	modified time.Time
}

func (o memoryObject) info(name string) Info {
	return Info{Name: name, Size: int64(len(o.data)), Modified: o.modified}
}

type memory struct{ prefix string }

func openMemory(path string) (Backend, error) {
	prefix, err := keyPrefix(path)
	return memory{prefix}, err
}

func (m memory) URL() string { return "memory://" + strings.TrimSuffix(m.prefix, "/") }

func (m memory) find(name string) (memoryObject, error) {
	memoryTree.RLock()
	defer memoryTree.RUnlock()
	object, ok := memoryTree.objects[m.prefix+name]
	if !ok {
		return object, ErrNotFound
	}
	return object, nil
}

func (m memory) Write(_ context.Context, name string, r io.Reader, size int64) error {
	var data bytes.Buffer
	if err := CopyExactly(&data, r, size); err != nil {
		return err
	}
	memoryTree.Lock()
	defer memoryTree.Unlock()
	memoryTree.objects[m.prefix+name] = memoryObject{data.Bytes(), time.Now()}
	return nil
}

func (m memory) Get(_ context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	object, err := m.find(name)
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = int64(len(object.data))
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(object.data), offset, length)), nil
}

func (m memory) Stat(_ context.Context, name string) (Info, error) {
	object, err := m.find(name)
	return object.info(name), err
}

func (m memory) List(_ context.Context, prefix string, yield func(Info) bool) error {
	var found []Info
	memoryTree.RLock()
	for key, object := range memoryTree.objects {
		if name, ok := strings.CutPrefix(key, m.prefix); ok && strings.HasPrefix(name, prefix) {
			found = append(found, object.info(name))
		}
	}
	memoryTree.RUnlock()
	slices.SortFunc(found, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	slices.Values(found)(yield)
	return nil
}

func (m memory) Delete(_ context.Context, names []string) error {
	memoryTree.Lock()
	defer memoryTree.Unlock()
	for _, name := range names {
		delete(memoryTree.objects, m.prefix+name)
	}
	return nil
}

func (m memory) Load(_ context.Context, name string) ([]byte, Version, error) {
	object, err := m.find(name)
	if err != nil {
		return nil, Absent, err
	}
	return bytes.Clone(object.data), VersionOf(object.data), nil
}

func (m memory) Swap(_ context.Context, name string, old Version, data []byte) (Version, error) {
	memoryTree.Lock()
	defer memoryTree.Unlock()
	current := Absent
	if object, ok := memoryTree.objects[m.prefix+name]; ok {
		current = VersionOf(object.data)
	}
	if current != old {
		return Absent, ErrConflict
	}
	memoryTree.objects[m.prefix+name] = memoryObject{bytes.Clone(data), time.Now()}
	return VersionOf(data), nil
}
