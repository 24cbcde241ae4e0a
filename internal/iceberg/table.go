package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// ErrNoTable matches the error for a table that its catalog does not have.
var ErrNoTable = errors.New("there is no such table")

// A Name is the levels of a table's namespace, and then its own name.
type Name []string

func (n Name) String() string { return strings.Join(n, ".") }

func (n Name) namespace() []string { return n[:len(n)-1] }

func (n Name) table() string { return n[len(n)-1] }

func (n Name) validate() error {
	if len(n) < 2 || slices.Contains(n, "") {
		return fmt.Errorf("the table %q must be named with its namespace, as in shop.orders", n)
	}
	return nil
}

// A table is what a catalog said of one at some time.
type table struct {
	metadata `json:"metadata"`
	// Config and Credentials say how to reach its files.
	Config      map[string]string `json:"config"`
	Credentials []struct {
		Prefix string            `json:"prefix"`
		Config map[string]string `json:"config"`
	} `json:"storage-credentials"`
}

// Describe returns the current schema of a table. Only the patience for each request bounds it.
func Describe(catalog Catalog, name Name) (Schema, error) {
	if err := errors.Join(catalog.Validate(), name.validate()); err != nil {
		return Schema{}, err
	}
	t, err := newClient(catalog).load(context.Background(), name)
	if err != nil {
		return Schema{}, err
	}
	return t.schema(t.SchemaID)
}

func (c *client) load(ctx context.Context, name Name) (*table, error) {
	t := &table{}
	address, err := c.address(ctx, name.namespace(), "tables", name.table())
	if err == nil {
		err = c.ask(ctx, address+"?snapshots=refs", nil, t)
	}
	switch {
	case hasStatus(err, http.StatusNotFound):
		return nil, fmt.Errorf("%w as %v in the catalog at %s", ErrNoTable, name, c.URI)
	case err != nil:
		return nil, fmt.Errorf("cannot load the table %v from the catalog at %s: %w", name, c.URI, err)
	case t.FormatVersion == 1:
		return nil, fmt.Errorf("the table %v has format version 1; set its property format-version to 2", name)
	case t.FormatVersion != formatVersion:
		return nil, fmt.Errorf("the table %v has format version %d, and Weir writes only version 2", name, t.FormatVersion)
	}
	t.Config = c.storageConfig(t)
	return t, nil
}

// storageConfig puts together what the catalog has said about a table's storage, the most specific last.
func (c *client) storageConfig(t *table) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	config := map[string]string{}
	for _, part := range []map[string]string{c.server.Defaults, c.server.Overrides, t.Config} {
		maps.Copy(config, part)
	}
	longest := -1
	for _, credentials := range t.Credentials {
		if strings.HasPrefix(t.folder("data"), credentials.Prefix) && len(credentials.Prefix) > longest {
			longest = len(credentials.Prefix)
			maps.Copy(config, credentials.Config)
		}
	}
	return config
}

// create makes a table, and its namespace if need be. It is no error if someone else has just done so.
func (c *client) create(ctx context.Context, name Name, l layout, properties map[string]string) error {
	all := map[string]string{"format-version": strconv.Itoa(formatVersion)}
	maps.Copy(all, properties)
	request := map[string]any{"name": name.table(), "schema": l.schema, "partition-spec": l.spec, "properties": all}
	err := c.add(ctx, request, name.namespace(), "tables")
	if hasStatus(err, http.StatusNotFound) {
		err = c.createNamespace(ctx, name.namespace())
		if err == nil {
			err = c.add(ctx, request, name.namespace(), "tables")
		}
	}
	if err != nil {
		return fmt.Errorf("cannot create the table %v in the catalog at %s: %w", name, c.URI, err)
	}
	return nil
}

func (c *client) createNamespace(ctx context.Context, levels []string) error {
	for depth := range levels {
		if err := c.add(ctx, map[string]any{"namespace": levels[:depth+1]}, nil); err != nil {
			return err
		}
	}
	return nil
}

// add posts something new, and takes it as done if it is there already.
func (c *client) add(ctx context.Context, request any, namespace []string, rest ...string) error {
	address, err := c.address(ctx, namespace, rest...)
	if err == nil {
		err = c.ask(ctx, address, request, nil)
	}
	if hasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}

// update sends a change once.
func (c *client) update(ctx context.Context, name Name, request *change) error {
	address, err := c.address(ctx, name.namespace(), "tables", name.table())
	if err == nil {
		err = c.send(ctx, address, request, nil)
	}
	if err != nil {
		return fmt.Errorf("cannot commit to the table %v in the catalog at %s: %w", name, c.URI, err)
	}
	return nil
}
