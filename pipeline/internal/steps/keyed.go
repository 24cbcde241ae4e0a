package steps

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

const (
	maxKeys     = 32
	keysOpening = "by ["
)

// keys is the list of expressions that a step groups or matches records by.
type keys []*formula.Formula

func newKeys(at check.Place, texts []v1alpha1.Expression, least int, options formula.Options) (k keys) {
	if at.Count(len(texts), least, maxKeys) {
		for i, text := range texts {
			k = append(k, at.Index(i).Formula(text, options))
		}
	}
	return k
}

// of returns a record's key, and whether no part of it is null.
func (k keys) of(r row.Row, at int64) (key row.Key, whole bool, err error) {
	var space [4]row.Value
	values, err := evalAll(space[:0], k, r, at)
	return row.KeyOf(values...), !slices.ContainsFunc(values, row.Value.IsNull), err
}

// String is part of a step's fingerprint, so it never changes.
func (k keys) String() string {
	texts := make([]string, len(k))
	for i, f := range k {
		texts[i] = f.Text
	}
	return keysOpening + strings.Join(texts, ", ") + "]"
}

// keyedRow is a record on its way to the task that owns its key. It holds only what the step needs.
type keyedRow struct {
	key row.Key
	at  int64
	// values holds what the step's expressions gave, in their order and without names.
	values row.Row
	record row.Row
}

func byKey(in stream.Stream[keyedRow]) stream.Keyed[row.Key, keyedRow] {
	return stream.KeyBy(in, func(r keyedRow) row.Key { return r.key })
}

// withKeys adds the helper step that passes on whole records with their keys.
// Where matchable is set, it leaves out those whose key has a null, which can match nothing.
func withKeys(w Wiring, in Rows, helper string, k keys, matchable bool) stream.Stream[keyedRow] {
	return perRow(w, in, w.Name+"."+helper, func(ctx *stream.Context[keyedRow], _ *row.Builder, r row.Row) error {
		at := timeOf(ctx)
		key, whole, err := k.of(r, at)
		if err == nil && (whole || !matchable) {
			ctx.Emit(keyedRow{key: key, at: at, record: r})
		}
		return err
	})
}

// lateRows returns the late records of a step that takes keyed rows.
func lateRows[Out any](w Wiring, out stream.Stream[Out]) Rows {
	if !w.LateRead {
		return Rows{}
	}
	return stream.Map(stream.Late[keyedRow](out), w.Name+".late", func(r keyedRow) row.Row { return r.record })
}

// Immutable tells the codec that a keyedRow needs no copying.
func (keyedRow) Immutable() {}

// AppendBinary appends the time, and then key, values and record, each after its length.
func (r keyedRow) AppendBinary(dst []byte) ([]byte, error) {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(r.at))
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(r.key))), r.key...)
	for _, part := range [...]row.Row{r.values, r.record} {
		start := len(dst)
		dst = part.AppendCBOR(append(dst, 0, 0, 0, 0))
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst, nil
}

// UnmarshalBinary reverses AppendBinary.
func (r *keyedRow) UnmarshalBinary(data []byte) error {
	var parts [3][]byte
	end := 8
	for i := range parts {
		start := end + 4
		if len(data) < start || len(data)-start < int(binary.LittleEndian.Uint32(data[end:])) {
			return errors.New("a keyed record is cut short")
		}
		end = start + int(binary.LittleEndian.Uint32(data[end:]))
		parts[i] = data[start:end]
	}
	r.at, r.key = int64(binary.LittleEndian.Uint64(data)), row.Key(parts[0])
	return errors.Join(r.values.UnmarshalCBOR(parts[1]), r.record.UnmarshalCBOR(parts[2]))
}
