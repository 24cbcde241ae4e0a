// Package iceberg writes Apache Iceberg tables of format 2 through a REST catalog, for rooms that have rows of their own.
//
// A [Writer] makes files and manifests, and the lead's [Sink] adds them to the table. Each commit requires the
// snapshot that it was built on, and stores the job's ledger mark in a table property, where no expiry reaches it.
// So a commit happens once, whoever repeats it.
//
// A Sink is safe for concurrent use. A Writer belongs to one goroutine.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/weirstream/weir/internal/warning"
)

// Config says where and how a sink writes. The package connectors/iceberg explains the fields.
type Config struct {
	Catalog        Catalog
	S3             S3
	Table          Name
	Key            []string
	Create         bool
	PartitionBy    []string
	Properties     map[string]string
	CommitInterval time.Duration
	// Row is the struct that the job has for each row.
	Row Type
}

// Sink is the part of a sink that does not depend on the type of its records. It is a ledger.Keeper.
type Sink struct {
	config  Config
	catalog *client
	access  access
}

// NewSink does no I/O.
func NewSink(config Config) *Sink {
	return &Sink{config: config, catalog: newClient(config.Catalog), access: access{own: config.S3}}
}

// Destination is equal for sinks of one table.
func (s *Sink) Destination() string { return "the Iceberg table " + s.config.Table.String() }

// Validate finds the mistakes that it takes no catalog to find.
func (s *Sink) Validate() error {
	c := s.config
	terms, err := parseTerms(c.PartitionBy)
	if err := errors.Join(c.Catalog.Validate(), c.Table.validate(), c.S3.validate(), err); err != nil {
		return err
	}
	if version, set := c.Properties["format-version"]; set && version != strconv.Itoa(formatVersion) {
		return fmt.Errorf("the property format-version is %q, and Weir writes only version 2", version)
	}
	if _, err := codecOf(c.Properties); err != nil {
		return err
	}
	for i, name := range c.Key {
		if slices.Contains(c.Key[:i], name) {
			return fmt.Errorf("the primary key has the column %q twice", name)
		}
		if !c.Row.Open && c.Row.Fields.Index(name) < 0 {
			return fmt.Errorf("the primary key has the column %q, which the job does not write", name)
		}
	}
	for _, t := range terms {
		if len(c.Key) > 0 && !slices.Contains(c.Key, t.column) {
			return keyLacks(c.Key, t.column, t.String())
		}
	}
	switch {
	case c.CommitInterval < 0:
		return errors.New("the commit interval cannot be negative")
	case c.Create:
		_, err = s.newLayout()
	case len(c.PartitionBy)+len(c.Properties) > 0:
		err = errors.New("partitions and properties are for a table that the job creates; set create, or remove them")
	}
	return err
}

// newLayout returns that of the table which the sink would create.
func (s *Sink) newLayout() (l layout, err error) {
	row := s.config.Row
	if row.Open || len(row.Fields) == 0 {
		return l, errors.New("cannot create the table, since the records' fields are not known; give the sink a schema")
	}
	if name := untyped(row.Fields); name != "" {
		return l, fmt.Errorf("cannot create the table, since the type of %q is not known; give the sink a schema", name)
	}
	l.schema = Schema{Type: "struct", Fields: row.Fields.numbered(new(0))}
	terms, err := parseTerms(s.config.PartitionBy)
	if err != nil {
		return l, err
	}
	l.spec, err = specOf(terms, l.schema.Fields)
	if err != nil {
		return l, err
	}
	l.partitioners, err = l.spec.bind(l.schema.Fields)
	if err != nil {
		return l, err
	}
	key, err := keyOf(s.config.Key, l.schema, l.partitioners)
	mayBeNull := func(f Field) bool { return !f.Required && slices.Contains(key, f.ID) }
	if !slices.ContainsFunc(l.schema.Fields, mayBeNull) { // Iceberg allows no such identifier field.
		l.schema.KeyIDs = key
	}
	return l, err
}

// open returns the table once it is known to take the job's rows. It creates one only if mayCreate is set too.
func (s *Sink) open(ctx context.Context, mayCreate bool) (*table, error) {
	name := s.config.Table
	t, err := s.catalog.load(ctx, name)
	switch missing := errors.Is(err, ErrNoTable); {
	case missing && !s.config.Create:
		return nil, fmt.Errorf("%w; create it, or have the sink create it", err)
	case missing && mayCreate:
		t, err = s.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	if _, _, err := s.fit(t); err != nil {
		return nil, err
	}
	return t, nil
}

func (s *Sink) create(ctx context.Context) (*table, error) {
	l, err := s.newLayout()
	if err == nil {
		err = s.catalog.create(ctx, s.config.Table, l, s.config.Properties)
	}
	if err != nil {
		return nil, err
	}
	return s.catalog.load(ctx, s.config.Table)
}

// fit returns a table's present layout and the ids of the key, or all reasons why the job cannot write to it.
func (s *Sink) fit(t *table) (l layout, key []int, err error) {
	l, err = t.layout(t.SchemaID, t.SpecID)
	if err == nil {
		_, codecErr := codecOf(t.Properties)
		key, err = keyOf(s.config.Key, l.schema, l.partitioners)
		err = errors.Join(misfit(s.config.Row, l.schema.Fields), err, codecErr)
	}
	if err != nil {
		return l, nil, fmt.Errorf("cannot write to the table %v: %w", s.config.Table, err)
	}
	if len(key) == 0 && len(l.schema.KeyIDs) > 0 {
		warning.Once("AppendsToKeyedTable", s.config.Table.String(),
			"The table %v has the identifier fields %v, but the job appends, so a key may get several rows. "+
				"To replace rows, give the sink that primary key.", s.config.Table, l.schema.Key())
	}
	wanted, _ := parseTerms(s.config.PartitionBy) // Validate has seen them.
	isAsWanted := slices.EqualFunc(wanted, l.partitioners, func(t term, p partitioner) bool { return t == p.term })
	if len(wanted) > 0 && !isAsWanted {
		warning.Once("OtherPartitions", s.config.Table.String(),
			"The table %v exists, and is partitioned by %v. The job follows that, and not its own %v.",
			s.config.Table, l.partitioners, wanted)
	}
	return l, key, nil
}
