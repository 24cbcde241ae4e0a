package jobtest

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/table/row"
)

// A patch replaces the lines from first up to end, which count from zero.
type patch struct {
	first, end int
	lines      []string
}

// updated returns the file's text with each outdated `expect` written anew. All other lines stay as they are.
func (f *file) updated(observations []observation) (_ string, err error) {
	defer catch(&err)
	text, hasMark := strings.CutPrefix(f.source, byteOrderMark)
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	var patches []patch
	for _, o := range observations {
		if o.isOutdated() {
			patches = append(patches, f.patchFor(o, lines))
		}
	}
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(b.first, a.first) })
	for i, p := range patches {
		if i > 0 && p.first == patches[i-1].first {
			f.fail(&yaml.Node{Line: p.first + 1, Column: 1}, "several cases share this `expect`, so update it by hand")
		}
		lines = slices.Replace(lines, p.first, p.end, p.lines...)
	}
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	if hasMark {
		lines[0] = byteOrderMark + lines[0]
	}
	return strings.Join(lines, ending), nil
}

func (f *file) patchFor(o observation, lines []string) patch {
	key := o.key
	if key == nil {
		content := f.resolved(o.inCase).Content
		if len(content) == 0 {
			f.fail(o.inCase, "the case is empty")
		}
		key = content[len(content)-2]
	}
	first, margin := key.Line-1, strings.Repeat(" ", key.Column-1)
	lead := lines[first][:min(len(margin), len(lines[first]))]
	if strings.Trim(lead, " -") != "" {
		f.fail(key, "--update needs `expect` at the start of a line, and not between braces")
	}
	p := patch{first: first, end: endOfEntry(lines, first, len(margin))}
	own := margin + strings.Join(lines[p.first:p.end], "\n")[len(margin):]
	if o.key == nil {
		p.first, own, lead = p.end, "expect:", margin
	}
	// Parsed by itself, the entry has just the comments that stand inside it.
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(own), &document); err != nil || hasAliases(&document) {
		f.fail(key, "--update cannot rewrite an `expect` that has anchors or aliases; write its rows out")
	}
	expect := document.Content[0].Content
	for _, c := range o.sinks {
		if c.differences != nil || o.blank {
			c.applyTo(entry{expect[0], expect[1]})
		}
	}
	for line := range strings.SplitSeq(encoded(&document), "\n") {
		p.lines, lead = append(p.lines, strings.TrimRight(lead+line, " ")), margin
	}
	return p
}

// endOfEntry returns the line after the last of the mapping's entry that starts at first, with its key so far in.
func endOfEntry(lines []string, first, indent int) int {
	end := first + 1
	for i := end; i < len(lines); i++ {
		content := strings.TrimLeft(lines[i], " \t")
		if content == "" || content[0] == '#' {
			continue
		}
		depth := len(lines[i]) - len(content)
		continues := depth > indent || depth == indent && strings.ContainsAny(content[:1], "-]}")
		if !continues {
			break
		}
		end = i + 1
	}
	return end
}

func hasAliases(n *yaml.Node) bool {
	return n.Kind == yaml.AliasNode || n.Anchor != "" || slices.ContainsFunc(n.Content, hasAliases)
}

func (c comparison) applyTo(expect entry) {
	sinks := inBlock(expect, yaml.MappingNode)
	at := indexOfKey(sinks, c.name)
	if at < 0 {
		at = len(sinks.Content)
		sinks.Content = append(sinks.Content, nodeOf(row.OfString(c.name)), &yaml.Node{})
	}
	name := sinks.Content[at]
	rows := inBlock(entry{name, sinks.Content[at+1]}, yaml.SequenceNode)
	for _, d := range c.differences {
		switch {
		case d.want.IsNull():
			rows.Content = append(rows.Content, nodeOf(d.got))
		case d.got.IsNull():
			keepComments(name, rows.Content[d.place])
			rows.Content[d.place] = nil
		default:
			d.applyTo(rows.Content[d.place])
		}
	}
	rows.Content = slices.DeleteFunc(rows.Content, func(n *yaml.Node) bool { return n == nil })
	if len(rows.Content) == 0 {
		rows.Style, rows.LineComment, name.LineComment = yaml.FlowStyle, name.LineComment, ""
	}
}

// inBlock makes an entry's value one of that kind with a line for each part. A comment after it goes to the key.
func inBlock(e entry, kind yaml.Kind) *yaml.Node {
	e.key.LineComment = strings.TrimSpace(e.key.LineComment + " " + e.value.LineComment)
	e.value.Kind, e.value.Style = kind, 0
	e.value.Tag, e.value.Value, e.value.LineComment = "", "", ""
	return e.value
}

func indexOfKey(mapping *yaml.Node, name string) int {
	for at := 0; at < len(mapping.Content); at += 2 {
		if mapping.Content[at].Value == name {
			return at
		}
	}
	return -1
}

// applyTo changes only the fields that differ, so that the row keeps its style and its comments.
func (d difference) applyTo(record *yaml.Node) {
	if record.Kind != yaml.MappingNode {
		record.Kind, record.Style, record.Tag, record.Value = yaml.MappingNode, yaml.FlowStyle, "", ""
	}
	for _, name := range differingFields(d.want, d.got) {
		value, isPresent := d.got.Lookup(name)
		switch at, next := indexOfKey(record, name), nodeOf(value); {
		case at < 0:
			record.Content = append(record.Content, nodeOf(row.OfString(name)), next)
		case isPresent:
			old := record.Content[at+1]
			next.LineComment, old.LineComment = old.LineComment, ""
			keepComments(record, old)
			record.Content[at+1] = next
		default:
			keepComments(record, record.Content[at:at+2]...)
			record.Content = slices.Delete(record.Content, at, at+2)
		}
	}
}

// keepComments puts those in nodes that are dropped above one that stays.
func keepComments(stays *yaml.Node, dropped ...*yaml.Node) {
	for _, n := range dropped {
		for _, comment := range []string{n.HeadComment, n.LineComment, n.FootComment} {
			stays.HeadComment = strings.TrimSpace(stays.HeadComment + "\n" + comment)
		}
		keepComments(stays, n.Content...)
	}
}
