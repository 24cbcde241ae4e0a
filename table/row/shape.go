package row

// A level is a value that a path leads to, or passes through.
type level struct {
	inner map[string]*level
	// ending has the paths that end here, and passing those that go further in.
	ending, passing []int
	// seenIn is the last record that had a value here.
	seenIn uint64
	// shape holds the fields of the last object here. The next one usually has the same, which
	// spares scanning and looking up each name.
	shape []shapeField
	names []byte
}

// shapeField locates a name in level.names: from start as it was written with its colon,
// and from middle to end as CBOR, which is empty unless the whole record is wanted.
type shapeField struct {
	start, middle, end int
	// level is nil for a field that no path names.
	level *level
	// column is the one path that ends here, if nothing else wants the field, and otherwise -1.
	column int
	spaced bool
}

func (f *shapeField) isInRecord() bool { return f.end > f.middle }

func (f *shapeField) hasPathsInside() bool { return f.level != nil && f.level.inner != nil }

// columns returns the paths that end at the field.
func (f *shapeField) columns() []int {
	if f.level == nil {
		return nil
	}
	return f.level.ending
}

func (l *level) endsOnlyInLeaves() bool {
	for _, inner := range l.inner {
		if len(l.ending) > 0 || !inner.endsOnlyInLeaves() {
			return false
		}
	}
	return true
}

func (l *level) startsWith(text string, field *shapeField) bool {
	written := l.names[field.start:field.middle]
	return len(text) >= len(written) && text[:len(written)] == string(written)
}

// learn makes the name at i field n of the shape, and forgets those after it.
func (l *level) learn(s *scanner, i, n int, inRecord bool) bool {
	quoted, next := s.name(i)
	if next < 0 {
		return false
	}
	name := unquote(quoted)
	field := shapeField{level: l.inner[name], column: -1, spaced: next > i+len(quoted)+1}
	if len(field.columns()) == 1 && !field.hasPathsInside() && !inRecord {
		field.column = field.level.ending[0]
	}
	if n > 0 {
		field.start = l.shape[n-1].end
	}
	l.names = append(l.names[:field.start], s.text[i:next]...)
	field.middle = len(l.names)
	if inRecord {
		l.names = appendText(l.names, name)
	}
	field.end = len(l.names)
	l.shape = append(l.shape[:n], field)
	return true
}
