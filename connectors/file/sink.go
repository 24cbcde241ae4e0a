package file

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
)

const (
	defaultRollSize     = 128 << 20
	defaultRollInterval = 15 * time.Minute
)

var (
	partitionName = regexp.MustCompile(`^\pL[\pL\d_-]*$`)
	extensionName = regexp.MustCompile(`^\.[A-Za-z0-9]+$`)
)

type sink[T any] struct {
	sinkConfig
	path    string
	encoder Encoder[T]
}

func newSink[T any](path string, enc Encoder[T], opts []SinkOption) *sink[T] {
	s := &sink[T]{path: cleanPath(path), encoder: enc}
	for _, opt := range opts {
		opt.applyToSink(&s.sinkConfig)
	}
	s.compression = cmp.Or(s.compression, Uncompressed)
	if s.encoder.JSON == nil {
		s.encoder.JSON = jsonvalue.Append[T]
	}
	if s.rollSize == 0 && s.rollInterval == 0 {
		s.rollSize = maxBuffered
	} else {
		s.rollSize, s.rollInterval = cmp.Or(s.rollSize, defaultRollSize), cmp.Or(s.rollInterval, defaultRollInterval)
	}
	return s
}

func (s *sink[T]) Validate() error {
	if err := s.compression.validate(); err != nil {
		return err
	}
	switch {
	case s.rollSize < 0 || s.rollInterval < 0:
		return errors.New("roll's size and interval cannot be negative")
	case s.byCheckpoint && s.rollInterval > 0:
		return errors.New("files of changes end with each checkpoint, so they cannot roll; remove roll")
	case s.extension != "" && !extensionName.MatchString(s.extension):
		return fmt.Errorf("the extension %q must be a dot and then letters or digits, such as .csv", s.extension)
	case strings.Contains(s.path, "*"):
		return fmt.Errorf("path %s is a glob, but a sink writes into one folder", s.path)
	}
	names := map[string]bool{}
	for _, p := range s.encoder.PartitionBy {
		switch {
		case !partitionName.MatchString(p.Name):
			return fmt.Errorf("the partition name %q must start with a letter, and hold only letters, digits, '_' and '-'", p.Name)
		case names[p.Name]:
			return fmt.Errorf("partitionBy names %q twice", p.Name)
		case p.Value == nil:
			return fmt.Errorf("the partition %q has no value", p.Name)
		}
		names[p.Name] = true
	}
	return s.s3.validate(s.path)
}

func (s *sink[T]) Open(ctx context.Context, task stream.SinkTask) (stream.Writer[T], error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	store, err := s.s3.open(s.path)
	if err != nil {
		return nil, err
	}
	// The random part keeps two sinks in one folder apart, and a job whose storage was wiped from its past.
	name := fmt.Sprintf("%04d-%s", task.Index, strings.ToLower(rand.Text()[:8]))
	staging := attemptFolder(task.JobUID, task.Step, task.Number)
	if isLocal(s.path) {
		if err := tryWriting(ctx, store, staging+name+".probe"); err != nil {
			return nil, fmt.Errorf("%w; give a folder that can be written, which in a cluster is an s3:// URL or a mounted volume", err)
		}
	}
	openWriters.Add(1)
	return &writer[T]{
		sink: s, ctx: ctx, store: store, open: map[string]*openFile{},
		partPrefix: fmt.Sprintf("part-%s-%04d-%s-", escape(task.JobUID), task.Number, name),
		token:      token{Root: store.URL(), Staging: staging, Writer: name},
	}, nil
}

// tryWriting finds a folder that is read-only, as a pod's root is. The job would otherwise
// look healthy until its first result, which a long window holds back for hours.
func tryWriting(ctx context.Context, store objstore.Store, name string) error {
	if err := store.Put(ctx, name, strings.NewReader(""), 0); err != nil {
		return err
	}
	return store.Delete(ctx, name)
}
