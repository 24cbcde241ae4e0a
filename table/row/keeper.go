package row

import "github.com/weirstream/weir/internal/lent"

// Keeper is the [lent.Keeper] of rows.
type Keeper struct{ values []Value }

// NewKeeper implements [lent.Record]. A type that embeds a lent Row needs a method of its own.
func (Row) NewKeeper() lent.Keeper[Row] { return &Keeper{} }

// Keep copies the row's values, but not their text, which never changes.
func (k *Keeper) Keep(r *Row) {
	start := len(k.values)
	k.values = append(k.values, r.Values...)
	r.Values = k.values[start:len(k.values):len(k.values)]
}

// Warm implements [lent.Keeper].
func (k *Keeper) Warm() { warm(k.values) }

// Reset lets go of all values.
func (k *Keeper) Reset() {
	clear(k.values)
	k.values = k.values[:0]
}
