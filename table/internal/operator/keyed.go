package operator

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weirstream/weir/internal/lent"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// Keyed is a row on its way to the task that owns its key. It holds only what the operator needs.
type Keyed struct {
	Key row.Key
	// HasNull says that a part of the key is null.
	HasNull bool
	// Second says that the row is from its node's second input.
	Second bool
	row.Row
}

// Keying says what [WithKeys] makes of a row.
type Keying struct {
	Key []*expr.Expr
	// Values become those of the keyed row. Where its node's late or bad rows are read, the whole record follows them.
	Values []*expr.Expr
	// DropNulls leaves out rows whose key has a null, which can match nothing.
	DropNulls bool
}

// WithKeys adds the helper step that gives the rows of an input their keys.
func WithKeys(w Wiring, input int, helper string, k Keying) stream.Stream[Keyed] {
	values := k.Values
	if whole := w.Inputs[input].Whole; whole != nil {
		values = append(slices.Clip(values), whole)
	}
	programs := expr.MustCompileAll(values)
	return PerRow(w, input, w.Name+"."+helper, func(s *stream.Setup) RowFunc[Keyed] {
		keyer := NewKeyer(s, w, k.Key)
		return func(ctx *stream.Context[Keyed], frame *expr.Frame, r row.Row) error {
			key, hasNull, err := keyer.Of(frame)
			if err != nil || hasNull && k.DropNulls {
				return err
			}
			r.Values, err = programs.Row(frame)
			if err == nil {
				ctx.Emit(Keyed{Key: key, HasNull: hasNull, Second: input == 1, Row: r})
			}
			return err
		}
	})
}

// ByKey shuffles keyed rows.
func ByKey(in stream.Stream[Keyed]) stream.Keyed[row.Key, Keyed] {
	return stream.KeyBy(in, func(r Keyed) row.Key { return r.Key })
}

// Whole returns the whole record of a row whose node's late or bad rows are read.
func (r Keyed) Whole() row.Value { return r.Values[len(r.Values)-1] }

// LateRows returns the late rows of a step that takes keyed rows, and declares a late output for them.
func LateRows[Out any](w Wiring, out stream.Stream[Out]) Rows {
	if !w.LateRead {
		return Rows{}
	}
	return stream.Map(stream.Late[Keyed](out), w.Name+".late", func(r Keyed) row.Row {
		return row.Row{Values: []row.Value{r.Whole()}, Origin: r.Origin}
	})
}

// A Keyer works out the keys of a node in one task.
type Keyer struct {
	programs expr.Programs
	values   []row.Value
	keyOf    func(...row.Value) row.Key
	// last is the latest key that was made of values without text, which are lastValues.
	last       row.Key
	lastValues []row.Value
}

// NewKeyer returns the keyer of a list of expressions.
func NewKeyer(s *stream.Setup, w Wiring, key []*expr.Expr) *Keyer {
	return &Keyer{programs: expr.MustCompileAll(key), keyOf: w.KeyOf(s)}
}

// KeyOf returns how the node makes keys. One whose state began in format 1 goes on rounding long decimals.
func (w Wiring) KeyOf(s *stream.Setup) func(...row.Value) row.Key {
	if w.Stored != nil && w.Stored.In(s).FromFormat1() {
		return row.RoundedKeyOf
	}
	return row.KeyOf
}

// Of returns the key of the frame's row, and whether a part of it is null.
func (k *Keyer) Of(frame *expr.Frame) (key row.Key, hasNull bool, err error) {
	k.values, err = k.programs.Append(k.values[:0], frame)
	if err != nil {
		return "", false, err
	}
	hasNull = slices.ContainsFunc(k.values, row.Value.IsNull)
	if k.last != "" && slices.Equal(k.values, k.lastValues) {
		return k.last, hasNull, nil
	}
	key = k.keyOf(k.values...)
	if slices.ContainsFunc(k.values, func(v row.Value) bool { return v.HeapSize() > 0 }) {
		clear(k.values) // They share their memory with the whole row.
	} else {
		k.last, k.lastValues, k.values = key, k.values, k.lastValues
	}
	return key, hasNull, nil
}

// NewKeeper implements [lent.Record].
func (Keyed) NewKeeper() lent.Keeper[Keyed] { return &keeper{} }

type keeper struct{ row.Keeper }

func (k *keeper) Keep(r *Keyed) { k.Keeper.Keep(&r.Row) }

// Immutable tells the codec that state cannot be changed through a Keyed.
func (Keyed) Immutable() {}

// HeapSize returns the bytes that r refers to.
func (r Keyed) HeapSize() int { return len(r.Key) + r.Row.HeapSize() }

// MarshalsAllFields tells the codec that the methods below are not the embedded row's.
func (Keyed) MarshalsAllFields() {}

// AppendBinary appends the key after its length, and then the row.
func (r Keyed) AppendBinary(dst []byte) ([]byte, error) {
	head := uint64(len(r.Key)) << 2
	if r.HasNull {
		head |= 1
	}
	if r.Second {
		head |= 2
	}
	return r.Row.AppendBinary(append(binary.AppendUvarint(dst, head), r.Key...))
}

// UnmarshalBinary reverses AppendBinary.
func (r *Keyed) UnmarshalBinary(data []byte) error {
	head, start := binary.Uvarint(data)
	if start <= 0 || head>>2 > uint64(len(data)-start) {
		return errors.New("a keyed row is cut short")
	}
	end := start + int(head>>2)
	r.Key, r.HasNull, r.Second = row.Key(data[start:end]), head&1 != 0, head&2 != 0
	return r.Row.UnmarshalBinary(data[end:])
}
