package formats

import "github.com/weirstream/weir/table/row"

// A Tree has the paths of a [Selection] that go through one value, for a format that can skip what nobody reads.
type Tree struct {
	// Fields has the trees of the value's fields that are wanted.
	Fields map[string]*Tree
	// ends has the positions of the paths that end here.
	ends []int
}

// Tree returns the paths from the whole record on.
func (s Selection) Tree() *Tree {
	root := new(Tree)
	for i, path := range s.Paths {
		t := root
		for _, name := range path {
			if t.Fields == nil {
				t.Fields = map[string]*Tree{}
			}
			if t.Fields[name] == nil {
				t.Fields[name] = new(Tree)
			}
			t = t.Fields[name]
		}
		t.ends = append(t.ends, i)
	}
	return root
}

// IsWanted reports whether the value is wanted whole.
func (t *Tree) IsWanted() bool { return len(t.ends) > 0 }

// Leaf returns the position of the path that ends here, if that is the only one.
func (t *Tree) Leaf() (at int, isLeaf bool) {
	if len(t.ends) != 1 || t.Fields != nil {
		return 0, false
	}
	return t.ends[0], true
}

// Fill sets the values of all the paths that go through v.
func (t *Tree) Fill(values []row.Value, v row.Value) {
	for _, at := range t.ends {
		values[at] = v
	}
	if t.Fields == nil {
		return
	}
	for name, member := range v.Members() {
		if field := t.Fields[name]; field != nil {
			field.Fill(values, member)
		}
	}
}
