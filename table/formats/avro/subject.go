package avro

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/internal/avroschema"
	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
)

const (
	// maxWidenings stops records whose fields' names are data from filling the registry.
	maxWidenings = 100
	// maxRaces is how often other tasks may register first.
	maxRaces = 8
)

// A subject writes records that have no schema of their own with one from the registry. Where that has none, it infers
// one, and widens it as records need. The id is part of a key's bytes, so keys always keep the first that was inferred.
type subject struct {
	*codec
	formats.Target
	name    string
	current atomic.Pointer[version]

	mutex     sync.Mutex
	widenings int
}

type version struct {
	confluent.Schema
	root *node
}

func (v *version) isInferred() bool { return v.root.doc == inferredDoc }

func (v *version) append(dst []byte, record row.Value) ([]byte, error) {
	return writer{exact: v.isInferred()}.root(framing.Append(dst, v.ID), v.root, record)
}

func (s *subject) append(dst []byte, record row.Value) ([]byte, error) {
	if v := s.current.Load(); v != nil {
		if out, err := v.append(dst, record); err == nil {
			return out, nil
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for races := 0; ; races++ {
		v, err := s.fetch()
		if err != nil && !errors.Is(err, confluent.ErrAbsent) {
			return nil, err
		}
		if v != nil {
			out, err := v.append(dst, record)
			if err == nil {
				s.current.Store(v)
				return out, nil
			}
			if !v.isInferred() || s.Key || races > maxRaces {
				return nil, fmt.Errorf("the record does not fit schema %d of the subject %q: %w", v.ID, s.name, err)
			}
		}
		err = s.widen(v, record)
		if mayHaveRaced := errors.Is(err, confluent.ErrIncompatible) && races < maxRaces; err != nil && !mayHaveRaced {
			return nil, err
		}
	}
}

func (s *subject) fetch() (*version, error) {
	if v := s.current.Load(); v != nil && s.Key {
		return v, nil
	}
	v, err := parseVersion(s.registry.Latest(s.name))
	if err == nil && s.Key && v.isInferred() {
		return parseVersion(s.registry.Earliest(s.name))
	}
	return v, err
}

func parseVersion(found confluent.Schema, err error) (*version, error) {
	if err != nil {
		return nil, err
	}
	schema, err := avroschema.Registered(found)
	if err != nil {
		return nil, err
	}
	return &version{found, nodesOf(schema)}, nil
}

// widen registers a schema that holds the record and all that v does. It uses v up, which may be nil.
func (s *subject) widen(v *version, record row.Value) error {
	if s.widenings >= maxWidenings {
		return fmt.Errorf("the records have changed their fields %d times; give the sink a schema, "+
			"with a map for an object whose names vary", maxWidenings)
	}
	var earlier *node
	if v != nil {
		earlier = v.root
	}
	name := valueName
	if s.Key {
		name = keyName
	}
	root, err := inferrer{deriver: s.deriver, final: s.Key}.root(earlier, record, s.Type, name)
	if err != nil {
		return err
	}
	_, err = s.registry.Register(s.name, spell(root))
	if err == nil {
		s.widenings++
	}
	return err
}
