package pglog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/pg"
)

// A publication is the name of the list of tables whose changes the server sends.
type publication string

const (
	findPublication = `SELECT oid, pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot
FROM pg_publication WHERE pubname = $1`
	// Only later versions of the view have a row filter and a list of columns.
	findMember = `SELECT to_jsonb(t) ->> 'rowfilter', to_jsonb(t) ->> 'attnames',
  (SELECT oid FROM pg_publication_rel WHERE prpubid = $4 AND prrelid = $5)
FROM pg_publication_tables t WHERE pubname = $1 AND schemaname = $2 AND tablename = $3`
)

// membership returns what [layout.Published] should be, which is "" for a table that is not in the publication.
func (p publication) membership(ctx context.Context, conn *pg.Conn, l *layout) (published string, exists bool, _ error) {
	found, err := conn.Query(ctx, findPublication, string(p))
	if err != nil || len(found) == 0 {
		return "", false, err
	}
	oid, hasAllChanges, byRoot := found[0][0], found[0][1] == "t", found[0][2] == "t"
	if !hasAllChanges || l.Partitioned && !byRoot {
		return "", true, fmt.Errorf("the publication %s would leave out changes to %v; run ALTER PUBLICATION %s SET "+
			"(publish = 'insert, update, delete, truncate', publish_via_partition_root), or name another", p, l, p.sql())
	}
	found, err = conn.Query(ctx, findMember, string(p), l.Schema, l.Name, oid, l.oid())
	if err != nil || len(found) == 0 {
		return "", true, err
	}
	filter, listed, entry := found[0][0], found[0][1], found[0][2]
	columns := l.names()
	if listed != "" {
		if err := json.Unmarshal([]byte(listed), &columns); err != nil {
			return "", true, err
		}
	}
	if filter != "" || !isWithin(l.names(), columns) {
		return "", true, fmt.Errorf("the publication %s has only some rows or columns of %v; "+
			"publish the whole table, or name another publication", p, l)
	}
	return oid + " " + entry, true, nil
}

func (p publication) sql() string { return pg.Quote(string(p)) }

// include adds the tables that the publication lacks, and makes it if need be. It sets their Published.
func (p publication) include(ctx context.Context, conn *pg.Conn, layouts ...*layout) (err error) {
	var missing []string
	exists := true
	for _, l := range layouts {
		l.Published, exists, err = p.membership(ctx, conn, l)
		if err != nil {
			return err
		}
		if l.Published == "" && !slices.Contains(missing, l.relation()) {
			missing = append(missing, l.relation())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	tables := strings.Join(missing, ", ")
	statement := fmt.Sprintf("ALTER PUBLICATION %s ADD TABLE %s", p.sql(), tables)
	if !exists {
		statement = fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WITH (publish_via_partition_root)", p.sql(), tables)
	}
	if err := conn.Run(ctx, statement); err != nil {
		return fmt.Errorf("cannot publish the tables: %w; have their owner run %s, "+
			"and give the source that name as its publication", err, statement)
	}
	for _, l := range layouts {
		l.Published, _, err = p.membership(ctx, conn, l)
		if err != nil {
			return err
		}
		if l.Published == "" {
			return fmt.Errorf("%v is a partition of a table in the publication %s; read that table in its place", l, p)
		}
	}
	return nil
}
