package row

import (
	"maps"
	"slices"
	"strings"
)

// Selection says which fields of a record matter. The zero Selection holds none.
type Selection struct {
	all   bool
	names map[string]struct{}
}

// All selects the whole record.
func All() Selection { return Selection{all: true} }

// Only selects the named fields.
func Only(names ...string) Selection {
	s := Selection{names: map[string]struct{}{}}
	for _, name := range names {
		s.names[name] = struct{}{}
	}
	return s
}

// Reaching selects what [Row.Reach] looks at.
func Reaching(path string) Selection {
	first, _, _ := strings.Cut(path, ".")
	return Only(path, first)
}

// Has reports whether the field matters.
func (s Selection) Has(name string) bool {
	_, named := s.names[name]
	return s.all || named
}

// Names lists the fields that were selected by name, in order.
func (s Selection) Names() []string { return slices.Sorted(maps.Keys(s.names)) }

// And selects what either selects.
func (s Selection) And(other Selection) Selection {
	both := Only(append(s.Names(), other.Names()...)...)
	both.all = s.all || other.all
	return both
}

// Except leaves out fields that were selected by name.
func (s Selection) Except(names ...string) Selection {
	rest := s.And(Selection{})
	for _, name := range names {
		delete(rest.names, name)
	}
	return rest
}
