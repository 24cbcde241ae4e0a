package endpoints

import (
	"slices"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// withTypes gives a source's declared fields their types. The field with the event time is first read by the
// source's own format and zone, so that declaring it does not change when a record happened.
func withTypes[In any](s *source, format formats.Format[In]) formats.Format[In] {
	if s.Time == nil {
		return formats.Typed(format, s.Declared)
	}
	kind := types.RecordOf(s.Declared).Member(s.Time.Field).Kind
	if kind != types.Timestamp && kind != types.Instant {
		return formats.Typed(format, s.Declared)
	}
	timed := func(selection formats.Selection) formats.Decoder[In] {
		// Typed asks for the declared fields last.
		decode := format(selection)
		at := len(selection.Paths) - len(s.Declared) + slices.Index(s.Declared.Names(), s.Time.Field)
		return func(in In, values []row.Value) error {
			if err := decode(in, values); err != nil {
				return err
			}
			values[at] = s.declaredTime(values[at], kind)
			return nil
		}
	}
	return formats.Typed(timed, s.Declared)
}

// declaredTime leaves a value that is no event time to its cast, which takes it or names the mistake.
func (s *source) declaredTime(v row.Value, kind types.Kind) row.Value {
	if v.IsMoment() {
		return v
	}
	t, err := s.Time.Format.Parse(v)
	switch {
	case err != nil:
		return v
	case kind == types.Instant:
		return row.OfInstant(t)
	}
	return row.OfTimestamp(t.In(s.Time.Format.Zone()))
}
