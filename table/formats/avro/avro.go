// Package avro is the format of Avro messages and container files.
//
// It reads straight into values, and skips what is not selected. The schemas are parsed by a library.
package avro

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/internal/avroschema"
	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

type codec struct {
	deriver
	// given and registry are nil where the user has set none.
	given    *schema
	registry *confluent.Client
	written  *confluent.Cache[int, *node]
}

type schema struct {
	text string
	root *node
}

func parse(text string) (*schema, error) {
	parsed, err := avroschema.Parse(text)
	if err != nil {
		return nil, err
	}
	return &schema{parsed.String(), nodesOf(parsed)}, nil
}

// New returns the codec of Avro messages. With a registry, a given schema is the one that they are read as.
// With neither, the schema is that of the declared fields.
func New(s formats.Settings) (formats.Codec, error) { return newCodec(s) }

func newCodec(s formats.Settings) (c *codec, err error) {
	if s.Message != "" {
		return nil, errors.New("only Protobuf has messages to choose from")
	}
	c = &codec{deriver: deriver{s.NoLocalTimes}}
	if s.Schema != "" {
		c.given, err = parse(s.Schema)
		if err != nil {
			return nil, err
		}
	}
	c.written = confluent.NewCache(func(id int) (*node, error) {
		v, err := parseVersion(c.registry.ByID(id))
		if err != nil {
			return nil, err
		}
		return v.root, nil
	})
	c.registry, err = confluent.New(confluent.Config(s.Registry), sr.TypeAvro)
	return c, err
}

// schemaOf returns the given schema, or else the one that Flink makes of a table with those fields.
func (c *codec) schemaOf(fields types.Schema) (*schema, error) {
	if c.given != nil {
		return c.given, nil
	}
	root, err := c.record(fields, flinkName)
	if err != nil {
		return nil, err
	}
	return parse(spell(root))
}

// picker returns what reads the selection from values that were written with a schema.
func (c *codec) picker(written *node, s formats.Selection) picker {
	wanted, declared, tree := written, types.RecordOf(s.Declared), s.Tree()
	if c.given != nil {
		wanted = c.given.root
	}
	if written.holdsRecords() {
		return newPicker(resolver{}.resolve(written, wanted, declared), tree)
	}
	r := resolver{}.resolve(written, wanted, declared.Member(s.Single))
	if s.Single == "" && len(tree.Fields) > 0 {
		r = &reading{misfit: fmt.Errorf("it is one %v, and not a record with fields", written)}
	}
	return func(c *cursor, values []row.Value) { tree.Fill(values, s.Record(c.read(r))) }
}

func (c *codec) Decoder(s formats.Selection) formats.Decoder[[]byte] {
	if c.registry != nil {
		return (&framedDecoder{codec: c, selection: s, pickers: map[int]picker{}}).decode
	}
	written, err := c.schemaOf(s.Declared)
	if err != nil {
		return func([]byte, []row.Value) error { return err }
	}
	pick, at := c.picker(written.root, s), new(cursor)
	return func(data []byte, values []row.Value) error {
		if err := at.message(pick, data, values); err != nil {
			return fmt.Errorf("%w%s", err, framing.Hint(data))
		}
		return nil
	}
}

// message reads one value that takes up all of data.
func (c *cursor) message(pick picker, data []byte, values []row.Value) error {
	clear(values)
	c.reset(data)
	pick(c, values)
	left, err := len(data)-c.at, c.err
	c.reset(nil)
	if left > 0 {
		return avroschema.Leftover(left)
	}
	return err
}

// A framedDecoder reads messages that each name their schema.
type framedDecoder struct {
	*codec
	selection formats.Selection
	pickers   map[int]picker
	cursor    cursor
}

const maxPickers = 256

func (d *framedDecoder) decode(data []byte, values []row.Value) error {
	id, data, err := framing.Cut(data)
	if err != nil {
		return err
	}
	pick := d.pickers[id]
	if pick == nil {
		written, err := d.written.Get(id)
		if err != nil {
			return err
		}
		if len(d.pickers) >= maxPickers {
			clear(d.pickers)
		}
		pick = d.picker(written, d.selection)
		d.pickers[id] = pick
	}
	if err := d.cursor.message(pick, data, values); err != nil {
		return fmt.Errorf("with schema %d: %w", id, err)
	}
	return nil
}

func (c *codec) Encoder(t formats.Target) (formats.Encoder, error) {
	if c.given == nil && t.Type.Kind != types.Row {
		if c.registry == nil || c.registry.NamesByRecord() {
			return nil, errors.New("writing Avro needs a schema, or a registry in which subjects are named by topic")
		}
		return (&subject{codec: c, Target: t, name: c.registry.SubjectOf(t.Topic, t.Key, "")}).append, nil
	}
	s, err := c.schemaOf(t.Type.Fields)
	if err == nil {
		err = checkFields(s.root, t.Type)
	}
	if err != nil {
		return nil, err
	}
	if c.registry == nil {
		return func(dst []byte, v row.Value) ([]byte, error) { return writer{}.root(dst, s.root, v) }, nil
	}
	if c.registry.NamesByRecord() && !s.root.isNamed() {
		return nil, fmt.Errorf("subjects are named by record, but the schema is a %v", s.root)
	}
	name := c.registry.SubjectOf(t.Topic, t.Key, s.root.name)
	register := confluent.UntilDone(func() (int, error) { return c.registry.Register(name, s.text) })
	return func(dst []byte, v row.Value) ([]byte, error) {
		id, err := register()
		if err != nil {
			return nil, err
		}
		return writer{}.root(framing.Append(dst, id), s.root, v)
	}, nil
}

// checkFields finds what would fail with each record: a field that the schema lacks, or one that only it has.
func checkFields(n *node, t types.Type) error {
	if n.kind != recordKind {
		return nil
	}
	for _, f := range t.Fields {
		if n.fieldAt(f.Name) < 0 {
			return noField(n, f.Name)
		}
	}
	for _, f := range n.fields {
		if t.Kind != types.Row || t.Fields.Index(f.name) >= 0 {
			continue
		}
		if _, err := appendAbsent(nil, f); err != nil {
			return formats.InField(f.name, err)
		}
	}
	return nil
}
