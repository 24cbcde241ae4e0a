package typed

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// A jsonPath leads into a document. It is strict unless it starts with "lax".
type jsonPath struct {
	lax   bool
	steps []pathStep
	// many says that it may lead to several values, and so gives an array of them.
	many bool
}

// A pathStep appends what it reaches from a value.
type pathStep func(found []row.Value, from row.Value) []row.Value

var (
	pathMode  = regexp.MustCompile(`(?is)^\s*(?:(strict|lax)\s+)?(.*?)\s*$`)
	pathToken = regexp.MustCompile(`^(\.{0,2})(?:\[\s*('[^']*'|"[^"]*"|[-\d\s,:]+?|\*)\s*\]|([^.\[\s()]+))`)
)

func compilePath(written string) (path jsonPath, err error) {
	mode := pathMode.FindStringSubmatch(written)
	path.lax = strings.EqualFold(mode[1], "lax")
	rest := strings.TrimPrefix(mode[2], "$")
	for rest != "" {
		step, length := path.nextStep(rest)
		if step == nil {
			return path, fmt.Errorf("the JSON path %q cannot be followed from %q on; Weir lacks such filters and functions",
				row.Excerpt(written), row.Excerpt(rest))
		}
		path.steps, rest = append(path.steps, step), rest[length:]
	}
	return path, nil
}

// nextStep returns the step that the text starts with, or nil, and how long its text is.
func (p *jsonPath) nextStep(text string) (_ pathStep, length int) {
	if isLength := text == ".length()" || text == ".size()"; isLength && !p.many {
		return lengthStep, len(text)
	}
	if token := filterToken.FindStringSubmatch(text); token != nil {
		p.many = true
		return filterStep(token[1]), len(token[0])
	}
	token := pathToken.FindStringSubmatch(text)
	if token == nil {
		return nil, 0
	}
	if token[1] == ".." {
		p.steps, p.many = append(p.steps, descendants), true
	}
	return p.step(token[2], token[3]), len(token[0])
}

// step takes what stands in brackets, or else a name. It returns nil if that is malformed.
func (p *jsonPath) step(bracketed, name string) pathStep {
	switch {
	case bracketed == "*" || name == "*":
		p.many = true
		return func(found []row.Value, from row.Value) []row.Value { return append(found, partsOf(from)...) }
	case name != "":
		return member(name)
	case bracketed[0] == '\'' || bracketed[0] == '"':
		return member(bracketed[1 : len(bracketed)-1])
	}
	p.many = p.many || strings.ContainsAny(bracketed, ",:")
	if from, to, isRange := strings.Cut(bracketed, ":"); isRange {
		return elementRange(cmp.Or(from, "0") + "," + cmp.Or(to, strconv.Itoa(math.MaxInt32)))
	}
	return elementsAt(bracketed)
}

func member(name string) pathStep {
	return func(found []row.Value, from row.Value) []row.Value {
		if v, ok := from.Lookup(name); ok {
			return append(found, v)
		}
		return found
	}
}

// indexesIn returns nil unless the list is of integers.
func indexesIn(list string) (indexes []int) {
	for written := range strings.SplitSeq(list, ",") {
		index, err := strconv.Atoi(strings.TrimSpace(written))
		if err != nil {
			return nil
		}
		indexes = append(indexes, index)
	}
	return indexes
}

func fromEitherEnd(index, length int) int {
	if index < 0 {
		return index + length
	}
	return index
}

func elementsAt(list string) pathStep {
	indexes := indexesIn(list)
	if indexes == nil {
		return nil
	}
	return func(found []row.Value, from row.Value) []row.Value {
		elements := slices.Collect(from.Elements())
		for _, index := range indexes {
			if at := fromEitherEnd(index, len(elements)); at >= 0 && at < len(elements) {
				found = append(found, elements[at])
			}
		}
		return found
	}
}

func elementRange(list string) pathStep {
	ends := indexesIn(list)
	if len(ends) != 2 {
		return nil
	}
	return func(found []row.Value, from row.Value) []row.Value {
		elements := slices.Collect(from.Elements())
		end := min(max(fromEitherEnd(ends[1], len(elements)), 0), len(elements))
		start := min(max(fromEitherEnd(ends[0], len(elements)), 0), end)
		return append(found, elements[start:end]...)
	}
}

func descendants(found []row.Value, from row.Value) []row.Value {
	found = append(found, from)
	for _, part := range partsOf(from) {
		if isContainer(part) && len(found) <= maxParts {
			found = descendants(found, part)
		}
	}
	return found
}

func isContainer(v row.Value) bool { return v.Kind() == row.Array || v.Kind() == row.Object }

// follow returns null where the path leads nowhere or the document is not JSON. Its error is that of a limit.
func (p jsonPath) follow(document row.Value) (row.Value, error) {
	root, err := row.ParseJSON(document.Bytes())
	if err != nil {
		return row.Value{}, nil
	}
	found := []row.Value{root}
	for _, step := range p.steps {
		var next []row.Value
		for _, from := range found {
			next = step(next, from)
			if len(next) > maxParts {
				return row.Value{}, errTooManyParts
			}
		}
		found = next
	}
	switch {
	case p.many:
		size := 0
		for _, v := range found {
			size += v.HeapSize()
		}
		if err := expr.CheckSize(size); err != nil {
			return row.Value{}, err
		}
		return row.OfArray(found), nil
	case len(found) == 0:
		return row.Value{}, nil
	}
	return found[0], nil
}
