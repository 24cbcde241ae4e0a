package iceberg

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// firstPartitionID is where the ids of partition fields start.
const firstPartitionID = 1000

// A spec is one version of a table's partitioning.
type spec struct {
	ID     int         `json:"spec-id"`
	Fields []specField `json:"fields"`
}

type specField struct {
	SourceID  int    `json:"source-id"`
	ID        int    `json:"field-id"`
	Name      string `json:"name"`
	Transform string `json:"transform"`
}

// A term is a transform of a column, as users write one.
type term struct {
	transform
	column string
}

func (t term) String() string {
	switch {
	case t.name == identity:
		return t.column
	case t.width > 0:
		return fmt.Sprintf("%s(%d, %s)", t.name, t.width, t.column)
	}
	return fmt.Sprintf("%s(%s)", t.name, t.column)
}

var (
	call       = regexp.MustCompile(`^(\w+)\s*\(\s*(.*?)\s*\)$`)
	widthFirst = regexp.MustCompile(`^(\d+)\s*,\s*(.+)$`)
	widthLast  = regexp.MustCompile(`^(.+?)\s*,\s*(\d+)$`)
)

// parseTerm takes the spellings of Spark, as in days(ts) and bucket(16, id), and of Trino, as in bucket(id, 16).
func parseTerm(text string) (term, error) {
	text = strings.TrimSpace(text)
	parts := call.FindStringSubmatch(text)
	if parts == nil && text != "" && !strings.ContainsAny(text, "(),") {
		return term{transform{name: identity}, text}, nil
	}
	if parts != nil {
		name, column := strings.TrimSuffix(strings.ToLower(parts[1]), "s"), parts[2]
		if first := widthFirst.FindStringSubmatch(column); first != nil {
			name, column = name+"["+first[1]+"]", first[2]
		} else if last := widthLast.FindStringSubmatch(column); last != nil {
			name, column = name+"["+last[2]+"]", last[1]
		}
		if t, known := parseTransform(name); known && column != "" {
			return term{t, column}, nil
		}
	}
	return term{}, fmt.Errorf("cannot partition by %q; write one column, or one of year(ts), month(ts), day(ts), "+
		"hour(ts), bucket(16, id) and truncate(4, name)", text)
}

// listed cuts at the commas outside of parentheses, and only there. YAML's [bucket(16, id)] has cut at the other.
func listed(texts []string) (items []string) {
	if len(texts) == 0 {
		return nil
	}
	isOpen := false
	for piece := range strings.SplitSeq(strings.Join(texts, ","), ",") {
		if isOpen {
			items[len(items)-1] += "," + piece
		} else {
			items = append(items, piece)
		}
		isOpen = strings.Count(items[len(items)-1], "(") > strings.Count(items[len(items)-1], ")")
	}
	return items
}

func parseTerms(texts []string) (terms []term, err error) {
	isOfTime := func(t term) bool { return slices.Contains([]string{year, month, day, hour}, t.name) }
	for _, text := range listed(texts) {
		next, err := parseTerm(text)
		if err != nil {
			return nil, err
		}
		for _, earlier := range terms {
			bothOfTime := isOfTime(earlier) && isOfTime(next)
			isAlike := earlier.name == next.name || bothOfTime
			if earlier.column == next.column && isAlike {
				return nil, fmt.Errorf("cannot partition by both %v and %v; keep one", earlier, next)
			}
		}
		terms = append(terms, next)
	}
	return terms, nil
}

// specOf returns the first spec of a new table.
func specOf(terms []term, columns Fields) (spec, error) {
	s := spec{Fields: []specField{}}
	for i, t := range terms {
		source, found := columns.named(t.column)
		if !found {
			return s, fmt.Errorf("cannot partition by %v: %w", t, NoColumn("", t.column, columns))
		}
		name := t.column
		if t.name != identity {
			name += "_" + strings.TrimSuffix(t.name, "ate")
			for columns.Index(name) >= 0 {
				name += "_"
			}
		}
		s.Fields = append(s.Fields, specField{source.ID, firstPartitionID + i, name, t.stored()})
	}
	return s, nil
}

// A partitioner is a spec's field, bound to a schema.
type partitioner struct {
	term
	source Field
	// path leads to the source, and is nil if that has been dropped. field is the result's.
	path  []int
	field Field
}

func (s spec) bind(columns Fields) (partitioners []partitioner, err error) {
	for _, f := range s.Fields {
		t, known := parseTransform(f.Transform)
		p := partitioner{}
		p.path, p.source = columns.locate(f.SourceID)
		p.term = term{t, p.source.Name}
		switch {
		case !known:
			return nil, fmt.Errorf("the partition field %q has the transform %q, which Weir does not know", f.Name, f.Transform)
		case p.path == nil && t.name == void:
			p.source.Type.Kind = Int
		case p.path == nil:
			return nil, fmt.Errorf("the partition field %q is of a column that the table no longer has", f.Name)
		case !t.takes(p.source.Type):
			return nil, fmt.Errorf("cannot partition by %v, since the column is of type %v", p.term, p.source.Type)
		}
		p.field = Field{ID: f.ID, Name: f.Name, Type: t.result(p.source.Type)}
		partitioners = append(partitioners, p)
	}
	return partitioners, nil
}

func (p *partitioner) valueOf(row Value) Value { return p.apply(row.at(p.path), p.source.Type) }

// folderOf returns the folders of a partition, with a final slash.
func folderOf(partitioners []partitioner, values []Value) string {
	const longest = 100 // of the 255 bytes that a file system gives a name
	escaped := func(text string) string {
		text = url.QueryEscape(firstRunes(text, longest))
		return text[:min(len(text), longest)]
	}
	var folder strings.Builder
	for i, p := range partitioners {
		folder.WriteString(escaped(p.field.Name) + "=" + escaped(p.text(values[i], p.field.Type)) + "/")
	}
	return folder.String()
}
