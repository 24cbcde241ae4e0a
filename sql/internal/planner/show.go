package planner

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/typed"
)

func (s *Session) show(at syntax.Pos, show *syntax.Show) *Answer {
	answer := s.listed(show)
	if show.Like == "" {
		return answer
	}
	fold := func(text string) string { return text }
	if show.IgnoreCase {
		fold = strings.ToLower
	}
	answer.Rows = slices.DeleteFunc(answer.Rows, func(cells []string) bool {
		matches, _ := constant(s.call(at, "LIKE", stringOf(fold(cells[0])), stringOf(fold(show.Like))))
		return matches.IsTrue() == show.NotLike
	})
	return answer
}

func listOf(heading string, names ...string) *Answer {
	slices.Sort(names)
	return &Answer{Columns: []string{heading}, Rows: mapped(names, func(name string) []string { return []string{name} })}
}

func (s *Session) listed(show *syntax.Show) *Answer {
	switch show.What {
	case "HELP":
		return &Answer{Columns: []string{"statement", "what it does"}, Rows: [][]string{
			{"CREATE, ALTER, DROP", "declare and change tables and views"},
			{"SELECT, INSERT", "run a job"},
			{"SHOW TABLES, SHOW FUNCTIONS, DESCRIBE", "list what there is"},
			{"EXPLAIN", "shows a query's plan"},
			{"SET, RESET", "list and change settings"},
			{"QUIT", "leaves the shell"},
		}}
	case "TABLES":
		return listOf("table name", slices.Collect(maps.Keys(s.catalog.databases[s.catalog.databaseAt(show.Name)]))...)
	case "VIEWS":
		objects := s.catalog.databases[s.catalog.databaseAt(show.Name)]
		isView := func(name string) bool { return objects[name].view != nil }
		views, _ := partition(slices.Collect(maps.Keys(objects)), isView)
		return listOf("view name", views...)
	case "FUNCTIONS":
		return listOf("function name", functionNames()...)
	case "COLUMNS":
		return s.describe(show.Name)
	case "DATABASES":
		return listOf("database name", s.catalog.databaseNames(s.catalog.database.catalog)...)
	case "CATALOGS":
		return listOf("catalog name", s.catalog.names()...)
	case "CURRENT DATABASE":
		return listOf("current database name", s.catalog.database.name)
	case "CURRENT CATALOG":
		return listOf("current catalog name", s.catalog.database.catalog)
	}
	return listOf("result", s.catalog.find(show.Name).statement)
}

func functionNames() []string {
	names := slices.Concat(typed.Names(), aggregateNames(), slices.Collect(maps.Keys(windowKinds)),
		rankFunctions, []string{"CURRENT_WATERMARK", "GROUPING", "PROCTIME"})
	return slices.DeleteFunc(names, func(name string) bool { return !unicode.IsLetter(rune(name[0])) })
}

// Names returns those of the functions, and of the current database's tables and views and their columns.
func (s *Session) Names() []string {
	names := functionNames()
	for name, o := range s.catalog.databases[s.catalog.database] {
		names = append(names, name)
		for _, r := range o.planned {
			names = append(names, uniqueNames(r.columns)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var roleMarks = map[roleKind]string{eventTime: " *ROWTIME*", processingTime: " *PROCTIME*"}

func (s *Session) describe(name []syntax.Ident) *Answer {
	o, r := s.findTable(name), s.lookUp(&syntax.Table{Pos: name[0].Pos, Name: name}, nil)
	answer := &Answer{Columns: []string{"name", "type", "null", "key", "extras", "watermark", "comment"}}
	for i, c := range r.columns {
		t := c.Type.Nullable().String() + roleMarks[r.roles[c.id].kind]
		cells := []string{c.Name, t, strconv.FormatBool(!c.Type.NotNull)}
		if o.table == nil {
			cells = append(cells, "", "", "", "")
		} else {
			cells = append(cells, declarationOf(o.table, i, r)...)
		}
		answer.Rows = append(answer.Rows, cells)
	}
	return answer
}

// declarationOf returns the key, the extras, the watermark and the comment of a table's column.
func declarationOf(t *syntax.CreateTable, position int, r *relation) []string {
	c := t.Columns[position]
	var key, extras, watermark string
	if names := syntax.Names(t.PrimaryKey); slices.Contains(names, c.Name) {
		key = "PRI(" + strings.Join(names, ", ") + ")"
	}
	switch {
	case c.Computed != nil:
		extras = "AS " + r.columns[position].meaning
	case c.Virtual:
		extras = "METADATA FROM " + quoted(c.Metadata) + " VIRTUAL"
	case c.Metadata != "":
		extras = "METADATA FROM " + quoted(c.Metadata)
	}
	if timed := r.input().op.(*scan).table.Time; timed != nil && timed.Column == c.Name {
		watermark = c.Name + " - " + timed.Delay.String()
	}
	return []string{key, extras, watermark, c.Comment}
}

// explain plans a statement by itself, and leaves the job that is being put together alone.
func (s *Session) explain(explain *syntax.Explain) *Answer {
	outputs, sinks := s.outputs, s.sinks
	defer func() { s.outputs, s.sinks = outputs, sinks }()
	s.outputs, s.sinks = nil, nil
	s.addOutputs(explain.Command)
	return listOf("plan", emitAll(s.outputs).Explain())
}
