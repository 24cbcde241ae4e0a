package plan

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
)

// A Part is a column, or a field inside one.
type Part struct {
	Column int
	Path   []string
}

func compareParts(a, b Part) int {
	if a.Column != b.Column {
		return a.Column - b.Column
	}
	return slices.Compare(a.Path, b.Path)
}

// A Key is parts in all of which no two rows agree at a checkpoint. An empty one means at most one row.
type Key []Part

// FirstColumns returns the key that is a row's first few columns.
func FirstColumns(count int) Key {
	key := make(Key, count)
	for i := range key {
		key[i].Column = i
	}
	return key
}

// KeyOf returns the parts that the expressions are, if each is a column or a field of one.
func KeyOf(exprs []*expr.Expr) (Key, bool) {
	key := make(Key, len(exprs))
	for i, e := range exprs {
		var ok bool
		key[i].Column, key[i].Path, ok = e.Path()
		if !ok {
			return nil, false
		}
	}
	return key, true
}

// IsUniqueBy reports whether no two rows agree in all of the expressions.
func (p Properties) IsUniqueBy(exprs []*expr.Expr) bool { return len(keysAmong(p.Keys, exprs)) > 0 }

// keysAmong returns the keys that survive in a row made of the expressions.
func keysAmong(keys []Key, exprs []*expr.Expr) (kept []Key) {
	for _, key := range keys {
		moved := Key{}
		for _, part := range key {
			if found, ok := part.among(exprs); ok {
				moved = append(moved, found)
			}
		}
		if len(moved) == len(key) {
			kept = append(kept, moved)
		}
	}
	return kept
}

// among finds p in a row made of the expressions, and prefers the place that is nested least.
func (p Part) among(exprs []*expr.Expr) (best Part, found bool) {
	for i, e := range exprs {
		if path, ok := e.Locate(p.Column, p.Path); ok && (!found || len(path) < len(best.Path)) {
			best, found = Part{i, path}, true
		}
	}
	return best, found
}

// keysWithin returns the key that the expressions are in a row of the columns, if all of them can be found there.
func (cs Columns) keysWithin(exprs []*expr.Expr) []Key {
	key, ok := KeyOf(exprs)
	if !ok {
		return nil
	}
	return keysAmong([]Key{key}, cs.Exprs())
}

func (k Key) shifted(by int) Key {
	moved := slices.Clone(k)
	for i := range moved {
		moved[i].Column += by
	}
	return moved
}
