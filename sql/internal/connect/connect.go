package connect

import (
	"slices"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A connector lacks source or sink if it cannot be one.
type connector struct {
	// keys adds the connector's options.
	keys   func(vocabulary, options)
	source func(options) *plan.Source
	sink   func(o options, values plan.Columns, in plan.Properties) *plan.Sink
}

var connectors = map[string]connector{
	"filesystem":   {fileKeys, fileSource, fileSink},
	"kafka":        {kafkaKeys, kafkaSource, kafkaSink},
	"upsert-kafka": {kafkaKeys, kafkaSource, kafkaSink},
	"jdbc":         {jdbcKeys, jdbcSource, jdbcSink},
	"postgres-cdc": {keys: cdcKeys, source: cdcSource},
	"iceberg":      {keys: icebergKeys, sink: icebergSink},
	"datagen":      {keys: datagenKeys, source: datagenSource},
	"print":        {keys: printKeys, sink: printSink},
	"blackhole":    {keys: func(vocabulary, options) {}, sink: blackhole},
}

func (o options) connectorName() string {
	for _, option := range o.Options {
		if !o.has("connector") && spelling.Nearest(option.Key, []string{"connector"}) != "" {
			option.Fail("the table %s can have no option '%s'; did you mean 'connector'?", o.Name, option.Key)
		}
	}
	o.required("connector")
	return o.oneOf("connector",
		"filesystem", "kafka", "upsert-kafka", "jdbc", "postgres-cdc", "iceberg", "datagen", "print", "blackhole")
}

func (o options) check(c connector, otherSide ...string) {
	v := vocabulary{}
	v.add(applied, "", "connector scan.watermark.idle-timeout")
	v.add(ignored, "", "scan.parallelism sink.parallelism scan.watermark.emit.strategy scan.watermark.alignment.*")
	if o.Transforms != nil && o.connectorName() != "iceberg" {
		o.Fail("only an Iceberg table can be partitioned by a transform; give %s a column with that value", o.Name)
	}
	c.keys(v, o)
	v.check(o.Table, o.env, otherSide...)
}

// Source returns what reads a table, and an expression over its output for each of the table's columns.
func Source(t *Table, env Environment) (_ *plan.Source, columns []*expr.Expr, err error) {
	defer syntax.Catch(&err)
	o := options{Table: t, env: env}
	c := connectors[o.connectorName()]
	if c.source == nil {
		o.fail("connector", "is %s, so the table %s can only be written", o.connectorName(), t.Name)
	}
	o.check(c, "sink.", "auto-compaction", "compaction.")
	source := c.source(o)
	source.Label = t.label()
	if t.Time != nil {
		delay, idle := t.Time.Delay, t.Time.IdleTimeout
		if o.has("scan.watermark.idle-timeout") {
			idle = o.duration("scan.watermark.idle-timeout")
		}
		source.Time = &plan.EventTime{
			Field: t.Time.Column, Expr: t.Time.Expr, MaxDelay: &delay, IdleTimeout: idle, KeepLate: true,
		}
	}
	t.Check(table.CheckSource(source))
	for _, c := range t.Columns {
		field := expr.Field(expr.Column(source.Columns.Schema(), 0), c.Name)
		field.Type = c.Type
		columns = append(columns, field)
	}
	return source, columns, nil
}

// Sink returns what writes rows with those properties to a table. There is a value for each of its columns.
func Sink(t *Table, values plan.Columns, in plan.Properties, env Environment) (_ *plan.Sink, err error) {
	defer syntax.Catch(&err)
	o := options{Table: t, env: env}
	c := connectors[o.connectorName()]
	if c.sink == nil {
		o.fail("connector", "is %s, so the table %s can only be read", o.connectorName(), t.Name)
	}
	o.check(c, "scan.", "source.")
	values = slices.Clone(values)
	for i := range values {
		values[i].Name = t.Columns[i].Name
	}
	sink := c.sink(o, values, in)
	sink.Label = t.label()
	t.Check(table.CheckSink(sink))
	return sink, nil
}

func recordOf(values plan.Columns) *expr.Expr {
	return expr.Record(values.Schema().Names(), values.Exprs())
}

// Required names the function that passes on the value for a NOT NULL column, and fails on null.
const Required = "REQUIRED"

// keyIn leaves the check for null to the record. Behind it the plan could not tell that the key is unique,
// and the sink would keep the whole table.
func (t *Table) keyIn(values plan.Columns) (key plan.Columns) {
	for _, name := range t.PrimaryKey {
		column := values[t.Schema().Index(name)]
		if e := column.Expr; e.Op == expr.OpCall && e.Function.Name == Required {
			column.Expr = e.Args[0]
		}
		key = append(key, column)
	}
	return key
}
