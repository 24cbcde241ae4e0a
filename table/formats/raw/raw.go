// Package raw is the format of messages that are one value: text if they are UTF-8, and otherwise bytes.
package raw

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

type codec struct{}

// New returns the codec, which has no settings.
func New(s formats.Settings) (formats.Codec, error) {
	if s.Schema != "" || s.Message != "" {
		return nil, errors.New("the format Raw has no schema")
	}
	return codec{}, nil
}

func (codec) Decoder(s formats.Selection) formats.Decoder[[]byte] {
	tree, declared := s.Tree(), types.RecordOf(s.Declared).Member(s.Single)
	return func(data []byte, values []row.Value) error {
		v := row.OfBytes(string(data))
		if declared.Kind != types.Bytes && utf8.Valid(data) {
			v = row.OfString(v.Bytes())
		}
		clear(values)
		tree.Fill(values, s.Record(v))
		return nil
	}
}

func (codec) Encoder(formats.Target) (formats.Encoder, error) {
	return func(dst []byte, v row.Value) ([]byte, error) {
		single := formats.Sole(v)
		switch {
		case single == v && v.Kind() == row.Object:
			return nil, fmt.Errorf("the format Raw writes one value, not %s; select one field, or set value", v.Describe())
		case single.IsNull():
			return dst, nil
		case dst == nil:
			dst = []byte{} // Empty text is no tombstone.
		}
		if single.Kind() == row.Bytes {
			return append(dst, single.Bytes()...), nil
		}
		return append(dst, single.Text()...), nil
	}, nil
}
