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
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/wholefile"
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
	path            string
	spelledAsFolder bool
	encoder         Encoder[T]
	encoding        *wholefile.Encoding[T]
}

func newSink[T any](path string, enc Encoder[T], opts []SinkOption) *sink[T] {
	s := &sink[T]{path: cleanPath(path), spelledAsFolder: strings.HasSuffix(path, "/"), encoder: enc, encoding: enc.Whole}
	for _, opt := range opts {
		opt.applyToSink(&s.sinkConfig)
	}
	switch {
	case enc.Whole != nil:
		s.format = cmp.Or(s.format, Format(enc.Whole.Format))
	case s.format == CSV && enc.JSON == nil:
		s.encoding = s.csvEncoding(jsonvalue.Append[T])
	case s.format == CSV:
		s.encoding = s.csvEncoding(enc.JSON)
	case enc.JSON == nil:
		s.format = cmp.Or(s.format, JSONLines)
		s.encoding = s.textEncoding(jsonvalue.Append[T])
	default:
		s.encoding = s.textEncoding(enc.JSON)
	}
	if s.rollSize == 0 && s.rollInterval == 0 && enc.Whole == nil {
		s.rollSize = maxBuffered
	} else {
		s.rollSize, s.rollInterval = cmp.Or(s.rollSize, defaultRollSize), cmp.Or(s.rollInterval, defaultRollInterval)
	}
	return s
}

// textEncoding stages lines, which need no packing.
func (s *sink[T]) textEncoding(appendJSON func([]byte, T) ([]byte, error)) *wholefile.Encoding[T] {
	return &wholefile.Encoding[T]{
		Format: "JSON",
		Header: func(compression string) ([]byte, error) { return nil, Compression(compression).validate() },
		Append: func(dst []byte, v T) ([]byte, error) {
			dst, err := appendJSON(dst, v)
			return append(dst, '\n'), err
		},
	}
}

// nameEnd is what follows the number in a file's name.
func (s *sink[T]) nameEnd() string {
	extension := cmp.Or(s.extension, formatExtensions[cmp.Or(s.format, JSONLines)])
	if s.format.isWhole() {
		return extension
	}
	return extension + extensions[s.compression]
}

func (s *sink[T]) validateFormat() error {
	switch {
	case s.format != "" && formatExtensions[s.format] == "":
		return fmt.Errorf("format is %q; use JSONLines, CSV, Parquet or Avro", s.format)
	case (s.format.isWhole() || s.encoder.Whole != nil) && string(s.format) != s.encoding.Format:
		return fmt.Errorf("format is %s, which this sink cannot write; use that format's own sink", s.format)
	}
	if _, err := s.encoding.Header(string(s.compression)); err != nil {
		return err
	}
	if format := cmp.Or(formats[s.extension], s.format); format != "" && format != JSONLines {
		return checkExtension(s.path, format)
	}
	return nil
}

func (s *sink[T]) Validate() error {
	if err := s.validateFormat(); err != nil {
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
	if err := s.success.validate(len(s.encoder.PartitionBy) > 0); err != nil {
		return err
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
	if err := s.checkNewFolder(ctx, store); err != nil {
		return nil, err
	}
	header, err := s.encoding.Header(string(s.compression))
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
	w := &writer[T]{
		sink: s, ctx: ctx, store: store, header: header, open: map[string]*openFile{},
		partPrefix: fmt.Sprintf("part-%s-%04d-%s-", escape(task.JobUID), task.Number, name),
		token:      token{Root: store.URL(), Staging: staging, Writer: name},
		progress:   progress{Task: task.Index, Tasks: task.Count, Watermark: eventtime.None},
	}
	if s.success != nil {
		w.token.Pending, w.token.Marker = pendingFolder(task.Step), s.success.Name
	}
	return w, nil
}

// tryWriting finds a folder that is read-only, as a pod's root is. The job would otherwise
// look healthy until its first result, which a long window holds back for hours.
func tryWriting(ctx context.Context, store objstore.Store, name string) error {
	if err := store.Put(ctx, name, strings.NewReader(""), 0); err != nil {
		return err
	}
	return store.Delete(ctx, name)
}
