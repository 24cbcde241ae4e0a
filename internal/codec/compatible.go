package codec

import (
	"fmt"
	"strings"
)

// Compatible returns nil if every value stored as one type can be read as the other, and
// otherwise names the first difference. Types may be renamed, and struct fields added, removed
// or reordered. A number may widen, an array become a slice, a string bytes, and a value a pointer.
func Compatible(stored, now Info) error { return compare(stored, now, valueEncoding) }

// KeysCompatible returns nil if every key of the stored type keeps its bytes and meaning in the
// other, and otherwise names the first difference. Types may be renamed, and numbers may widen.
func KeysCompatible(stored, now Info) error { return compare(stored, now, keyEncoding) }

func compare(stored, now Info, encoding string) error {
	for _, info := range []Info{stored, now} {
		if err := info.check(encoding); err != nil {
			return err
		}
	}
	c := comparison{stored: stored.Schema, now: now.Schema, keys: encoding == keyEncoding, seen: map[[2]int]bool{}}
	if err := c.compare(0, 0, ""); err != nil {
		return fmt.Errorf("the stored %s cannot be read as %s: %w", stored.Type, now.Type, err)
	}
	return nil
}

type comparison struct {
	stored, now schema
	keys        bool
	seen        map[[2]int]bool
}

func (c comparison) compare(storedIndex, nowIndex int, path string) error {
	pair := [2]int{storedIndex, nowIndex}
	if c.seen[pair] {
		return nil
	}
	c.seen[pair] = true

	was, is := &c.stored[storedIndex], &c.now[nowIndex]
	switch {
	case is.Kind == kindPointer && was.Kind != kindPointer:
		return c.compare(storedIndex, is.Elem, path)
	case !c.widens(was, is):
		return fmt.Errorf("%s was %s and is now %s", subject(path), was, is)
	}
	switch is.Kind {
	case kindStruct:
		return c.compareByName(was, is, path)
	case kindTuple:
		return c.compareByPosition(was, is, path)
	case kindMap:
		if err := c.compareMapKeys(was.Key, is.Key, path+"[key]"); err != nil {
			return err
		}
		return c.compare(was.Elem, is.Elem, path+"[]")
	case kindSlice, kindArray:
		return c.compare(was.Elem, is.Elem, path+"[]")
	case kindPointer:
		return c.compare(was.Elem, is.Elem, path)
	}
	return nil
}

// widens reports whether is holds all that was does, leaving their parts aside.
func (c comparison) widens(was, is *shape) bool {
	switch from, to := was.Kind, is.Kind; {
	case was.JSON != is.JSON && (is.JSON || c.keys):
		return false
	case from == to:
		return was.Len == is.Len
	case from.integer() && to.integer():
		return to.magnitudeBits() >= from.magnitudeBits() && (to.signed() || !from.signed())
	case from == kindFloat32 && to == kindFloat64, from == kindString && to == kindBytes:
		return true
	case c.keys:
		return false
	case from.integer():
		fitsFloat64 := to == kindFloat64 && from.magnitudeBits() <= 32
		fitsFloat32 := to == kindFloat32 && from.magnitudeBits() <= 16
		return to == kindBigInt || fitsFloat64 || fitsFloat32
	default:
		becomesSlice := from == kindArray && to == kindSlice
		becomesBytes := from == kindByteArray && to == kindBytes
		return becomesSlice || becomesBytes
	}
}

func (c comparison) compareByName(was, is *shape, path string) error {
	kept := 0
	for _, old := range was.Fields {
		f, ok := is.field(old.Name, old.Number)
		if !ok && c.keys {
			return fmt.Errorf("%s is gone, which would merge keys that differ in it", subject(path+"."+old.Name))
		}
		if !ok {
			continue
		}
		kept++
		if err := c.compare(old.Type, f.Type, path+"."+f.Name); err != nil {
			return err
		}
	}
	if kept == 0 && len(was.Fields) > 0 {
		return fmt.Errorf("%s has none of its stored fields (%s); a renamed field keeps its data with a `cbor:\"OldName\"` tag",
			subject(path), was.fieldNames())
	}
	return nil
}

func (c comparison) compareByPosition(was, is *shape, path string) error {
	if was.fieldNames() != is.fieldNames() || len(was.Fields) != len(is.Fields) {
		return fmt.Errorf("%s had the fields (%s) and now has (%s), and these go by position",
			subject(path), was.fieldNames(), is.fieldNames())
	}
	for i, f := range is.Fields {
		if err := c.compare(was.Fields[i].Type, f.Type, path+"."+f.Name); err != nil {
			return err
		}
	}
	return nil
}

// compareMapKeys is as strict as for keys, or else two entries could become one.
func (c comparison) compareMapKeys(storedIndex, nowIndex int, path string) error {
	if !c.keys {
		c.keys, c.seen = true, map[[2]int]bool{}
	}
	return c.compare(storedIndex, nowIndex, path)
}

func subject(path string) string {
	switch {
	case path == "":
		return "it"
	case path[0] == '.':
		return "field " + path[1:]
	}
	return "element " + path
}

func (s *shape) fieldNames() string {
	names := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		names[i] = f.Name
	}
	return strings.Join(names, ", ")
}

func (s *shape) String() string {
	switch {
	case s.JSON:
		return "JSON text"
	case s.Kind == kindByteArray:
		return fmt.Sprintf("[%d]byte", s.Len)
	case s.Kind == kindArray:
		return fmt.Sprintf("an array of %d", s.Len)
	case s.Kind == kindBinary:
		return "a type with MarshalBinary"
	case s.Kind == kindCBOR:
		return "a type with MarshalCBOR"
	case s.Kind == kindTuple:
		return "a struct with fields by position"
	case s.Kind >= kindStruct:
		return "a " + s.Kind.String()
	}
	return s.Kind.String()
}
