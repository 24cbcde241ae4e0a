package parquetfile

import (
	"math/bits"
	"slices"
	"time"
)

const (
	// maxInferred bounds the columns that a file gets for undeclared fields, and maxDepth how deep those nest.
	// Objects that are used as maps would otherwise give a column for each key.
	maxInferred, maxDepth = 1000, 32
	// overflowName is the column for the members that got none of their own.
	overflowName = "_other"
	// exactInFloat is the largest integer up to which a double holds them all.
	exactInFloat = 1 << 53
)

// A survey collects what one field holds in all records of a file, to find a type that loses none of it.
type survey struct {
	declared Field
	// kinds has a bit for each kind that was seen.
	kinds uint32
	parts []*survey
	// byName finds the parts that are a struct's undeclared members.
	byName    map[string]*survey
	overflows bool

	// digits and scale are the most that a number had before and after its point.
	digits, scale int
	// The rest say that some value needs more than a double, more than microseconds, or more years than nanoseconds span.
	longInteger, nanoseconds, farOff bool
}

func newSurvey(declared Field) *survey {
	s := &survey{declared: declared}
	for _, part := range declared.Fields {
		s.parts = append(s.parts, newSurvey(part))
	}
	return s
}

// see takes a value. Each new member takes one from columnsLeft.
func (s *survey) see(v item, depth int, columnsLeft *int) {
	if v.isNull() {
		return
	}
	s.kinds |= 1 << v.kind
	isUndeclared := s.declared.Kind == Any
	switch {
	case v.kind < List:
		if isUndeclared {
			s.measure(v)
		}
	case s.declared.Kind == JSON:
	case isUndeclared && (depth >= maxDepth || s.kinds != 1<<v.kind):
		s.kinds |= 1 << JSON
	case v.kind == Struct:
		s.seeMembers(v.data, depth, columnsLeft)
	default:
		s.seeElements(v, depth, columnsLeft)
	}
}

func (s *survey) measure(v item) {
	switch v.kind {
	case Int64:
		s.longInteger = s.longInteger || v.n > exactInFloat || v.n < -exactInFloat
	case Decimal:
		n := v.unscaled()
		s.digits, s.scale = max(s.digits, len(n.Abs(n).String())-int(v.extra)), max(s.scale, int(v.extra))
	case Time, Timestamp, Instant:
		s.nanoseconds = s.nanoseconds || v.extra%1000 != 0
		s.farOff = s.farOff || !fitsNanoseconds(time.Unix(v.n, v.extra))
	}
}

func (s *survey) seeElements(v item, depth int, columnsLeft *int) {
	if s.parts == nil {
		s.parts = []*survey{{}}
		if v.kind == Map {
			s.parts = append(s.parts, &survey{})
		}
	}
	for rest := items(v.data); len(rest) > 0; {
		for i, part := range s.parts {
			element := rest.next()
			if v.kind == Map && i == 0 && element.isNull() {
				s.kinds |= 1 << JSON // Parquet has no null keys
			}
			part.see(element, depth+1, columnsLeft)
		}
	}
}

func (s *survey) seeMembers(rest items, depth int, columnsLeft *int) {
	for _, part := range s.parts[:len(s.declared.Fields)] {
		part.see(rest.next(), depth+1, columnsLeft)
	}
	for name, value := range rest.pairs() {
		part := s.byName[string(name.data)]
		if part == nil && (*columnsLeft <= 0 || len(name.data) == 0) {
			s.overflows = true
			continue
		}
		if part == nil {
			part = &survey{declared: Field{Name: string(name.data)}}
			if s.byName == nil {
				s.byName = map[string]*survey{}
			}
			s.byName[part.declared.Name], s.parts = part, append(s.parts, part)
			*columnsLeft--
		}
		part.see(value, depth+1, columnsLeft)
	}
}

// settled returns the field with all that was left open decided.
func (s *survey) settled() Field {
	f := s.declared
	if f.Kind == Any {
		f.Kind, f.Precision, f.Scale = s.inferred()
	}
	f.Fields, f.Open = nil, false
	if f.Kind < List {
		return f
	}
	for _, part := range s.parts {
		f.Fields = append(f.Fields, part.settled())
	}
	if s.overflows || len(f.Fields) == 0 {
		name := overflowName
		for slices.ContainsFunc(f.Fields, func(other Field) bool { return other.Name == name }) {
			name += "_"
		}
		f.Fields = append(f.Fields, Field{Name: name, Kind: JSON, overflow: true})
	}
	return f
}

func (s *survey) inferred() (kind Kind, precision, scale int) {
	const int64MostDigits = 19
	switch s.kinds {
	case 0:
		return Null, 0, 0
	case 1<<Int64 | 1<<Float64:
		if !s.longInteger {
			return Float64, 0, 0
		}
	case 1 << Decimal, 1<<Int64 | 1<<Decimal:
		digits := s.digits
		if s.kinds != 1<<Decimal {
			digits = max(digits, int64MostDigits)
		}
		if digits+s.scale <= maxDecimalDigits {
			return Decimal, maxDecimalDigits, s.scale
		}
	case 1 << Time, 1 << Timestamp, 1 << Instant:
		if !s.nanoseconds {
			return s.onlyKind(), 6, 0
		}
		if !s.farOff {
			return s.onlyKind(), 9, 0
		}
	case 1 << Struct:
		if len(s.parts) > 0 {
			return Struct, 0, 0
		}
	case 1 << s.onlyKind():
		return s.onlyKind(), 0, 0
	}
	return JSON, 0, 0
}

func (s *survey) onlyKind() Kind { return Kind(bits.TrailingZeros32(s.kinds)) }
